"""Finding a probe in each window of samples, and measuring the channel from it.

The training symbol's repetition finds the burst and the frequency offset within one subcarrier, whatever
the offset is (Schmidl and Cox). The shift of its pattern across the subcarriers gives the rest.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..base import Complexes, Flags, Floats, Ints, db_to_power, kernel, power_to_db
from .waveform import FFT_SIZE, GUARD, KEYED_SYMBOLS, SUBCARRIERS, TRAINING, burst_length, read_headers

MAX_OFFSET_SUBCARRIERS = 10
BACK_OFF = 5
"""The samples by which each FFT starts early, clear of the next symbol."""

_REPEATED = 2 * GUARD + FFT_SIZE  # this many samples equal the ones a symbol later
_TRAINING_BACK_OFF = 9  # further, in its longer guard; its samples are rotated back into place
_SYMBOL_STARTS = np.append(0, FFT_SIZE + (FFT_SIZE + GUARD) * np.arange(5)) + 2 * GUARD - BACK_OFF
_REPETITION_THRESHOLD = 0.35
_PATTERN_THRESHOLD = 0.45
_SEARCH_HOP = 96  # less than the gap between bursts, so that a loud one cannot mask its neighbour
_LARGEST_DELAY = 20
_TIMING_SLACK = 3
_TONE_SHARE = 0.25  # no channel puts this much of a probe on one subcarrier


@dataclass(frozen=True)
class Reception:
    """One row a probe that was found."""

    window: Ints
    sender: Ints
    sequence: Ints
    """The low 16 bits."""
    arrival: Floats
    """The burst's start within its window, in samples, at the centre of the channel's delays."""
    offset_subcarriers: Floats
    """The carrier's offset."""
    csi: Complexes
    """(probes, 52), relative to full scale. Its common phase and its slope are the oscillators'."""
    noise: Floats
    """The variance of one element of `csi`."""
    symbols: Complexes
    """(probes, 52): the random symbols as received, or (probes, 0)."""
    data: Complexes
    """(probes, n, 52): the header and any keyed symbols, as received."""

    def __getitem__(self, rows: Flags | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def power(self) -> Floats:
        return np.asarray(self.csi.real**2 + self.csi.imag**2)

    @property
    def rssi_dbfs(self) -> Floats:
        return power_to_db(np.square(self.csi.view(np.float32)).mean(axis=1) * 2)

    @property
    def snr_db(self) -> Floats:
        """Of one element of `csi`."""
        return power_to_db(np.maximum(db_to_power(self.rssi_dbfs) / self.noise - 1, 1e-3))


def receive_probes(windows: Complexes, has_symbols: bool = False, is_keyed: bool = False) -> Reception:
    """The strongest probe, if any, in each row of complex64 (windows, samples)."""
    fixed = 3 + KEYED_SYMBOLS * is_keyed
    starts = _SYMBOL_STARTS[: fixed + has_symbols]
    # Bursts have no DC of their own, and their phases differ, so the mean is the receiver's offset.
    dc, length = np.complex64(windows.mean()), burst_length(has_symbols, is_keyed)

    def read(rows: Ints, given: Ints) -> list[Any]:
        samples, arrival, offset, repetition = _find_bursts(windows, rows, given, dc, length, starts)
        spectra = fft.fft(samples, axis=2, overwrite_x=True)
        return [arrival, offset, repetition, *_demodulate(spectra, starts, TRAINING, SUBCARRIERS)]

    results = read(np.arange(len(windows)), np.full(len(windows), -1))
    arrival, offset, repetition, symbols, shift, delay, pattern = results
    # The repetition places a burst only roughly. The training does not mind, but shorter guards do.
    errors = np.rint(delay - BACK_OFF).astype(np.int64)
    rows = np.flatnonzero((np.abs(errors) > _TIMING_SLACK) & (repetition > _REPETITION_THRESHOLD))
    if fixed + has_symbols > 3 and len(rows):
        refined = np.clip(arrival[rows] + errors[rows], 0, windows.shape[1] - length)
        for whole, again in zip(results, read(rows, refined), strict=True):
            whole[rows] = again
    csi = (symbols[:, 0] + symbols[:, 1]) * (TRAINING.conj() / 2)
    noise = np.square((symbols[:, 0] - symbols[:, 1]).view(np.float32)).mean(axis=1) / 2 + np.float32(1e-30)
    sender, sequence = read_headers(symbols[:, 2] * csi.conj())
    found = Reception(
        np.arange(len(windows)),
        sender,
        sequence,
        arrival + delay - BACK_OFF,
        offset + shift,
        csi,
        noise,
        symbols[:, fixed] if has_symbols else csi[:, :0],
        symbols[:, 2:fixed],
    )
    power = found.power
    is_wide = power.max(axis=1) < _TONE_SHARE * power.sum(axis=1)
    is_timed = np.abs(delay - BACK_OFF) < _LARGEST_DELAY  # further off, the slope may have wrapped
    fits = (repetition > _REPETITION_THRESHOLD) & (pattern > _PATTERN_THRESHOLD)
    return found[fits & is_wide & is_timed & (sender >= 0)]


def search_probes(samples: Complexes) -> Reception:
    """Every probe in a stretch (n,), in order. Arrivals count from the stretch's start."""
    width = burst_length(False) + _SEARCH_HOP + 2 * GUARD
    windows = sliding_window_view(samples, width)[::_SEARCH_HOP]
    found = receive_probes(np.ascontiguousarray(windows))
    found = found[(found.arrival >= GUARD / 2) & (found.arrival < _SEARCH_HOP + 1.5 * GUARD)]  # wholly inside
    found = replace(found, arrival=found.arrival + found.window * _SEARCH_HOP)
    return found[np.diff(found.arrival, prepend=-np.inf) > FFT_SIZE]  # neighbouring windows overlap


@kernel
def _find_bursts(
    windows: Complexes, rows: Ints, given: Ints, dc: np.complex64, length: int, starts: Ints
) -> tuple[Complexes, Ints, Floats, Floats]:
    """Each window's symbols, less the fractional offset; their start; that offset; their repetition.

    It reads these `rows`, and searches for the start wherever the `given` one is negative.
    """
    count, width = len(rows), windows.shape[1]
    samples = np.empty((count, len(starts), FFT_SIZE), np.complex64)
    arrival, offset, repetition = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
    lagged = width - length + _REPEATED
    products, energies = np.zeros(lagged + 1, np.complex128), np.zeros(lagged + 1)
    turns = np.empty(FFT_SIZE, np.complex64)
    for row in range(count):
        window = windows[rows[row]]
        for i in range(lagged):
            first, late = window[i] - dc, window[i + FFT_SIZE] - dc
            products[i + 1] = products[i] + late * np.conj(first)
            energies[i + 1] = energies[i] + (first.real**2 + first.imag**2 + late.real**2 + late.imag**2) / 2
        best, best_score = 0, -np.inf
        for start in range(width - length + 1):
            product = products[start + _REPEATED] - products[start]
            energy = energies[start + _REPEATED] - energies[start]
            score = np.sqrt(product.real**2 + product.imag**2) - 0.5 * energy
            if score > best_score:
                best, best_score = start, score
        best = given[row] if given[row] >= 0 else best
        # The first samples of the guard hold the channel's transient.
        product = products[best + _REPEATED - 2 * BACK_OFF] - products[best + GUARD]
        energy = energies[best + _REPEATED - 2 * BACK_OFF] - energies[best + GUARD]
        arrival[row], repetition[row] = best, abs(product) / (energy + 1e-30)
        offset[row] = np.angle(product) / (2 * np.pi)
        step, turn = np.exp(-2j * np.pi * offset[row] / FFT_SIZE), 1.0 + 0j
        for i in range(FFT_SIZE):
            turns[i], turn = turn, turn * step
        for symbol, start in enumerate(starts):
            early = _TRAINING_BACK_OFF if symbol < 2 else 0
            phase = np.complex64(np.exp(-2j * np.pi * offset[row] * (start - early) / FFT_SIZE))
            for i in range(FFT_SIZE):
                sample = window[np.uint64(best + start - early + i)] - dc
                samples[row, symbol, (i - early) & (FFT_SIZE - 1)] = sample * turns[i] * phase
    return samples, arrival, offset, repetition


@kernel
def _demodulate(
    spectra: Complexes, starts: Ints, training: Complexes, subcarriers: Ints
) -> tuple[Complexes, Ints, Floats, Floats]:
    """The used subcarriers; the whole-subcarrier offset; the delay in samples; how well the pattern fits."""
    count, used = len(spectra), len(subcarriers)
    symbols = np.empty((count, len(starts), used), np.complex64)
    shifts, delay, pattern = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
    # Neighbouring subcarriers share their channel, so their ratio is the training pattern's.
    span = subcarriers[-1] - subcarriers[0]
    expected = np.zeros(span, np.complex64)
    for k in range(used - 1):
        if subcarriers[k + 1] == subcarriers[k] + 1:
            expected[subcarriers[k] - subcarriers[0]] = training[k] * np.conj(training[k + 1])
    steps = np.empty(span + 2 * MAX_OFFSET_SUBCARRIERS, np.complex64)
    scale = np.sqrt(used) / FFT_SIZE
    for row in range(count):
        for i in range(len(steps)):
            low = (subcarriers[0] - MAX_OFFSET_SUBCARRIERS + i) & (FFT_SIZE - 1)
            high = (low + 1) & (FFT_SIZE - 1)
            below = spectra[row, 0, low] + spectra[row, 1, low]
            steps[i] = (spectra[row, 0, high] + spectra[row, 1, high]) * np.conj(below)
        best, chosen = np.complex64(0), 0
        for candidate in range(2 * MAX_OFFSET_SUBCARRIERS + 1):
            total = np.complex64(0)
            for i in range(span):
                total += steps[np.uint64(candidate + i)] * expected[i]
            if total.real**2 + total.imag**2 > best.real**2 + best.imag**2:
                best, chosen = total, candidate
        size = 1e-30
        for i in range(span):
            step = steps[np.uint64(chosen + i)]
            size += np.sqrt(step.real**2 + step.imag**2)
        shifts[row] = shift = chosen - MAX_OFFSET_SUBCARRIERS
        pattern[row], delay[row] = abs(best) / size, -np.angle(best) * FFT_SIZE / (2 * np.pi)
        for symbol, start in enumerate(starts):
            phase = np.complex64(scale * np.exp(-2j * np.pi * shift * start / FFT_SIZE))
            for k in range(used):
                symbols[row, symbol, k] = (
                    spectra[row, symbol, (subcarriers[k] + shift) & (FFT_SIZE - 1)] * phase
                )
    return symbols, shifts, delay, pattern
