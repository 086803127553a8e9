"""Finding a probe in each window of samples, and measuring the channel from it."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..base import Complexes, Flags, Floats, Ints, db_to_power, kernel, power_to_db
from .phasors import power_of
from .synchronize import BACK_OFF, cut_symbols, demodulate, find_bursts, repetitions
from .waveform import FFT_SIZE, GUARD, KEYED_SYMBOLS, TRAINING, burst_length, read_headers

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

    def scaled(self, gains: Floats) -> Self:
        """With each subcarrier's amplitude times its gain."""
        symbols = self.symbols * gains[: self.symbols.shape[1]]
        return replace(self, csi=self.csi * gains, symbols=symbols, data=self.data * gains)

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
    dc, length = np.complex64(_mean(windows)), burst_length(has_symbols, is_keyed)

    arrival, offset, repetition = find_bursts(windows, dc, length)
    rows = np.flatnonzero(repetition > _REPETITION_THRESHOLD)
    arrival, offset, repetition = arrival[rows], offset[rows], repetition[rows]

    def read(part: Ints | slice) -> tuple[Complexes, Ints, Floats, Floats]:
        samples = cut_symbols(windows, dc, rows[part], arrival[part], offset[part], starts)
        return demodulate(fft.fft(samples, axis=2, overwrite_x=True), starts)

    symbols, shift, delay, pattern = read(slice(None))
    # The repetition places a burst only roughly. The training does not mind, but shorter guards do.
    errors = np.rint(delay - BACK_OFF).astype(np.int64)
    if len(starts) > 3 and len(off := np.flatnonzero(np.abs(errors) > _TIMING_SLACK)):
        arrival[off] = np.clip(arrival[off] + errors[off], 0, windows.shape[1] - length)
        offset[off], repetition[off] = repetitions(windows, dc, rows[off], arrival[off])
        symbols[off], shift[off], delay[off], pattern[off] = read(off)
    csi, noise, header, is_wide = _estimate(symbols)
    sender, sequence = read_headers(header)
    found = Reception(
        rows,
        sender,
        sequence,
        arrival + delay - BACK_OFF,
        offset + shift,
        csi,
        noise,
        symbols[:, fixed] if has_symbols else csi[:, :0],
        symbols[:, 2:fixed],
    )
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
    # Neighbouring windows overlap, and one that holds only a part of a burst may place it a symbol early.
    bursts = np.cumsum(np.diff(found.arrival, prepend=-np.inf) > 2 * FFT_SIZE)
    clearest_first = np.lexsort((-found.snr_db, bursts))
    return found[clearest_first[np.diff(bursts, prepend=0) > 0]]


@kernel
def _mean(windows: Complexes) -> complex:
    real = imag = 0.0
    for row in range(len(windows)):
        for i in range(windows.shape[1]):
            real, imag = real + windows[row, i].real, imag + windows[row, i].imag
    return complex(real, imag) / windows.size


@kernel
def _estimate(symbols: Complexes) -> tuple[Complexes, Floats, Complexes, Flags]:
    """The channel and its noise, the header weighted by that channel, and whether it is more than a tone."""
    count, _, used = symbols.shape
    csi, header = np.empty((2, count, used), np.complex64)
    noise, is_wide = np.empty(count, np.float32), np.empty(count, np.bool_)
    halves = np.conj(TRAINING) * np.float32(0.5)
    for row in range(count):
        for k in range(used):
            csi[row, k] = (symbols[row, 0, k] + symbols[row, 1, k]) * halves[k]
            header[row, k] = symbols[row, 2, k] * np.conj(csi[row, k])
        # A loop that also stored would sum in an order that hangs on addresses, and a replay would differ.
        spread = total = np.float32(0)
        for k in range(used):
            gap = symbols[row, 0, k] - symbols[row, 1, k]
            spread, total = spread + power_of(gap), total + power_of(csi[row, k])
        tones, loud = 0, np.float32(_TONE_SHARE) * total
        for k in range(used):
            tones += int(power_of(csi[row, k]) >= loud)
        noise[row], is_wide[row] = spread / (4 * used) + 1e-30, not tones
    return csi, noise, header, is_wide
