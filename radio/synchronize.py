"""The receiver's kernels: finding a burst in time, and then its carrier across the subcarriers.

The training symbol's repetition finds the burst and the frequency offset within one subcarrier, whatever
the offset is (Schmidl and Cox). The shift of its pattern across the subcarriers gives the rest.
"""

import numpy as np

from ..base import Complexes, Floats, Ints, kernel
from .phasors import fill_phasors
from .waveform import FFT_SIZE, GUARD, SUBCARRIERS, TRAINING

MAX_OFFSET_SUBCARRIERS = 10
BACK_OFF = 5
"""The samples by which each FFT starts early, clear of the next symbol."""

_REPEATED = 2 * GUARD + FFT_SIZE  # this many samples equal the ones a symbol later
_TRAINING_BACK_OFF = 9  # further, in its longer guard; its samples are rotated back into place
_EDGE = len(SUBCARRIERS) // 2
_REACH = _EDGE + MAX_OFFSET_SUBCARRIERS
_ROOTS = np.exp(-2j * np.pi * np.arange(FFT_SIZE) / FFT_SIZE) * np.sqrt(len(SUBCARRIERS)) / FFT_SIZE
_PATTERN = np.insert(TRAINING, _EDGE, 0)
# Neighbouring subcarriers share their channel, so their ratio is the training pattern's.
_STEPS = np.pad(_PATTERN[:-1] * _PATTERN[1:].conj(), (0, FFT_SIZE - 2 * _EDGE))  # whole SIMD registers
_STEPS_REAL, _STEPS_IMAG = _STEPS.real.copy(), _STEPS.imag.copy()


@kernel
def find_bursts(windows: Complexes, dc: np.complex64, length: int) -> tuple[Ints, Floats, Floats]:
    """Where in each window a burst would start, and there what `repetitions` gives."""
    arrival = np.zeros(len(windows), np.int64)
    lags = np.empty((3, windows.shape[1] - length + _REPEATED), np.float32)
    offset, repetition = np.empty((2, len(windows)))
    for row in range(len(windows)):
        _fill_lags(lags, windows[row], dc)
        arrival[row] = _most_repeated(lags)
        offset[row], repetition[row] = _repetition(lags, arrival[row])
    return arrival, offset, repetition


@kernel
def repetitions(windows: Complexes, dc: np.complex64, rows: Ints, arrival: Ints) -> tuple[Floats, Floats]:
    """For bursts that start at `arrival`: the fractional carrier offset, and the share that repeats."""
    lags, (offset, repetition) = np.empty((3, _REPEATED), np.float32), np.empty((2, len(rows)))
    for i in range(len(rows)):
        _fill_lags(lags, windows[rows[i], arrival[i] :], dc)
        offset[i], repetition[i] = _repetition(lags, 0)
    return offset, repetition


@kernel
def cut_symbols(
    windows: Complexes, dc: np.complex64, rows: Ints, arrival: Ints, offset: Floats, starts: Ints
) -> Complexes:
    """(rows, symbols, 64), less the fractional offset. `starts` count from a burst's arrival."""
    samples = np.empty((len(rows), len(starts), FFT_SIZE), np.complex64)
    turned = np.empty(starts[-1] + FFT_SIZE, np.complex64)
    for row in range(len(rows)):
        source, first = rows[row], arrival[row]
        fill_phasors(turned, 0.0, -offset[row] / FFT_SIZE)
        for i in range(len(turned)):
            turned[i] *= windows[source, np.uint64(first + i)] - dc
        for symbol in range(len(starts)):
            start = starts[symbol]
            for i in range(samples.shape[2]):
                samples[row, symbol, i] = turned[np.uint64(start + i)]
            for i in range(FFT_SIZE - _TRAINING_BACK_OFF, FFT_SIZE if symbol < 2 else 0):
                samples[row, symbol, i] = turned[np.uint64(start + i - FFT_SIZE)]
    return samples


@kernel
def _fill_lags(lags: Floats, samples: Complexes, dc: np.complex64) -> None:
    """Each sample times the one a symbol later, as real and imaginary rows, and the energy of the two."""
    for i in range(lags.shape[1]):
        first, late = samples[i] - dc, samples[np.uint64(i + FFT_SIZE)] - dc
        product = late * np.conj(first)
        lags[0, i], lags[1, i] = product.real, product.imag
        lags[2, i] = first.real**2 + first.imag**2 + late.real**2 + late.imag**2


@kernel
def _repetition(lags: Floats, start: int) -> tuple[float, float]:
    # The first samples of the guard hold the channel's transient.
    real, imag, energy = _sums(lags, start + GUARD, _REPEATED - 2 * BACK_OFF - GUARD)
    return np.arctan2(imag, real) / (2 * np.pi), 2 * np.sqrt(real**2 + imag**2) / (energy + 1e-30)


@kernel
def _sums(lags: Floats, first: int, count: int) -> tuple[float, float, float]:
    real = imag = energy = 0.0
    for i in range(count):
        at = np.uint64(first + i)
        real, imag, energy = real + lags[0, at], imag + lags[1, at], energy + lags[2, at]
    return real, imag, energy


@kernel
def _most_repeated(lags: Floats) -> int:
    real, imag, energy = _sums(lags, 0, _REPEATED)
    best, best_score = 0, np.sqrt(real**2 + imag**2) - energy / 4
    for gone in range(lags.shape[1] - _REPEATED):
        new = np.uint64(gone + _REPEATED)
        real += np.float64(lags[0, new]) - lags[0, gone]
        imag += np.float64(lags[1, new]) - lags[1, gone]
        energy += np.float64(lags[2, new]) - lags[2, gone]
        score = np.sqrt(real**2 + imag**2) - energy / 4
        if score > best_score:
            best, best_score = gone + 1, score
    return best


@kernel
def demodulate(spectra: Complexes, starts: Ints) -> tuple[Complexes, Ints, Floats, Floats]:
    """The used subcarriers; the whole-subcarrier offset; the delay in samples; how well the pattern fits."""
    count = len(spectra)
    symbols = np.empty((count, len(starts), 2 * _EDGE), np.complex64)
    shifts, delay, pattern = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
    training = np.empty(2 * _REACH + 1, np.complex64)
    steps = np.zeros((2, len(_STEPS) + 2 * MAX_OFFSET_SUBCARRIERS), np.float32)
    for row in range(count):
        for i in range(len(training)):
            k = (i - _REACH) & (FFT_SIZE - 1)
            training[i] = spectra[row, 0, k] + spectra[row, 1, k]
        for i in range(len(training) - 1):
            step = training[np.uint64(i + 1)] * np.conj(training[i])
            steps[0, i], steps[1, i] = step.real, step.imag
        shift, fit, size = _best_shift(steps)
        shifts[row], pattern[row], delay[row] = (
            shift,
            abs(fit) / size,
            -np.angle(fit) * FFT_SIZE / (2 * np.pi),
        )
        for symbol in range(len(starts)):
            phase = np.complex64(_ROOTS[shift * starts[symbol] & (FFT_SIZE - 1)])
            for k in range(symbols.shape[2]):
                at = (SUBCARRIERS[k] + shift) & (FFT_SIZE - 1)
                symbols[row, symbol, k] = spectra[row, symbol, at] * phase
    return symbols, shifts, delay, pattern


@kernel
def _best_shift(steps: Floats) -> tuple[int, complex, float]:
    """Where the training's steps fit these best, how well, and how well they could."""
    best, chosen = np.complex64(0), 0
    for candidate in range(2 * MAX_OFFSET_SUBCARRIERS + 1):
        real = imag = np.float32(0)
        for i in range(steps.shape[1] - 2 * MAX_OFFSET_SUBCARRIERS):
            at = np.uint64(candidate + i)
            real += steps[0, at] * _STEPS_REAL[i] - steps[1, at] * _STEPS_IMAG[i]
            imag += steps[0, at] * _STEPS_IMAG[i] + steps[1, at] * _STEPS_REAL[i]
        if real**2 + imag**2 > best.real**2 + best.imag**2:
            best, chosen = np.complex64(complex(real, imag)), candidate
    size = np.float32(1e-30)
    for i in range(2 * _EDGE):
        at = np.uint64(chosen + i)
        size += np.sqrt(steps[0, at] ** 2 + steps[1, at] ** 2)
    return chosen - MAX_OFFSET_SUBCARRIERS, complex(best), float(size)
