"""One amplitude from a whole burst, for a channel that is flat across the band.

Against a surface that hears every sample, any sample that Alice and Bob leave out is given to Eve.
"""

import numpy as np
from scipy import fft

from ..base import Complexes, Floats
from .receiver import Reception
from .waveform import FFT_SIZE

_NEWTON_STEPS = 2
_LONGEST_STEP = 0.4  # samples


def burst_amplitudes(windows: Complexes, found: Reception, bursts: Complexes) -> Floats:
    """float32 (probes,), by a filter matched to `bursts`, the (probes, samples) that were sent."""
    if not len(bursts):
        return np.zeros(0, np.float32)
    size = fft.next_fast_len(windows.shape[1])
    # A carrier holds still over a frame, and all of its probes tell it better than a weak one does.
    cycles = np.median(found.offset_subcarriers) / FFT_SIZE * np.arange(windows.shape[1])
    steady = (windows[found.window] - windows.mean()) * np.exp(-2j * np.pi * cycles).astype(np.complex64)
    matches = fft.fft(steady, size) * fft.fft(bursts, size).conj()
    radians, delays = (2 * np.pi * fft.fftfreq(size)).astype(np.float32), found.arrival.astype(np.float32)
    moments = np.stack([np.ones(size), 1j * radians, -(radians**2)], axis=1).astype(np.complex64)
    for _ in range(_NEWTON_STEPS + 1):  # to the peak of the match, between samples
        turns = np.outer(delays, radians)
        peak, slope, bend = (matches * (np.cos(turns) + 1j * np.sin(turns)) @ moments).T
        curvature = np.abs((bend * peak.conj()).real + np.abs(slope) ** 2) + np.float32(1e-30)
        delays = delays + np.clip((slope * peak.conj()).real / curvature, -_LONGEST_STEP, _LONGEST_STEP)
    return np.asarray(np.abs(peak) / (size * np.square(np.abs(bursts)).sum(axis=1)), np.float32)
