"""The matched filter: from a slot's samples to the delay, Doppler and bearing of its strongest echo.

Each of the three is the frequency of a tone: across subcarriers, across pulses and across antennas. A coarse
search finds the peak in all at once, and Newton's method climbs it, which is the maximum-likelihood estimate.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..base import Complexes, Floats, kernel
from .settings import SensingSettings

_NEAREST_REPLICA_HZ = 500.0
"""A line counts as a replica from this far off the peak, so the surface steps every 2 ms or sooner."""

_OVERSAMPLING = 2
_NOISE_CELLS = 1024
_LOST_PULSE = 0.05


class Sighting(NamedTuple):
    range_m: float
    cosine: float
    radial_m_s: float
    """Positive when it recedes."""
    snr: float
    replica_snr: float
    """Of the strongest other line from the same bearing."""
    replica_offset_hz: float


@kernel
def _climb(series: Complexes, cycles: float) -> tuple[float, Complexes]:
    """The periodogram's peak near `cycles` a sample, and the weights that sum a tone of that frequency."""
    count = len(series)
    weights = np.empty(count, np.complex64)
    for _ in range(4):
        turn, weight = np.exp(-2j * np.pi * cycles), 1.0 + 0j
        level = slope = bend = 0j
        for index in range(count):
            weights[index], term = weight, series[index] * weight
            level, slope, bend = level + term, slope + index * term, bend + index * index * term
            weight *= turn
        curvature = (bend * level.conjugate()).real - abs(slope) ** 2
        if curvature <= 0:
            break
        step = (slope * level.conjugate()).imag / curvature / (2 * np.pi)
        cycles += min(max(step, -0.3 / count), 0.3 / count)
    return (cycles + 0.5) % 1 - 0.5, weights


@kernel
def _across(turns: float, antennas: int) -> Complexes:
    """The weights that sum a wave of so many cycles an antenna."""
    weights: Complexes = np.exp(-2j * np.pi * turns * np.arange(antennas))
    return weights.astype(np.complex64)


def _power_map(pulses: Complexes) -> Floats:
    """(pulses, antennas) to (Doppler, bearing)."""
    count, antennas = pulses.shape
    by_doppler = fft.fft(pulses, _OVERSAMPLING * count, axis=0)
    return np.asarray(np.abs(fft.fft(by_doppler, _OVERSAMPLING * antennas)) ** 2)


def _peak(pulses: Complexes, power: Floats) -> tuple[float, Complexes, float, Complexes]:
    """Cycles a pulse with their weights, and cycles an antenna with theirs."""
    row, column = divmod(int(power.argmax()), power.shape[1])
    turns = column / power.shape[1]
    series = pulses @ _across(turns, pulses.shape[1])
    cycles, in_time = _climb(series, row / len(power))
    turns, across = _climb(in_time @ pulses, turns)
    return *_climb(pulses @ across, cycles), turns, across


@cache
def _taper(count: int) -> Floats:
    taper = np.sin(np.pi * (np.arange(count) + 0.5) / count)
    return np.asarray(taper / np.sqrt(np.mean(taper**2)), np.float32)


def _noise(power: Floats) -> float:
    """The mean power of a cell without an echo, from the median, which a few echoes do not move."""
    cells = power.ravel()[:: power.size // _NOISE_CELLS | 1]
    return float(np.partition(cells, len(cells) // 2)[len(cells) // 2]) / math.log(2) or math.inf


def measure(pulses: Complexes, range_m: float, settings: SensingSettings) -> Sighting:
    """`pulses` is complex64 (pulses, antennas), from the range cell at `range_m`."""
    return _measure(pulses, _power_map(pulses), range_m, settings)


def _measure(pulses: Complexes, power: Floats, range_m: float, settings: SensingSettings) -> Sighting:
    cycles, in_time, turns, across = _peak(pulses, power)
    series, noise = pulses @ across, _noise(power)
    line = in_time @ series
    # With the peak moved to 0 Hz and taken out, a replica stands at the surface's rate of steps.
    others = np.abs(fft.fft((series * in_time - line / len(series)) * _taper(len(series)), len(power)))
    guard = math.ceil(_NEAREST_REPLICA_HZ / settings.pulse_rate_hz * len(power))
    replica = guard + int(others[guard : len(power) - guard + 1].argmax())
    return Sighting(
        range_m,
        -2 * turns,
        cycles * settings.pulse_rate_hz / settings.hertz_per_m_s,
        float(abs(line)) ** 2 / noise,
        float(others[replica]) ** 2 / noise,
        ((replica / len(power) + 0.5) % 1 - 0.5) * settings.pulse_rate_hz,
    )


def doppler_spectrum(pulses: Complexes, cosine: float) -> Floats:
    """Power over the noise from one bearing, from minus to plus half the pulse rate."""
    series = pulses @ _across(-cosine / 2, pulses.shape[1])
    series[1::2] *= -1  # which puts 0 Hz in the middle
    power = np.abs(fft.fft(series * _taper(len(series)), _OVERSAMPLING * len(series))) ** 2
    return np.asarray(power / _noise(power))


class MatchedFilter:
    """`code` is one period of the pulse. A window is as long, and an echo in it is the code, turned round."""

    def __init__(self, code: Complexes, settings: SensingSettings) -> None:
        self._settings, self._length = settings, len(code)
        cycles = fft.fftshift(fft.fftfreq(len(code)))
        transform = np.exp(-2j * np.pi * np.outer(cycles, np.arange(len(code))))
        # Times a window, it gives the channel on each subcarrier, on which a delay is a tone.
        self._to_subcarriers = np.asarray(
            (transform @ code).conj()[:, None] * transform / len(code), np.complex64
        )
        self._advance = 2j * np.pi * cycles

    def _cells(self, windows: Complexes, delays: Floats) -> Complexes:
        """(delays, pulses, antennas): the correlation with the code at each delay, in samples."""
        references = np.exp(delays[:, None] * self._advance).astype(np.complex64) @ self._to_subcarriers
        cells: Complexes = references @ windows.reshape(-1, self._length).T
        return cells.reshape(len(delays), *windows.shape[:2])

    def in_gate(self, windows: Complexes, gate_m: tuple[float, float]) -> tuple[Sighting, Complexes]:
        """The strongest echo between two ranges in (pulses, antennas, samples), and its range cell."""
        near, far = (range_m / self._settings.metres_per_sample for range_m in gate_m)
        steps = math.ceil(far - near - 0.01) or 1
        delays = near + (far - near) / steps * np.arange(steps + 1)
        cells = self._cells(windows, delays)
        best, power = max(enumerate(map(_power_map, cells)), key=lambda cell: cell[1].max())
        _, in_time, _, across = _peak(cells[best], power)
        pulse = across @ (in_time @ windows.reshape(len(windows), -1)).reshape(-1, self._length)
        cycles, _ = _climb(self._to_subcarriers @ pulse, -delays[best] / self._length)
        delay = -cycles % 1 * self._length
        pulses = self._cells(windows, np.array([delay]))[0]
        return _measure(pulses, power, delay * self._settings.metres_per_sample, self._settings), pulses

    def beside_leak(self, windows: Complexes) -> tuple[Sighting | None, Complexes]:
        """The strongest moving echo, where the band is so narrow that all lies in one range cell.

        The transmitter's own leak marks that cell, and shows any offset between the two oscillators. If it
        is missing from any pulse there is no sighting, since the gap would spread over every Doppler.
        """
        cells = self._cells(windows, np.arange(self._length, dtype=float))
        pulses = cells[np.sum(np.abs(cells) ** 2, axis=(1, 2)).argmax()]
        levels = np.sum(np.abs(pulses) ** 2, axis=1)
        if levels.min() <= _LOST_PULSE * np.median(levels):
            return None, pulses
        _, steadying = _climb(np.ascontiguousarray(pulses[:, 0]), 0.0)
        pulses = pulses * steadying[:, None]
        pulses -= pulses.mean(axis=0)
        return measure(pulses, math.nan, self._settings), pulses
