import numpy as np
import pytest
from scipy import special, stats

from plsbench.air import Placement, secret_key_capacity
from plsbench.air.fading import Fading

from simulation import scene

WAVELENGTH_M = 299_792_458 / 2.4e9


def correlation(first, second):
    return np.vdot(first, second).real / np.sqrt(np.vdot(first, first).real * np.vdot(second, second).real)


@pytest.mark.parametrize(
    ("spectrum", "theory"),
    [("clarke", lambda x: special.j0(2 * np.pi * x)), ("flat", lambda x: np.sinc(2 * x))],
)
def test_autocorrelation_follows_the_doppler_spectrum(spectrum, theory, rng):
    samples = Fading(10, spectrum, 24, rng).at(np.arange(20_000) / 137)
    for lag in (1, 3, 5, 9, 20, 60):
        assert correlation(samples[lag:], samples[:-lag]) == pytest.approx(theory(10 * lag / 137), abs=0.02)


def test_fading_is_band_limited_and_has_no_lines(rng):
    samples = Fading(10, "clarke", 8, rng).at(np.arange(2**15) / 200)
    power = np.mean(np.abs(np.fft.fft(samples * np.blackman(2**15)[:, None], axis=0)) ** 2, axis=1)
    frequency = np.abs(np.fft.fftfreq(2**15, 1 / 200))
    assert power[frequency > 11].sum() < 1e-6 * power.sum()
    assert power[frequency < 8].min() > 0.1 * np.median(power[frequency < 8])


def test_fading_does_not_depend_on_how_time_is_cut_into_frames():
    times_s = np.arange(4000) / 20
    whole = Fading(10, "clarke", 2, np.random.default_rng(1)).at(times_s)
    fading, parts = Fading(10, "clarke", 2, np.random.default_rng(1)), []
    for frame in np.split(times_s, 40):
        parts.append(fading.at(frame))
        fading.forget_before(frame[0])
    np.testing.assert_allclose(np.concatenate(parts), whole, atol=1e-5)


@pytest.mark.parametrize("k", [0, 1, 8])
def test_amplitude_is_rician(k):
    amplitude = np.abs(scene(taps=1, rician_k=k).channel().taps("alice", "bob", np.arange(6000) * 0.37))[:, 0]
    theory = stats.rice(np.sqrt(2 * k), scale=np.sqrt(0.5 / (k + 1)))
    assert stats.kstest(amplitude, theory.cdf).statistic < 0.025


def test_frequency_correlation_follows_the_delay_spread():
    channel = scene().channel()
    taps = channel.taps("alice", "bob", np.arange(8000) * 0.11)
    assert np.mean(np.abs(taps) ** 2, axis=0).sum() == pytest.approx(1, rel=0.05)
    for apart_hz in (1e6, 3e6, 8e6):
        here, there = taps.sum(axis=1), taps @ np.exp(-2j * np.pi * apart_hz * channel.delays_s)
        theory = 1 / np.hypot(1, 2 * np.pi * apart_hz * 50e-9)
        assert abs(np.vdot(here, there)) / np.vdot(here, here).real == pytest.approx(theory, abs=0.04)


@pytest.mark.parametrize("distance_m", [0, 0.01, 0.03, 0.0763, 1])
def test_eve_and_a_second_antenna_decorrelate_by_distance(distance_m):
    theory, times_s = special.j0(2 * np.pi * distance_m / WAVELENGTH_M), np.arange(4000) * 0.11
    channel = scene(places={"eve": (5, distance_m)}).channel()
    heard = channel.taps("alice", "bob", times_s)
    assert correlation(heard, channel.taps("alice", "eve", times_s)) == pytest.approx(theory, abs=0.03)
    channel = scene(places={"bob": Placement(position_m=(5, 0), antenna_spacing_m=distance_m)}).channel()
    there, back = channel.taps("alice", "bob", times_s), channel.taps("bob", "alice", times_s)
    assert correlation(there, back) == pytest.approx(theory, abs=0.03)


def test_two_eves_correlate_with_each_other():
    channel, times_s = scene(places={"one": (2, 3), "two": (2, 3.01)}).channel(), np.arange(4000) * 0.11
    views = [channel.taps("bob", eve, times_s) for eve in ("one", "two")]
    assert correlation(*views) == pytest.approx(special.j0(2 * np.pi * 0.01 / WAVELENGTH_M), abs=0.02)


def test_path_loss_follows_the_exponent():
    channel = scene(places={"eve": (0, 20)}, path_loss_exponent=3.5).channel()
    assert channel.path_gain("alice", "eve") / channel.path_gain("alice", "bob") == pytest.approx(4**-3.5)


def test_capacity_matches_the_closed_form_for_one_flat_tap():
    snr = 10**2.5 * 52 * 200 / 20
    theory = 20 * np.log2(1 + snr**2 / (2 * snr + 1))
    assert secret_key_capacity(scene(taps=1, doppler_spectrum="flat"), 200) == pytest.approx(theory, rel=0.02)


def test_capacity_of_slow_probing_is_that_of_independent_probes():
    snr = 10**2.5 * 52
    assert secret_key_capacity(scene(taps=1), 0.5) == pytest.approx(0.5 * np.log2(snr / 2), rel=0.01)


def test_capacity_of_the_reference_channels():
    assert secret_key_capacity(scene(), 200) == pytest.approx(1990, rel=0.03)
    assert secret_key_capacity(scene(sample_rate_hz=4e6), 200) == pytest.approx(820, rel=0.03)
    assert secret_key_capacity(scene(doppler_hz=0), 200) == 0
