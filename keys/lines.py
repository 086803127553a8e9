"""Fitting spectral lines. A sum of sinusoids, such as Jakes' model of fading, holds no fresh entropy."""

from functools import lru_cache

import numpy as np
from scipy import fft, ndimage

from ..base import Flags, Floats

SEGMENT_ROWS = 2**15

_PROMINENCE = 40.0  # over the local median; noise reaches it once in 10**12 bins
_MEDIAN_BINS = 129
_PADDING = 8
_ROUNDS = 6
_MOST_LINES = 256


def fit_lines(series: Floats, is_missing: Flags) -> Floats:
    """The least-squares sum of the mean and the lines that stand out in (n,), stretch by stretch."""
    pieces = -(-len(series) // SEGMENT_ROWS)
    return np.concatenate(list(map(_fit, np.array_split(series, pieces), np.array_split(is_missing, pieces))))


def _fit(series: Floats, is_missing: Flags) -> Floats:
    count = len(series)
    time = np.arange(count) - (count - 1) / 2
    is_present = ~is_missing
    frequencies, fitted = np.zeros(0), np.full(count, series[is_present].mean() if is_present.any() else 0.0)
    for _ in range(_ROUNDS):
        room = min(_MOST_LINES, int(is_present.sum()) // 8) - len(frequencies)
        found = _peaks(np.where(is_present, series - fitted, 0))
        if len(found) > 2 * _MOST_LINES:  # a loop, which the repeat predictors handle
            break
        found = found[: max(room, 0)]
        found = found[np.abs(found[:, None] - frequencies).min(axis=1, initial=1) > 0.3 / count]
        if not len(found):
            break
        frequencies = np.concatenate([frequencies, found])
        # The columns with a ramp absorb a small error of frequency, and say how to correct it.
        phasors = np.exp(2j * np.pi * np.outer(time, frequencies))
        ramped = phasors * (time / count)[:, None]
        design = np.hstack([phasors.real, phasors.imag, ramped.real, ramped.imag, np.ones((count, 1))])
        known = design[is_present]
        weights = np.linalg.solve(
            known.T @ known + 1e-9 * count * np.eye(design.shape[1]), known.T @ series[is_present]
        )
        fitted = design @ weights
        cosine, sine, cosine_ramp, sine_ramp = weights[:-1].reshape(4, -1)
        turns = (sine * cosine_ramp - cosine * sine_ramp) / (cosine**2 + sine**2 + 1e-300) / (-2 * np.pi)
        frequencies = frequencies - np.clip(turns, -0.2, 0.2) / count
    return fitted


def has_lines(series: Floats, is_missing: Flags) -> Flags:
    """Whether `fit_lines` would find any in each row of (k, n), for n up to a segment."""
    known = series[:, ~is_missing]
    centred = (series - known.sum(axis=1, keepdims=True) / max(known.shape[1], 1)) * ~is_missing
    return _survey(centred * _window(series.shape[1]))[0]


@lru_cache(maxsize=4)
def _window(count: int) -> Floats:
    return np.hanning(count)


def _survey(windowed: Floats) -> tuple[Flags, Floats]:
    """For each row of (k, n): whether any bin stands out, and the floor of the spectrum, bin by bin."""
    coarse = np.abs(fft.rfft(windowed, fft.next_fast_len(windowed.shape[1], real=True))) ** 2
    blocks = np.array_split(coarse, max(1, coarse.shape[1] // _MEDIAN_BINS), axis=1)
    # The lower quartile, since lines may fill many bins; and the largest nearby, since spectra slope.
    quartiles = np.array([np.partition(b, b.shape[1] // 4)[:, b.shape[1] // 4] for b in blocks]).T
    floors = 2.4 * ndimage.maximum_filter1d(quartiles, 3).repeat([b.shape[1] for b in blocks], axis=1)
    return np.asarray((coarse[:, 3:] > _PROMINENCE * floors[:, 3:]).any(axis=1)), floors


def _peaks(errors: Floats) -> Floats:
    """The frequencies of the lines, strongest first."""
    size, windowed = fft.next_fast_len(len(errors), real=True), errors * _window(len(errors))
    (stands_out,), (floor,) = _survey(windowed[None])
    if not stands_out:
        return np.zeros(0)
    power = np.abs(fft.rfft(windowed, _PADDING * size)) ** 2
    height = np.maximum(
        _PROMINENCE * np.repeat(floor, _PADDING)[: len(power)], 2e-3 * power[3 * _PADDING :].max()
    )
    bins = np.flatnonzero((power > height) & (power == ndimage.maximum_filter1d(power, 2 * _PADDING - 1)))
    bins = bins[bins >= 3 * _PADDING]
    return np.asarray(bins[np.argsort(-power[bins])] / (_PADDING * size))
