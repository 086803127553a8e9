"""The spectral forecast: an autoregression long enough to resolve lines and band edges."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base import Flags, Floats, kernel
from ..lines import SEGMENT_ROWS, fit_lines, has_lines
from ..series import Domain

_LONGEST_ORDER = 384
_SHORT_ROWS = 4096
_GAP_REFILLS = 4
_PATIENCE = 96


def spectral_forecasts(series: Floats, is_missing: Flags) -> list[Floats]:
    """Forecasts of (n,) from long stretches and from short ones, in the domain where they are best."""
    head, domains = slice(SEGMENT_ROWS), [Domain(name, series) for name in Domain.NAMES]
    trials = {domain: _forecast(series[head], is_missing[head], domain, SEGMENT_ROWS) for domain in domains}
    domain = min(trials, key=lambda domain: np.abs(series[head] - trials[domain]).sum())
    is_whole = len(series) <= SEGMENT_ROWS
    forecasts = [trials[domain] if is_whole else _forecast(series, is_missing, domain, SEGMENT_ROWS)]
    if len(series) > _SHORT_ROWS:
        forecasts.append(_forecast(series, is_missing, domain, 2048))
    elif np.var(series - forecasts[0]) < 0.7 * np.var(series):
        forecasts.append(_prony_forecast(np.where(is_missing, forecasts[0], series), domain))
    return forecasts + _line_forecasts(series, is_missing, domains)


def _prony_forecast(series: Floats, domain: Domain) -> Floats:
    """Least squares forwards and backwards, which resolves lines too close together for Burg or an FFT."""
    power = domain.to_power(series)
    order = min(len(power) // 4, 128)
    windows = sliding_window_view(power - power.mean(), order + 1)
    both = np.concatenate([windows, windows[:, ::-1]])
    design = np.column_stack([both[:, :-1], np.ones(len(both))])
    fitted = design @ np.linalg.lstsq(design, both[:, -1])[0] + power.mean()
    # The first rows have no past, and take the backward fit.
    forecast = np.concatenate([fitted[len(windows) :][:order], fitted[: len(windows)]])
    return np.clip(domain.from_power(forecast), series.min(), series.max())


def _line_forecasts(series: Floats, is_missing: Flags, domains: list[Domain]) -> list[Floats]:
    def fit(domain: Domain, rows: slice) -> Floats:
        lines = fit_lines(domain.to_power(series[rows]), is_missing[rows])
        return np.clip(domain.from_power(lines), series.min(), series.max())

    head = slice(SEGMENT_ROWS)
    powers = np.array([domain.to_power(series[head]) for domain in domains])
    if len(series) <= SEGMENT_ROWS and not has_lines(powers, is_missing).any():
        return []
    fits = {domain: fit(domain, head) for domain in domains}
    best = min(fits, key=lambda domain: np.abs(series[head] - fits[domain]).mean())
    forecast = fits[best] if len(series) <= SEGMENT_ROWS else fit(best, slice(None))
    return [forecast] if np.var(series - forecast) < 0.9 * np.var(series) else []


def _forecast(series: Floats, is_missing: Flags, domain: Domain, span: int) -> Floats:
    forecast, pieces = np.array(domain.to_power(series)), -(-len(series) // span)
    for piece in range(pieces):
        rows = slice(piece * len(series) // pieces, (piece + 1) * len(series) // pieces)
        order = min(_LONGEST_ORDER if span == SEGMENT_ROWS else 64, (rows.stop - rows.start) // 4)
        forecast[rows] = _burg_forecast(forecast[rows], np.ascontiguousarray(is_missing[rows]), order)
    return np.asarray(domain.from_power(forecast).clip(series.min(), series.max()))


@kernel
def _burg_forecast(power: Floats, is_missing: Flags, highest_order: int) -> Floats:
    """Each round fills the gaps with the forecasts of the round before."""
    mean = power.mean()
    centred = power - mean
    for _ in range(_GAP_REFILLS if is_missing.any() else 1):
        forecast = centred - _burg_errors(centred, highest_order)
        centred = np.where(is_missing, forecast, centred)
    return np.asarray(forecast + mean)


@kernel
def _burg_errors(series: Floats, highest_order: int) -> Floats:
    """One-step errors of Burg's lattice, at the order that Akaike's criterion picks."""
    count = len(series)
    forward, backward, best = series.copy(), series.copy(), series.copy()
    score, best_score, best_order = 0.0, 0.0, 0
    for order in range(1, highest_order + 1):
        ahead, behind = forward[order:], backward[: count - order]
        cross = energy = 0.0
        for t in range(count - order):
            cross += ahead[t] * behind[t]
            energy += ahead[t] * ahead[t] + behind[t] * behind[t]
        reflection = 2 * cross / (energy + 1e-300)
        for t in range(count - order):
            ahead[t], behind[t] = ahead[t] - reflection * behind[t], behind[t] - reflection * ahead[t]
        score += count * np.log(max(1 - reflection**2, 1e-12)) + 2.5
        if score < best_score:
            best_score, best_order = score, order
            for t in range(count):
                best[t] = forward[t]
        elif order > 2 * best_order + _PATIENCE:
            break
    return best
