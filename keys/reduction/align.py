"""Lining Eve up with Alice. An Eve whose log leads, lags or skips rows must not look weaker than she is."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...base import Flags, Floats, Ints
from ..linear import Term, regress
from ..series import changes, fill_between, standardize
from .lags import Matcher
from .slips import track_lag
from .wander import is_wandering

_FEWEST_STRIDES_A_SLIP = 25  # an oversampled slip is placed only roughly, which blurs her values near it
_WATCHED_COLUMNS = 2  # one log wanders as a whole


@dataclass(frozen=True)
class Alignment:
    heard: Floats
    """(rows, 2e): Eve's columns in step with Alice, then the same with the distribution of Alice's."""
    largest_shift: int
    is_lost: bool
    """Her log resembles Alice's along a lag that changes too often to be followed."""


class Aligner:
    """`alice` and `bob` are (rows, d). Rows `stride` apart are about independent."""

    def __init__(self, alice: Floats, bob: Floats, stride: int) -> None:
        self._alice, self._bob, self._stride = alice, bob, stride
        self._matcher = Matcher(alice, stride)

    def align(self, heard: Floats) -> Alignment:
        aligned, matched, largest = np.empty(heard.shape), np.empty(heard.shape), 0
        matches, slips = self._matcher.matches(heard), 0
        for index, (match, column) in enumerate(matches):
            values = heard[:, index]
            alike = _with_distribution(match.sign * values, self._alice[:, column])
            lags, is_sure = self._lags_by_row(column, alike, match.lag)
            aligned[:, index] = np.where(is_sure, _shifted(values, lags), np.nan)
            matched[:, index] = np.where(is_sure, _shifted(alike, lags), np.nan)
            largest = max(largest, int(lags[np.abs(lags * is_sure).argmax()]), key=abs)
            slips = max(slips, int(np.abs(np.diff(lags)).clip(max=self._stride).sum()))
        is_blurred = self._stride > 1 and slips * self._stride * _FEWEST_STRIDES_A_SLIP > len(heard)
        watched = sorted(range(len(matches)), key=matches.__getitem__)[-_WATCHED_COLUMNS:]
        is_lost = is_blurred or any(
            is_wandering(self._alice[:, column], heard[:, index], aligned[:, index], self._stride)
            for index in watched
            for column in {matches[index][1], index % self._alice.shape[1]}
        )
        return Alignment(np.hstack([aligned, matched]), largest, is_lost)

    def _lags_by_row(self, column: int, eve: Floats, lag: int) -> tuple[Ints, Flags]:
        """One lag throughout, unless a slipping one tells more about Alice than it costs to describe."""
        rows = len(eve)
        steady = np.full(rows, lag), np.ones(rows, bool)
        if np.isnan(eve).all():
            return steady
        alice, bob = (fill_between(end[:, column : column + 1])[:, 0] for end in (self._alice, self._bob))
        noise = np.var(alice) * np.mean((standardize(alice) - standardize(bob)) ** 2) + 1e-300
        # An Eve as good as Bob is followed best by her values, and a weaker one by their changes.
        views = [
            (alice, eve, noise),
            (self._matcher.changes[column], changes(eve, self._stride) + 0 * eve, 0.4 * self._stride),
        ]
        paths = [track_lag(*view, start, self._stride) for view in views for start in {lag, 0}]
        paths = [path for path in paths if np.any(path != lag)]
        if not paths:
            return steady
        lags = max([steady[0], *paths], key=lambda path: self._worth(alice, eve, path))
        if not np.diff(lags).any():
            return lags, steady[1]
        # Beside a slip, and wherever the track was lost, what she heard is unknown.
        misses = np.nan_to_num(np.square(alice - _shifted(eve, lags)))
        local = ndimage.uniform_filter1d(misses, 16 * self._stride)
        is_doubtful = (np.diff(lags, prepend=lags[0]) != 0) | (local > 3 * np.quantile(local, 0.3) + noise)
        return lags, ~ndimage.maximum_filter1d(is_doubtful, 5)

    def _worth(self, alice: Floats, eve: Floats, lags: Ints) -> float:
        """What Eve's values tell about Alice's along this path, less its description, in nepers."""
        heard = fill_between(_shifted(eve, lags)[:, None])[:, 0]
        terms = [Term(alice, k) for k in range(1, 7)] + [Term(heard, k) for k in range(-3, 7)]
        squares = np.square(alice - regress(alice, terms, np.ones(len(alice), bool)))
        variances = ndimage.uniform_filter1d(squares, 64).clip(min=0) + 0.01 * squares.mean() + 1e-300
        slips = np.diff(lags)[np.diff(lags) != 0]
        cost = np.sum(np.log(len(lags) / max(len(slips), 1)) + 2 + 2 * np.log(np.abs(slips)))
        cost += (30 + 0.02 * len(lags) / self._stride) * (len(slips) > 0)  # the declared Eve covers less
        return float(-np.log(variances).sum() / 2 - cost)


def _shifted(values: Floats, lags: Ints) -> Floats:
    sources = np.arange(len(values)) + lags
    return np.where((sources >= 0) & (sources < len(values)), values[sources % len(values)], np.nan)


def _with_distribution(values: Floats, model: Floats) -> Floats:
    """Map the values, in order, onto the model's quantiles, which undoes any difference of unit."""
    present = values[~np.isnan(values)]
    if not len(present):
        return values
    shares = (1 - np.cos(np.linspace(0, np.pi, 2 * int(np.cbrt(len(present))) + 2))) / 2  # dense in the tails
    knots, which = np.unique(np.quantile(present, shares), return_inverse=True)
    targets = np.bincount(which, np.nanquantile(model, shares)) / np.bincount(which)
    return np.asarray(np.interp(values, knots, targets) + 0 * values)
