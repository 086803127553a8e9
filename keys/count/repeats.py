"""Forecasts for what has happened before: replayed stretches, echoes at a fixed lag, and cycles."""

import numpy as np

from ...base import Floats, kernel
from ..series import Correlator, standardize

_WINDOW = 48
_SIGNIFICANT = 5.5  # standard errors; chance reaches it about once in 25 million lags
_MOST_ECHOES = 8
_LONGEST_CYCLE = 256
_CYCLE_ROWS = 2**15


@kernel
def replay_forecast(errors: Floats) -> Floats:
    """Forecast a linear predictor's errors from an earlier stretch that matches the latest ones.

    As in a compressor, a hash of recent signs proposes a stretch, and the best is followed while it lasts.
    """
    count = len(errors)
    hash_bits = min(max(int(np.log2(count)) + 2, 10), 22)
    seen_at = np.zeros(1 << hash_bits, np.int32)
    template = errors.copy()  # each value averaged with its earlier copies, which removes their noise
    forecast = np.zeros(count)
    signs = lag = 0
    cross = own = theirs = 1e-12
    for t in range(count):
        fit = cross / np.sqrt(own * theirs) if lag else 0.0
        candidate = seen_at[signs]
        if candidate >= _WINDOW and t - candidate != lag and fit < 0.99:
            new_cross, new_own, new_theirs = 0.0, 1e-12, 1e-12
            for back in range(1, _WINDOW + 1):
                mine, earlier = errors[t - back], template[candidate - back]
                new_cross, new_own = new_cross + mine * earlier, new_own + mine * mine
                new_theirs += earlier * earlier
            if new_cross / np.sqrt(new_own * new_theirs) > max(fit, 0.65):
                lag, cross, own, theirs = t - candidate, new_cross, new_own, new_theirs
                if cross > 0.8 * np.sqrt(own * theirs):
                    _extend_backwards(errors, template, forecast, t, lag)
        seen_at[signs] = t
        if lag:
            earlier = template[t - lag]
            forecast[t] = min(cross / theirs, 1.0) * earlier
            keep = 1 - 1 / _WINDOW
            cross, own = keep * cross + errors[t] * earlier, keep * own + errors[t] ** 2 + 1e-12
            theirs = keep * theirs + earlier**2 + 1e-12
            if fit > 0.65:
                template[t] = 0.4 * errors[t] + 0.6 * earlier
            if cross < 0.35 * np.sqrt(own * theirs):
                lag = 0
        signs = (signs << 1 | (errors[t] > 0)) & (1 << hash_bits) - 1
    return forecast


@kernel
def _extend_backwards(errors: Floats, template: Floats, forecast: Floats, end: int, lag: int) -> None:
    """Credit a sure match from where it began: Eve may know that a replay has started before we can tell."""
    start, gain, best_gain = end, 0.0, 0.0
    for t in range(end - 1, max(end - 4 * _WINDOW, lag) - 1, -1):
        gain += (errors[t] - forecast[t]) ** 2 - (errors[t] - template[t - lag]) ** 2
        if gain > best_gain:
            start, best_gain = t, gain
    for t in range(start, end):
        forecast[t] = template[t - lag]


def find_echoes(errors: Floats, beyond: int) -> list[list[tuple[int, int]]]:
    """For each column of (n, d), the `(column, lag)` pairs past `beyond` that it correlates with."""
    count, components = errors.shape
    correlator = Correlator(count)
    spectra = [correlator.transform(np.clip(column, -3, 3)) for column in standardize(errors).T]
    echoes = []
    for later in spectra:
        peaks = []
        for column in range(components):
            scores = np.abs(correlator.sums(later, spectra[column])[beyond + 1 : count]) / np.sqrt(count)
            lags = np.flatnonzero(scores > _SIGNIFICANT)
            peaks += [
                (scores[lag], column, int(lag) + beyond + 1) for lag in lags[np.argsort(-scores[lags])[:8]]
            ]
        echoes.append([(column, lag) for _, column, lag in sorted(peaks, reverse=True)[:_MOST_ECHOES]])
    return echoes


def find_cycle(errors: Floats) -> int:
    """The period with which the size of the errors repeats, as when each row is written k times; else 1."""
    sizes = standardize(np.minimum(np.abs(standardize(errors[:_CYCLE_ROWS])), 5))
    return _best_period(sizes, min(_LONGEST_CYCLE, len(sizes) // 16))


@kernel
def _best_period(sizes: Floats, longest: int) -> int:
    best, best_score = 1, 25.0
    for period in range(2, longest + 1):
        cycles = len(sizes) // period
        sums = np.zeros(period)
        for cycle in range(cycles):
            for phase in range(period):
                sums[phase] += sizes[cycle * period + phase]
        score = np.sum(sums**2) / cycles - 4 * period
        if score > best_score:
            best, best_score = period, score
    return best
