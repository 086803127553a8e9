"""Following a stretch that replays an earlier one."""

import numpy as np

from ..base import Floats, kernel

_WINDOW = 48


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
