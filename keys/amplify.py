"""Privacy amplification with a Toeplitz hash."""

import numpy as np
from scipy import fft

from ..base import Bits, InputError, Ints, RunError


def raw_bits(symbols: Ints, planes: int) -> Bits:
    """Symbols in `[0, 2**planes)` as Gray code, one plane after another: uint8 (planes * n,)."""
    gray = (symbols ^ (symbols >> 1)).ravel()
    return np.concatenate([(gray >> plane & 1).astype(np.uint8) for plane in range(planes)])


def toeplitz_hash(bits: Bits, seed: Bits, length: int) -> Bits:
    """Multiply by the binary matrix `T[i, j] = seed[i - j + n - 1]`: uint8 (length,).

    `seed` holds `n + length - 1` uniform bits, and may be public.
    """
    count = len(bits)
    if not 0 < length <= count or len(seed) != count + length - 1:
        raise InputError(
            f"hashing {count} bits to {length} needs 1 <= length <= {count} and a seed of "
            f"{count + length - 1} bits, but the seed has {len(seed)}"
        )
    # The wanted sums are the ones that the wrap-around of a circular convolution does not reach.
    size = fft.next_fast_len(len(seed), real=True)
    spectrum = fft.rfft(seed, size)
    spectrum *= fft.rfft(bits, size)
    sums = fft.irfft(spectrum, size, overwrite_x=True)[count - 1 : len(seed)]
    rounded = np.rint(sums)
    if np.abs(sums - rounded).max() > 0.05:
        raise RunError("the FFT of the Toeplitz hash was not exact enough; hash a shorter block")
    return np.asarray(rounded.astype(np.int64) & 1, np.uint8)
