import numpy as np
import pytest
from scipy import fft

from plsbench.nodes.ris_checks import thermal_noise
from plsbench.radio import TRAINING_GAIN, make_bursts, random_symbols, receive_probes
from plsbench.radio.waveform import shift_carrier
from plsbench.radio.whole_burst import burst_amplitudes


@pytest.mark.parametrize("snr", [4, 100])
def test_the_amplitude_has_the_noise_of_the_whole_burst(snr, rng):
    bursts = make_bursts(0, np.arange(2000), random_symbols(b"seed", 2000))
    delays = np.exp(-2j * np.pi * np.outer(rng.uniform(20, 40, 2000), fft.fftfreq(400)))
    windows = shift_carrier(fft.ifft(fft.fft(bursts, 400) * delays), 1.3) * np.exp(7j * rng.random((2000, 1)))
    windows += rng.normal(0, np.sqrt(0.5 / snr), (2000, 400, 2)) @ [1, 1j] + 0.1
    windows = windows.astype(np.complex64)
    found = receive_probes(windows, has_symbols=True)
    amplitudes = burst_amplitudes(windows, found, bursts[found.window])
    assert amplitudes.mean() == pytest.approx(1, abs=0.003)
    assert amplitudes.var() == pytest.approx(0.5 / snr / 320, rel=0.1)
    assert found.noise.mean() * TRAINING_GAIN == pytest.approx(1 / snr, rel=0.03)


@pytest.mark.parametrize("distortion", [0, 1, 100])
def test_distortion_is_not_taken_for_thermal_noise(distortion, rng):
    power = rng.exponential(1, 5000)
    noise = (1 + distortion * power) * rng.gamma(52, 1 / 52, 5000)
    assert thermal_noise(power, noise) == pytest.approx(1, rel=0.08)
