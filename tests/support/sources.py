"""Synthetic sources whose secret-key capacity is known in closed form."""

import numpy as np
from scipy import signal


def noisy(rng, channel, snr_db):
    return channel + 10 ** (-snr_db / 20) * rng.normal(size=channel.shape)


def complex_noise(rng, shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def gaussian_pair(rng, rows, snr_db):
    channel = rng.normal(size=rows)
    return noisy(rng, channel, snr_db), noisy(rng, channel, snr_db)


def information(snr):
    """Bits that two real Gaussian views at this SNR share. A complex pair shares twice as many."""
    return 0.5 * np.log2(1 + snr**2 / (2 * snr + 1))


def gaussian_capacity(snr_db):
    return information(10 ** (snr_db / 10))


def autoregressive(rng, rows, pole):
    return signal.lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.normal(size=rows + 1000))[1000:]


def autoregressive_capacity(pole, snr_db):
    angles = np.linspace(0, np.pi, 4096)
    spectrum = (1 - pole**2) / np.abs(1 - pole * np.exp(1j * angles)) ** 2
    return information(spectrum * 10 ** (snr_db / 10)).mean()


def clarke_spectrum(rows, doppler):
    """Power in each FFT bin, summing to one. `doppler` is in cycles a row."""
    edges = np.fft.fftfreq(rows)[:, None] + np.array([-0.5, 0.5]) / rows
    return np.diff(np.arcsin(np.clip(edges / doppler, -1, 1)))[:, 0] / np.pi


def clarke(rng, rows, doppler):
    spectrum = np.sqrt(clarke_spectrum(4 * rows, doppler)) * complex_noise(rng, 4 * rows)
    return np.fft.fft(spectrum)[:rows]


def clarke_capacity(rows, doppler, snr_db):
    """Bits in all rows of the complex channel, to ends that see its phase too."""
    return 2 * information(clarke_spectrum(rows, doppler) * rows * 10 ** (snr_db / 10)).sum()


def amplitudes(rng, channel, snr_db):
    return [np.abs(channel + 10 ** (-snr_db / 20) * complex_noise(rng, channel.shape)) for _ in range(2)]
