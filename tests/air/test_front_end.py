import numpy as np
import pytest
from scipy import stats

from plsbench.air import World
from plsbench.air.front_end import FrontEnd
from plsbench.radio import RadioSettings
from plsbench.radio.simulated import from_counts

from simulation import IDEAL, one_way, probe_times, scene


def digitized(rng, signal, **flaws):
    front_end = FrontEnd(IDEAL.model_copy(update=flaws), RadioSettings(), rng)
    return from_counts(front_end.digitize(signal.astype(np.complex64), np.zeros(len(signal)), 0.0, 1.0))


def test_iq_imbalance_and_dc_appear_at_their_levels(rng):
    tone = 0.5 * np.exp(2j * np.pi * 10 * np.arange(256) / 256)[None]
    level_db = 20 * np.log10(
        np.abs(np.fft.fft(digitized(rng, tone, iq_image_db=-30, dc_dbfs=-40))[0]) / 256 + 1e-9
    )
    assert level_db[-10] - level_db[10] == pytest.approx(-30, abs=0.1)
    assert level_db[0] == pytest.approx(-40, abs=0.1)


def test_phase_noise_has_its_rms(rng):
    phase = np.angle(digitized(rng, np.full((400, 512), 0.5), phase_noise_rms_deg=3))
    assert np.degrees(phase.std()) == pytest.approx(3, rel=0.06)


def test_converter_rounds_and_clips(rng):
    signal = rng.uniform(-0.9, 0.9, (1, 50_000)) + 2j
    samples = digitized(rng, signal, converter_bits=12)
    assert np.std(samples.real - signal.real) == pytest.approx(2**-11 / np.sqrt(12), rel=0.02)
    assert np.all(samples.imag == 2047 / 2048)


@pytest.mark.parametrize("distance_m", [5, 10])
def test_snr_is_as_set_less_the_path_loss(distance_m):
    world = World(scene(places={"bob": (distance_m, 0)}, snr_db=30, front_end=IDEAL))
    heard = one_way(world, "alice", "bob", probe_times(3000, 20))
    snr_db = 10 * np.log10(heard.power.mean() / heard.noise.mean())
    assert snr_db == pytest.approx(30 - 30 * np.log10(distance_m / 5), abs=0.4)


def test_oscillators_enter_the_two_directions_with_opposite_signs():
    world, times_s = World(scene(seed=2)), probe_times(50)
    there, back = one_way(world, "alice", "bob", times_s), one_way(world, "bob", "alice", times_s)
    crystals = [world.front_ends[name].crystal.rate_error(times_s) for name in ("alice", "bob")]
    np.testing.assert_allclose(
        there.offset_subcarriers, (crystals[0] - crystals[1]) * 2.4e9 / 312.5e3, atol=0.02
    )
    np.testing.assert_allclose(back.offset_subcarriers, -there.offset_subcarriers, atol=0.03)
    assert abs(np.vdot(there.csi, back.csi)) < 0.4 * np.vdot(there.csi, there.csi).real


def test_probes_are_lost_at_the_set_rate():
    heard = one_way(World(scene(probe_loss=0.2)), "alice", "bob", probe_times(3000))
    assert len(heard.window) / 3000 == pytest.approx(0.8, abs=0.025)


def test_noise_is_white_and_normal(rng):
    front_end = FrontEnd(IDEAL, RadioSettings(), rng)
    noise = from_counts(front_end.digitize(np.zeros((400, 501), np.complex64), np.zeros(400), 0.02, 1.0))
    assert stats.kstest(noise.view(np.float32).ravel(), stats.norm(0, 0.1).cdf).pvalue > 1e-3
    spectrum = np.abs(np.fft.fft2(noise, norm="ortho")).ravel() ** 2
    assert stats.kstest(spectrum, stats.expon(0, 0.02).cdf).pvalue > 1e-3
