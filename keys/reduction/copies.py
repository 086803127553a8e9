"""Finding rows that were logged twice, and stretches that were played twice."""

import numpy as np
from scipy import ndimage

from ...base import Flags, Floats, Ints
from ..quantizers import lattice_spacing
from ..replay import replay_forecast
from ..series import Correlator, changes

_WINDOW = 160  # independent values
_SIGNIFICANT = 8.0  # standard errors
_MOST_LAGS = 6
_REPLAY_CORRELATION = 0.55


def is_copy(alice: Floats, bob: Floats) -> Flags:
    """The rows that equal an earlier one, where the values are too fine for that to be chance."""
    weights = np.sqrt(np.arange(2, alice.shape[1] + 2))
    own, difference = (alice * weights).sum(axis=1), ((bob - alice) * weights).sum(axis=1)
    rows = np.flatnonzero(~np.isnan(difference))
    copies = np.zeros(len(alice), bool)
    pairs = _fingerprints(own[rows], difference[rows])
    if _distinct(pairs) == len(rows):
        return copies
    _, firsts = np.unique(pairs, return_index=True)
    copies[rows] = True
    copies[rows[firsts]] = False
    originals = rows[firsts]
    if len(originals) <= 256 and _distinct(difference[originals]) == 1 and lattice_spacing(own[rows]):
        return np.zeros(len(alice), bool)  # a few even levels and no noise: chance explains it
    # Among distinct rows, how often would two meet if Bob's noise were dealt out afresh?
    dealt = _fingerprints(own[originals], np.random.default_rng(0).permutation(difference[originals]))
    chance = 1 - _distinct(dealt) / len(originals)
    is_fine = _distinct(own[originals]) > np.clip(0.8 * len(originals), 16, 256)
    return copies & (is_fine and chance < 0.02 and copies[rows].mean() > 5 * chance)


def is_replay(series: Floats, stride: int) -> Flags:
    """The rows of (n,) in and around a stretch that follows an earlier one, though its noise may be fresh.

    The count has predictors for these, but a gap, a slip or a change of rate leaves them slack.
    """
    change, count, window = changes(series, stride), len(series), _WINDOW * stride
    if count < 2 * window:
        return np.zeros(count, bool)

    def local(values: Floats) -> Floats:
        return np.asarray(ndimage.uniform_filter1d(values, window))

    change = np.clip(
        change - local(change), -1.5, 1.5
    )  # a few spikes in a flat stretch would match by chance
    correlator = Correlator(count)
    spectrum = correlator.transform(change)
    scores = correlator.sums(spectrum, spectrum)[:count] / np.sqrt(count * stride)
    scores[: 32 * stride] = 0
    is_peak = scores == ndimage.maximum_filter1d(scores, 4 * stride + 1)
    lags = np.flatnonzero(is_peak & (scores > _SIGNIFICANT))
    strongest = lags[np.argsort(-scores[lags])[:_MOST_LAGS]]
    guesses: list[Floats] = [np.pad(change[:-lag], (lag, 0)) for lag in strongest]
    guesses.append(replay_forecast(np.ascontiguousarray(change[::stride])).repeat(stride)[:count])

    follows, power = np.zeros(count, bool), np.maximum(local(change**2), 0.5)
    for guess in guesses:
        correlation = local(change * guess) / np.sqrt(power * np.maximum(local(guess**2), 0.5))
        follows |= correlation > _REPLAY_CORRELATION
    # A short lapse within a replay is where the match slipped, not fresh channel.
    return np.asarray(
        ndimage.minimum_filter1d(ndimage.maximum_filter1d(follows, 9 * window + 1), 8 * window + 1)
    )


def _fingerprints(first: Floats, second: Floats) -> Ints:
    bits = (first + 0.0).view(np.uint64)
    mixed = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed ^ mixed >> np.uint64(29)) + (second + 0.0).view(np.uint64))


def _distinct(values: Floats | Ints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(values)))) + 1
