"""The ceiling that no key from a simulated channel may exceed."""

import numpy as np
from scipy import fft

from ..base import db_to_power
from ..radio import FFT_SIZE, SUBCARRIERS
from .fading import OVERSAMPLING, doppler_filter
from .world import Scene


def secret_key_capacity(scene: Scene, probe_rate_hz: float) -> float:
    """Bits a second in the two senders' channel estimates, with no Eve, ideal radios and a shared phase.

    The estimates split into independent complex Gaussians, one for each eigenvalue across the subcarriers
    and each Doppler frequency. At an SNR of `s`, two views of one share `log2(1 + s^2 / (2 s + 1))` bits.
    """
    air = scene.air
    if not air.doppler_hz:
        return 0.0
    delays_s, powers = air.delay_profile()
    steering = np.exp(-2j * np.pi * np.outer(SUBCARRIERS * scene.radio.sample_rate_hz / FFT_SIZE, delays_s))
    eigenvalues = np.linalg.svd(steering * np.sqrt(powers), compute_uv=False) ** 2
    snr = db_to_power(air.snr_db) * scene.channel().path_gain(*scene.senders[:2]) / (1 + air.rician_k)

    shares = np.abs(fft.fft(doppler_filter(air.doppler_spectrum))) ** 2
    bin_hz = OVERSAMPLING * air.doppler_hz / len(shares)
    # Probing slower than the fading folds its spectrum.
    bins = max(round(probe_rate_hz / bin_hz), 1)
    _, folded = np.unique(np.rint(fft.fftfreq(len(shares)) * len(shares)) % bins, return_inverse=True)
    snrs = snr * np.outer(eigenvalues, np.bincount(folded, shares / shares.sum()) * bins)
    return float(np.log2(1 + snrs**2 / (2 * snrs + 1)).sum() * probe_rate_hz / bins)
