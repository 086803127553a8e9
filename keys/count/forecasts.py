"""Each predictor's forecast of Alice's values, from her past and from what Eve measured."""

from dataclasses import dataclass

import numpy as np

from ...base import Flags, Floats
from ..linear import Term, regress
from ..neighbours import local_forecast
from ..replay import replay_forecast
from ..series import delayed, fill_between, fill_forward, standardize
from .repeats import find_cycle, find_echoes
from .spectral import spectral_forecasts

_SPECTRAL_ROWS = 64
_NEIGHBOUR_ROWS = 1000


@dataclass(frozen=True)
class Outlook:
    """The forecasts of one component, each (rows,), by the name of their predictor."""

    values: Floats
    forecasts: dict[str, Floats]
    best: Floats
    cycle: int
    terms: list[Term]
    """The regressors behind the best linear forecast."""


@dataclass(frozen=True)
class EveOutlook:
    """What a recorded Eve adds to an outlook."""

    forecast: Floats
    columns: Floats
    """(2, rows): her two most telling measurements, on the scale of Alice's."""


def own_outlooks(values: Floats, steps: Floats, fitted: Flags, public: Floats) -> list[Outlook]:
    """Forecast each column of (rows, d) from all earlier rows, its row's earlier columns, and `public`.

    The outlooks are in units of each column's step.
    """
    columns = np.ascontiguousarray(fill_forward(values / steps).T)
    rows, components = values.shape
    lags, cross_lags = int(np.clip(rows // 60, 1, 32)), min(rows // (60 * components), 4)
    shared = [Term(np.ascontiguousarray(series)) for series in public.T]
    all_terms = [
        [Term(columns[other]) for other in range(column)]
        + shared
        + [Term(columns[column], lag) for lag in range(1, lags + 1)]
        + [
            Term(columns[other], k + 1)
            for other in range(components)
            if other != column
            for k in range(cross_lags)
        ]
        for column in range(components)
    ]
    linear = [regress(columns[c], all_terms[c], fitted[:, c]) for c in range(components)]
    errors = np.ascontiguousarray((columns - linear) * ~np.isnan(values.T))
    echoes = find_echoes(errors.T, beyond=cross_lags)
    outlooks = []
    for column, series in enumerate(columns):
        # Each predictor adds its terms to those of the ones before it.
        extras: dict[str, list[Term]] = {}
        if rows >= _SPECTRAL_ROWS:
            spectral = spectral_forecasts(series * steps[column], np.isnan(values[:, column]))
            extras["spectral"] = [Term(forecast / steps[column]) for forecast in spectral]
        if (nearest := _neighbours_forecast(columns, column, errors[column])) is not None:
            extras["neighbours"] = [Term(nearest)]
        cycle = find_cycle(errors[column])
        if echoes[column] or cycle > 1:
            extras["repeats"] = [
                Term(t[other], lag) for other, lag in echoes[column] for t in (columns, errors)
            ]

        terms, is_fitted = all_terms[column], fitted[:, column]
        forecasts = {"linear": linear[column], "replay": linear[column] + replay_forecast(errors[column])}
        for name, extra in extras.items():
            terms += extra
            forecasts[name] = regress(series, terms, is_fitted, cycle if name == "repeats" else 1)
        best = min(forecasts.values(), key=lambda forecast: np.abs(series - forecast)[is_fitted].sum())
        outlooks.append(Outlook(series, forecasts, best, cycle, terms))
    return outlooks


def _neighbours_forecast(columns: Floats, column: int, linear_errors: Floats) -> Floats | None:
    """A forecast from similar situations, where a trial on some rows shows that it beats the linear one."""
    series = columns[column]
    if len(series) < _NEIGHBOUR_ROWS:
        return None
    trial = slice(None, None, len(series) // 300)
    candidates = [np.stack([delayed(series, 1), delayed(series, 2)], axis=1)]
    if column:
        candidates.append(columns[:column][:4].T)
    for inputs in map(standardize, candidates):
        misses = np.abs(series[trial] - local_forecast(inputs, series, trial))
        if misses.mean() < 0.8 * np.abs(linear_errors[trial]).mean():
            return local_forecast(inputs, series)
    return None


def eve_outlooks(outlooks: list[Outlook], fitted: Flags, heard: Floats) -> list[EveOutlook]:
    """Add Eve's measurements (rows, e), past and future, to each component's forecast."""
    columns = np.ascontiguousarray(standardize(fill_between(heard)).T)
    changes = standardize(np.diff(columns, axis=1, prepend=columns[:, :1]).T).T
    rows = len(heard)
    reach = int(np.clip(rows // 200, rows > 100, 12))
    results = []
    for outlook, is_fitted in zip(outlooks, fitted.T, strict=True):
        errors = (outlook.values - outlook.best) * is_fitted
        ranked = np.argsort(-np.maximum(np.abs(columns @ errors), np.abs(changes @ errors)), kind="stable")
        terms = [Term(columns[index]) for index in ranked[: max(2, min(rows // 50, 64))]]
        terms += [
            Term(columns[index], lag)
            for index in ranked[: 2 if rows < 5000 else 4]
            for lag in range(-reach, reach + 1)
            if lag
        ]
        forecast = regress(outlook.values, outlook.terms + terms, is_fitted, outlook.cycle)
        telling = columns[np.resize(ranked, 2)]
        signs = np.where(telling @ standardize(outlook.values) < 0, -1, 1)[:, None]
        results.append(EveOutlook(forecast, outlook.values.mean() + outlook.values.std() * signs * telling))
    return results
