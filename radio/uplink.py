"""The uplink's pilot burst: a pilot of length L is L OFDM symbols, and each subcarrier is one look at it.

Every look has its own public pilots, the first rows of a random unitary matrix. No direction is then special,
so whatever the radios do to the sent pilots leaks as much into each of the other dimensions.
"""

import hashlib
from functools import cache

import numpy as np
from scipy import fft

from ..base import Complexes
from .keystream import gaussian
from .synchronize import BACK_OFF
from .waveform import FFT_SIZE, GUARD, SUBCARRIERS, modulate

_BASES = 1021  # a prime, so that each subcarrier meets them all


def uplink_length(pilot_length: int) -> int:
    return pilot_length * (GUARD + FFT_SIZE)


def public_bases(slots: range, pilot_length: int) -> Complexes:
    """complex64 (slots, 52, length, length), with orthonormal rows."""
    looks = np.arange(slots.start * len(SUBCARRIERS), slots.stop * len(SUBCARRIERS))
    return np.asarray(_all_bases(pilot_length)[looks.reshape(-1, len(SUBCARRIERS)) % _BASES])


def make_uplink(pilots: Complexes) -> Complexes:
    """Unit vectors (slots, 52, length) as complex64 (slots, samples) of unit power."""
    return modulate(np.swapaxes(pilots, 1, 2) * np.float32(pilots.shape[2] ** 0.5))


def read_uplink(windows: Complexes) -> Complexes:
    """Windows that start with their bursts, as looks (slots, 52, length)."""
    symbols = windows.reshape(len(windows), -1, GUARD + FFT_SIZE)[..., GUARD - BACK_OFF : -BACK_OFF]
    return np.asarray(fft.fft(symbols, norm="ortho"))[..., SUBCARRIERS].swapaxes(1, 2)


@cache
def _all_bases(length: int) -> Complexes:
    random_bytes = hashlib.shake_128(b"plsbench uplink").digest(4 * _BASES * length**2)
    drawn = gaussian(np.frombuffer(random_bytes, np.uint8)).reshape(_BASES, length, length)
    bases, triangles = np.linalg.qr(drawn.astype(complex))
    # With the signs fixed, the matrices are uniformly distributed and the same on every host.
    return np.asarray(bases * np.sign(np.einsum("nii->ni", triangles).real)[:, None], np.complex64)
