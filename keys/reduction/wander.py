"""Noticing an Eve whose lag wanders too fast to be followed, and who would therefore look deaf.

No single path of lags need stand out for that: her likelihood is summed over all of them.
"""

import itertools

import numpy as np
from scipy import special

from ...base import Floats, kernel
from ..mixture import quick_exp
from ..series import changes, delayed

_STEPS_A_STRIDE = 3
_WINDOW_STEPS = 768
_REACH_STEPS = 384
_CORRELATIONS = (0.65, 0.9)
_ALIGNED_CORRELATIONS = (0.3, 0.5, *_CORRELATIONS)
# The chances, in a step, that the lag falls and that it rises.
_SLIPS = np.array([[0.015, 0.015], [0.12, 0.01], [0.32, 0.01], [0.01, 0.2]], np.float32)
_DRIFT_PIECES = 6
_DRIFT_STEPS = 12  # to each side, within one stride
_STRAY = 0.05  # the share of her values that match nothing, as beside a slip
_DECISIVE_NEPERS = 14.0
_f = np.float32


def is_wandering(alice: Floats, heard: Floats, aligned: Floats, stride: int) -> bool:
    """Whether, in some stretch, a wandering lag explains Eve's log far better than her alignment does.

    All are (n,), with NaN for a missing value. Rows `stride` apart are about independent.
    """
    if stride > 1 and _drift_nepers(alice, aligned, stride) > _DECISIVE_NEPERS:
        return True
    hop = -(-stride // _STEPS_A_STRIDE)
    own, raw, lined_up = (_scores(series, stride)[::hop] for series in (alice, heard, aligned))
    spans = [np.flatnonzero(series) for series in (own, raw)]
    if min(map(len, spans)) < 32:
        return False
    length, weight = min(_WINDOW_STEPS, len(own)), hop / stride
    padded = np.pad(raw, (_REACH_STEPS, _REACH_STEPS + length))
    for start in np.linspace(0, len(own) - length, min(round(len(own) / length), 3)).astype(int):
        # Each log is taken to cover the same time, which centres the search.
        middle = np.interp(start + length / 2, spans[0][[0, -1]], spans[1][[0, -1]])
        rows, first = slice(start, start + length), max(int(middle - length / 2), 0)
        near = padded[first : first + length + 2 * _REACH_STEPS]
        fixed = max(
            _evidence(own[rows], lined_up[rows], sign * size, weight, 0 * _SLIPS[:1])
            for sign, size in itertools.product((1, -1), _ALIGNED_CORRELATIONS)
        )
        share = float(np.mean(~np.isnan(aligned[::hop][rows])))  # rows that are left out need no explaining
        needed = (1.3 * max(fixed, 0) + _DECISIVE_NEPERS) / max(share, 1e-9)
        opposite, free = _either_sign(own[rows], near, weight)
        # The other sign, and her log played backwards, show how much chance and shared calm explain.
        backwards = _either_sign(own[rows], near[::-1].copy(), weight)[1] if free > needed else 0
        if free > needed + 2 * max(opposite, backwards, 0):
            return True
    return False


def _drift_nepers(alice: Floats, aligned: Floats, stride: int) -> float:
    """What an oversampled Eve gains if each piece of her log may move by a part of a stride."""
    own, heard = (changes(series, stride) * ~np.isnan(alice + aligned) for series in (alice, aligned))
    starts = np.arange(_DRIFT_PIECES) * len(own) // _DRIFT_PIECES
    own_energy, nepers = np.add.reduceat(own**2, starts), []
    for lag in np.unique(np.linspace(-stride, stride, 2 * _DRIFT_STEPS + 1).astype(int)):
        moved = delayed(heard, int(lag))
        cross, energy = np.add.reduceat(own * moved, starts), np.add.reduceat(moved**2, starts)
        nepers.append(-np.log(1.001 - cross**2 / (own_energy * energy + 1e-300)) / 2)
    gain = np.max(nepers, axis=0).sum() - np.sum(nepers, axis=1).max()
    return float(gain * len(own) / _DRIFT_PIECES / stride)


def _either_sign(alice: Floats, eve: Floats, weight: float) -> list[float]:
    """The evidence for the less likely sign of a wandering correlation, then for the likelier."""
    return sorted(
        max(_evidence(alice, eve, sign * size, weight, _SLIPS) for size in _CORRELATIONS) for sign in (1, -1)
    )


def _scores(series: Floats, stride: int) -> Floats:
    """The changes, given a Gaussian distribution: float32, and 0 where the value is missing or has stuck."""
    change, is_present = changes(series, stride), ~np.isnan(series)
    if stride == 1:
        is_present[1:] &= np.diff(series) != 0
    shares = (np.arange(64) + 0.5) / 64
    sample = change[is_present][:: len(series) // 2**14 + 1]
    knots = np.quantile(sample, shares) if len(sample) else shares
    return np.asarray((np.interp(change, knots, special.ndtri(shares)) + 1e-6) * is_present, np.float32)


@kernel
def _evidence(alice: Floats, eve: Floats, correlation: float, weight: float, slips: Floats) -> float:
    """The log likelihood ratio of `eve[t + lag]` correlating with `alice[t]`, over all paths of the lag.

    The lags are as many as `eve` is longer. It is the best for any row of `slips`.
    """
    lags, rest = len(eve) - len(alice) + 1, 1 - correlation**2
    offset, square = _f(-weight * np.log(rest) / 2), _f(-weight * correlation**2 / (2 * rest))
    cross = _f(weight * correlation / rest)
    beliefs, moved = np.full((len(slips), lags + 2), 1 / lags, np.float32), np.empty(lags, np.float32)
    ratios, totals = np.empty(lags, np.float32), np.zeros(len(slips))
    for t, own in enumerate(alice):
        heard = eve[t : t + lags]
        for lag in range(lags):
            exponent = offset + square * (own * own + heard[lag] * heard[lag]) + cross * own * heard[lag]
            ratio = _f(_STRAY) + _f(1 - _STRAY) * quick_exp(max(exponent, _f(-12)))
            ratios[lag] = ratio if own * heard[lag] != 0 else _f(1)
        for k in range(len(slips)):
            belief, back, forward, total = beliefs[k], slips[k, 0], slips[k, 1], _f(0)
            stay = _f(1) - back - forward
            for lag in range(lags):
                moved[lag] = ratios[lag] * (
                    forward * belief[lag] + stay * belief[lag + 1] + back * belief[lag + 2]
                )
                total += moved[lag]
            scale = _f(1) / total
            for lag in range(lags):
                belief[lag + 1] = moved[lag] * scale + _f(1e-9)  # which lets a lost track be found again
            belief[0] = belief[-1] = 0
            totals[k] += np.log(total)
    return float(totals.max())
