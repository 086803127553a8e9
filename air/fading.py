"""Fading as filtered Gaussian noise. A short sum of sinusoids would be predictable, and hold no entropy."""

from functools import cache

import numpy as np
from scipy import fft

from ..base import Complexes, Floats, Ints, RunError, kernel

OVERSAMPLING = 8
"""The process is generated at this multiple of the Doppler, and interpolated from there."""

_FILTER_TAPS = 4096
_INTERPOLATION_TAPS = 12
_GROUP = 4  # processes that are filtered in one step


@cache
def doppler_filter(spectrum: str) -> Floats:
    """The taps, of unit energy, that give white noise this Doppler spectrum."""
    frequencies = fft.fftfreq(_FILTER_TAPS)[:, None] + np.array([-0.5, 0.5]) / _FILTER_TAPS
    relative = np.clip(frequencies * OVERSAMPLING, -1, 1)
    power = np.diff(np.arcsin(relative) if spectrum == "clarke" else relative)[:, 0]
    taps = fft.fftshift(fft.ifft(np.sqrt(power)).real) * np.hanning(_FILTER_TAPS) ** 0.5
    return np.asarray(taps / np.linalg.norm(taps))


class Fading:
    """Independent complex Gaussian processes of unit power, generated as time advances."""

    def __init__(self, doppler_hz: float, spectrum: str, processes: int, rng: np.random.Generator) -> None:
        self._rate_hz, self._rng = OVERSAMPLING * doppler_hz, rng
        self._response = fft.fft(doppler_filter(spectrum), 2 * _FILTER_TAPS).astype(np.complex64)
        self._noise = self._draw(processes)
        self._samples = np.zeros((0, processes), np.complex64)
        self._next, self._filtered = self._samples, 0
        self._first = -_FILTER_TAPS // 2  # so that the earliest times have a past to interpolate from

    def at(self, times_s: Floats) -> Complexes:
        """complex64 (times, processes)."""
        positions = times_s * self._rate_hz
        below = np.floor(positions).astype(int)
        self._work_ahead(int(below.max()) + _INTERPOLATION_TAPS)
        offsets = np.arange(1 - _INTERPOLATION_TAPS // 2, 1 + _INTERPOLATION_TAPS // 2)
        if below.min() + offsets[0] < self._first:
            raise RunError("the air was asked about a time that it has already forgotten")
        distances = ((positions - below)[:, None] - offsets).astype(np.float32)
        taper = np.square(np.square(np.cos(np.float32(np.pi / _INTERPOLATION_TAPS) * distances)))
        samples, firsts = self._samples.view(np.float32), below + offsets[0] - self._first
        return _interpolate(samples, firsts, np.sinc(distances) * taper).view(np.complex64)

    def forget_before(self, time_s: float) -> None:
        stale = int(time_s * self._rate_hz) - _INTERPOLATION_TAPS - self._first
        stale = min(max(stale, 0), len(self._samples))
        self._samples, self._first = self._samples[stale:], self._first + stale

    @property
    def _end(self) -> int:
        return self._first + len(self._samples)

    def _draw(self, processes: int) -> Complexes:
        parts = self._rng.standard_normal((processes, 2 * _FILTER_TAPS), np.float32)
        return (parts * np.float32(0.5**0.5)).view(np.complex64)

    def _work_ahead(self, needed: int) -> None:
        """The next stretch is made a few processes at a time as this one runs out, so that no frame waits."""
        processes = len(self._noise)
        while self._filtered / processes <= 1 - 2 * (self._end - needed) / _FILTER_TAPS:
            if not self._filtered:  # with room in front for what will be left of this one
                self._next = np.empty((len(self._samples) + _FILTER_TAPS, processes), np.complex64)
            group = slice(self._filtered, self._filtered + _GROUP)
            earlier = self._noise[group]
            both = np.hstack([earlier, self._draw(len(earlier))])
            self._noise[group], self._filtered = both[:, _FILTER_TAPS:], group.stop
            self._next[-_FILTER_TAPS:, group] = fft.ifft(fft.fft(both) * self._response)[:, _FILTER_TAPS:].T
            if self._filtered >= processes:
                whole = self._next[-_FILTER_TAPS - len(self._samples) :]
                whole[:-_FILTER_TAPS] = self._samples
                self._samples, self._filtered = whole, 0


@kernel
def _interpolate(samples: Floats, firsts: Ints, weights: Floats) -> Floats:
    """Weighted means of the rows from each of `firsts` on."""
    means = np.zeros((len(firsts), samples.shape[1]), np.float32)
    for row in range(len(firsts)):
        total = weights[row].sum()
        for tap in range(weights.shape[1]):
            weight, source = weights[row, tap] / total, firsts[row] + tap
            for column in range(samples.shape[1]):
                means[row, column] += weight * samples[source, column]
    return means
