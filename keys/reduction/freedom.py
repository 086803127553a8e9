"""Measuring a fading channel's freedom from one end's channel estimates: its Doppler and its taps."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special

from ...base import Complexes, Floats

_HALF_CORRELATION_CYCLES = 0.179  # J0(2 pi x)**2 = 1/2
_FIRST_NULL_CYCLES = 0.383
_MOST_SNAPSHOTS = 96
_ABOVE_NOISE = 1.25
_WEAKEST_TAP = 1e-4  # of the total power; the radios' own filters put echoes about there


def measure_doppler(power: Floats, noise_variance: float) -> float | None:
    """The Doppler in cycles a probe, rounded down by its own error. None if the channel is static.

    `power` is (probes, subcarriers) with a mean of one and NaN for a lost probe. `noise_variance` is that
    of one entry.
    """
    is_present = ~np.isnan(power[:, :1])
    count, size = int(is_present.sum()), fft.next_fast_len(2 * len(power), real=True)

    def lagged_sums(series: Floats) -> Floats:
        return np.asarray(
            fft.irfft(np.square(np.abs(fft.rfft(series, size, axis=0))).mean(axis=1), size)[:count]
        )

    covariance = lagged_sums(np.nan_to_num(power - 1)) / np.maximum(lagged_sums(is_present * 1.0), 1)
    # Lag 0 includes the noise. A slow channel's own part of it follows from the lags beside it.
    slow = covariance[2:6].mean()
    if covariance[0] < 3 * noise_variance and slow < max(0.1, 4 / np.sqrt(count)) * covariance[0]:
        return None
    extrapolated = (4 * covariance[1] - covariance[2]) / 3
    covariance[0] = min(covariance[0], max(extrapolated, covariance[0] - 2 * noise_variance))
    half = covariance[0] / 2
    beyond = int(np.argmax(covariance < half)) or count - 1
    fall = covariance[beyond - 1] - covariance[beyond]
    lag = beyond - 1 + (covariance[beyond - 1] - half) / fall if fall > 0 else count
    doppler = _HALF_CORRELATION_CYCLES / lag
    if beyond == 1:  # too coarse for a straight line, so read the first lag off Clarke's curve
        cycles = np.linspace(_FIRST_NULL_CYCLES, 0, 64)
        doppler = np.interp(covariance[1] / covariance[0], special.j0(2 * np.pi * cycles) ** 2, cycles)
    return float(doppler / (1 + 0.5 / np.sqrt(2 * doppler * count)))


def count_taps(csi: Complexes, period: float) -> int:
    """How many paths the channel resolves, from estimates (probes, n) at evenly spaced frequencies.

    One estimate's Hankel matrix has the rank of the number of paths, whatever its timing and common phase.
    A path counts while its singular value stands above what the smallest ones imply for noise. Where the
    values sink steadily into the noise, the next counts too if averaging `period` probes would lift it out.
    """
    csi = csi[:: -(-len(csi) // _MOST_SNAPSHOTS)]
    hankel = sliding_window_view(csi, csi.shape[1] // 2 + 1, axis=1)
    energies = _mean_energies(hankel)
    rows, columns = hankel.shape[1:]
    most = int(rows) // 2 + 2
    for taps in range(1, most):
        noise = _noise_energies(rows - taps, columns - taps)
        floor = noise[0] * energies[most:].sum() / noise[most - taps :].sum()
        if energies[taps] < max(_ABOVE_NOISE * floor, _WEAKEST_TAP * energies.sum()):
            following = energies[taps - 1] ** 2 / energies[taps - 2] if taps > 1 else np.inf
            return taps + bool(floor / period < following < energies[taps])
    return most


@cache
def _noise_energies(rows: int, columns: int) -> Floats:
    noise = np.random.default_rng(0).normal(size=(200, rows + columns - 1, 2)) @ [1, 1j]
    return _mean_energies(sliding_window_view(noise, columns, axis=1))


def _mean_energies(matrices: Complexes) -> Floats:
    """The mean squared singular values of (n, rows, columns), largest first, for rows <= columns."""
    wide = matrices.astype(complex)
    return np.asarray(np.linalg.eigvalsh(wide @ wide.conj().mT).mean(axis=0)[::-1])
