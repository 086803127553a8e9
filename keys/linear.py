"""Least-squares forecasts, fitted to the very rows that they predict, which can only flatter Eve."""

from typing import NamedTuple

import numpy as np

from ..base import Flags, Floats, Ints, kernel

_MOST_FITTED_ROWS = 2**16


class Term(NamedTuple):
    """The regressor `series[t - lag]`."""

    series: Floats
    lag: int = 0


def regress(target: Floats, terms: list[Term], fitted: Flags, cycle: int = 1) -> Floats:
    """Forecast (n,) from the terms, with a fit of its own for each phase of the cycle.

    A second fit gives less weight to the first's outliers, so that a burst does not spoil the calm rows.
    """
    forecast = np.zeros(len(target))
    for phase in range(cycle):
        rows = np.flatnonzero(fitted[phase::cycle]) * cycle + phase
        if not len(rows):
            continue
        if len(rows) > _MOST_FITTED_ROWS // cycle:
            rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_FITTED_ROWS // cycle, replace=False))
        design, means = np.ones((len(terms) + 1, len(rows))), np.empty(len(terms))
        for k, (series, lag) in enumerate(terms):
            means[k] = _gather_centred(series, lag, rows, design, k)
        taps = _robust_taps(design, target[rows])
        forecast[phase::cycle] = taps[-1] - taps[:-1] @ means
        for tap, (series, lag) in zip(taps, terms, strict=False):
            _accumulate(series, lag, tap, phase, cycle, forecast)
    return forecast


def _robust_taps(design: Floats, target: Floats) -> Floats:
    gram, moments = design @ design.T, design @ target
    errors = np.abs(target - _solve(gram, moments) @ design)
    limit = 3.5 * np.partition(errors, len(errors) // 2)[len(errors) // 2] + 1e-9
    far = np.flatnonzero(errors > limit)
    # Only the outliers' weights change, so their surplus is taken off the sums.
    outliers = design[:, far]
    surplus = outliers * (1 - limit / errors[far])
    if np.any(np.einsum("kn,kn->k", surplus, outliers) > 0.99 * gram.diagonal()):  # too little would be left
        weighted = design / np.maximum(errors / limit, 1)
        return _solve(weighted @ design.T, weighted @ target)
    return _solve(gram - surplus @ outliers.T, moments - surplus @ target[far])


def _solve(gram: Floats, moments: Floats) -> Floats:
    return np.asarray(np.linalg.solve(gram + np.diag(gram.diagonal() * 1e-11 + 1e-9), moments))


@kernel
def _gather_centred(series: Floats, lag: int, rows: Ints, design: Floats, term: int) -> float:
    """Fill a row of the design, and return the mean that was taken off it."""
    into, total = design[term], 0.0
    for i in range(len(rows)):
        into[i] = series[np.uint64(min(max(rows[i] - lag, 0), len(series) - 1))]
        total += into[i]
    for i in range(len(rows)):
        into[i] -= total / len(rows)
    return total / len(rows)


@kernel
def _accumulate(series: Floats, lag: int, tap: float, phase: int, cycle: int, forecast: Floats) -> None:
    for row in range(phase, len(series), cycle):
        forecast[np.uint64(row)] += tap * series[np.uint64(min(max(row - lag, 0), len(series) - 1))]
