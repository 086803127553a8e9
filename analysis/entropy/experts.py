"""Forecasts of Alice's next level, each from one kind of clue. None learns from the fold it scores."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import ndimage

from ...base import Flags, Floats, Ints, kernel
from ...keys.count.scoring import past_average
from ...keys.linear import Term, regress
from ...keys.series import Correlator, fill_forward, innovations
from ..dbn.sequences import MISSING, fingerprints
from ..dbn.smoothing import frequencies, shrink
from ..series import Listener, Series

Expert: TypeAlias = Callable[[int, Ints], Floats]
"""From a fold and some of its rows to log-weights, (rows, levels)."""

WARM_UP_ROWS = 4
_MOST_CONTEXTS = 1024
_FEWEST_VISITS = 4
_PHASES = 4  # a forecast's resolution, in parts of a level
_SPREADS = 4
_EVE_LAGS = range(-2, 4)
_RECENT_ROWS = 48


class Experts:
    def __init__(self, series: Series) -> None:
        self._series, self._alice, self._levels = series, series.alice, series.levels
        rows = len(series.alice)
        self.fold_count = 2 if rows > 16_000 else 5
        self.folds = np.arange(rows) // np.clip(rows // 20, 1, 128) % self.fold_count
        self.is_scored = (series.alice != MISSING) & (np.arange(rows) >= WARM_UP_ROWS)
        self._priors = [
            frequencies(np.bincount(self._alice[self._training(fold)], minlength=self._levels) + 0.5)
            for fold in range(self.fold_count)
        ]
        self._values = fill_forward(np.where(series.alice == MISSING, np.nan, series.alice)[:, None])[:, 0]
        past = [_shifted(self._values.astype(int), lag) for lag in range(1, 5)]
        self._own = [
            lambda fold, rows: np.tile(np.log(self._priors[fold], dtype=np.float32), (len(rows), 1)),
            lambda fold, rows: np.log(_recent_counts(self._alice, self._levels, rows)),
            *(self._given(*past[:order]) for order in range(1, 5)),
            *(self._given(_what_followed(series.alice, length)) for length in (8, 32)),
        ]
        self._of_eve = {name: list(map(self._given, _clues(eve))) for name, eve in series.eves.items()}
        self._own_terms = self._past_terms()

    def with_eves(self, eves: Sequence[str], is_heard: Flags) -> list[Expert]:
        """The first is the levels' plain frequency."""
        links, terms = self._series.links(eves), list(self._own_terms)
        for listener in map(self._series.eves.__getitem__, eves):
            for place, column in enumerate(np.ascontiguousarray(listener.columns.T)):
                has_lags = place < len(listener.links) and len(column) > 300
                terms += [Term(column, lag) for lag in (_EVE_LAGS if has_lags else [0])]
        forecast = np.zeros(len(self._alice))
        for fold in range(self.fold_count):
            fitted = self._training(fold) & is_heard
            found = regress(
                self._values, terms, fitted if fitted.sum() > len(terms) else self._training(fold)
            )
            forecast = np.where(self.folds == fold, found.clip(0, self._levels - 1), forecast)
        experts = [*self._own, self._around(forecast, is_heard), self._given(np.rint(forecast).astype(int))]
        experts += [expert for name in eves for expert in self._of_eve[name]]
        if len(links) > 1:
            experts.append(self._given(*(link.levels for link in links.values())))
        return experts

    def _training(self, fold: int) -> Flags:
        return np.asarray(self.is_scored & (self.folds != fold))

    def _given(self, *clues: Ints) -> Expert:
        """A table of what came with each combination of the clues. A rare or incomplete one says nothing."""
        _, context, visits = np.unique(fingerprints(clues), return_inverse=True, return_counts=True)
        common = np.argsort(-visits, kind="stable")[: min(_MOST_CONTEXTS, np.sum(visits >= _FEWEST_VISITS))]
        numbers = np.full(len(visits), len(common))
        numbers[common] = np.arange(len(common))
        context = np.where(np.min(clues, axis=0) == MISSING, len(common), numbers[context])
        tables = []
        for fold, prior in enumerate(self._priors):
            rows = self._training(fold) & (context < len(common))
            cells = context[rows] * self._levels + self._alice[rows]
            counts = np.bincount(cells, minlength=(len(common) + 1) * self._levels).reshape(-1, self._levels)
            tables.append(np.log(shrink(counts.astype(float), prior) / prior, dtype=np.float32))
        return lambda fold, rows: tables[fold][context[rows]]

    def _around(self, forecast: Floats, is_heard: Flags) -> Expert:
        """The distribution of a forecast's errors, apart for calm and busy stretches."""
        misses = np.abs(self._values - forecast)
        spread = past_average(misses, 0.2, float(misses.mean()))
        kinds = min(_SPREADS, 1 + len(misses) // 1000)
        kind = np.searchsorted(np.quantile(spread, np.arange(1, kinds) / kinds), spread)
        reach, centre = _PHASES * self._levels, np.rint(_PHASES * forecast).astype(int)
        offsets = _PHASES * np.arange(self._levels) - np.arange(reach)[:, None] + reach
        tables = np.empty((self.fold_count, kinds, reach, self._levels), np.float32)
        for fold, own_kind in np.ndindex(tables.shape[:2]):
            rows = self._training(fold) & is_heard & (kind == own_kind)
            counts = np.bincount(_PHASES * self._alice[rows] - centre[rows] + reach, minlength=2 * reach)
            width = _PHASES * np.median(misses[rows]) * rows.sum() ** -0.2 if rows.any() else 0
            tables[fold, own_kind] = np.log(ndimage.gaussian_filter1d(counts * 1.0, 0.5 + width) + 0.05)[
                offsets
            ]
        return lambda fold, rows: tables[fold, kind[rows], centre[rows]]

    def _past_terms(self) -> list[Term]:
        """Alice's past, the row's earlier components, and the stretch that this one echoes, if any."""
        series, rows = self._series, len(self._values)
        lags = int(np.clip(rows // 100, 1, 16))
        terms = [Term(self._values, lag) for lag in range(1, lags + 1)]
        for place, column in enumerate(np.ascontiguousarray(fill_forward(series.components).T)):
            if place != series.place:
                terms += [Term(column, lag) for lag in range(place > series.place, 1 + lags // 4)]
        correlator = Correlator(rows)
        spectrum = correlator.transform(innovations(self._values))
        echoes = correlator.sums(spectrum, spectrum)[lags + 1 : rows] / np.sqrt(rows)
        if echoes.max() > 6:
            terms += [Term(self._values, lags + 1 + int(echoes.argmax()) + lag) for lag in range(lags + 1)]
        return terms


def _clues(eve: Listener) -> list[Ints]:
    """Her levels at the probe, and those of her links at the next."""
    return [
        *(_shifted(link.levels, lag) for link in eve.links.values() for lag in (0, -1)),
        *eve.further_levels,
    ]


def _shifted(levels: Ints, lag: int) -> Ints:
    padded = np.pad(levels, abs(lag), constant_values=MISSING)
    return padded[abs(lag) - lag :][: len(levels)]


def _what_followed(levels: Ints, length: int) -> Ints:
    """The level that came next, the last time that the latest `length` levels occurred."""
    hashes = fingerprints([_shifted(levels, lag) for lag in range(1, length + 1)])
    order = np.argsort(hashes, kind="stable")
    followers = np.full(len(levels), MISSING)
    followers[order[1:]] = np.where(hashes[order[1:]] == hashes[order[:-1]], levels[order[:-1]], MISSING)
    return followers


@kernel
def _recent_counts(alice: Ints, levels: int, rows: Ints) -> Floats:
    counts = np.full((len(rows), levels), 0.1, np.float32)
    for place, row in enumerate(rows):
        for lag in range(1, min(row, _RECENT_ROWS) + 1):
            if alice[row - lag] >= 0:
                counts[place, alice[row - lag]] += 1 - lag / (_RECENT_ROWS + 1)
    return counts
