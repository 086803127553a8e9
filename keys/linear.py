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
        design = np.ones((len(terms) + 1, len(rows)))
        for row, (series, lag) in zip(design, terms, strict=False):
            _gather(series, lag, rows, row)
        means = design[:-1].mean(axis=1)
        design[:-1] -= means[:, None]
        taps = _solve(design, target[rows])
        errors = np.abs(target[rows] - taps @ design)
        weights = 1 / np.sqrt(np.maximum(errors / (3.5 * np.median(errors) + 1e-9), 1))
        taps = _solve(design * weights, target[rows] * weights)
        forecast[phase::cycle] = taps[-1] - taps[:-1] @ means
        for tap, (series, lag) in zip(taps, terms, strict=False):
            _accumulate(series, lag, tap, phase, cycle, forecast)
    return forecast


def _solve(design: Floats, target: Floats) -> Floats:
    gram = design @ design.T
    gram[np.diag_indices_from(gram)] = gram.diagonal() * (1 + 1e-11) + 1e-9
    return np.asarray(np.linalg.solve(gram, design @ target))


@kernel
def _gather(series: Floats, lag: int, rows: Ints, into: Floats) -> None:
    for i, row in enumerate(rows):
        into[i] = series[min(max(row - lag, 0), len(series) - 1)]


@kernel
def _accumulate(series: Floats, lag: int, tap: float, phase: int, cycle: int, forecast: Floats) -> None:
    for row in range(phase, len(series), cycle):
        forecast[row] += tap * series[min(max(row - lag, 0), len(series) - 1)]
