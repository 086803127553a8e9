import numpy as np
import pytest

from plsbench.keys.neighbours import intrinsic_dimension
from plsbench.keys.reduction import count_taps, measure_doppler
from plsbench.keys.reduction.resample import lowpass_rows
from plsbench.keys.series import fill_gaps

from sources import clarke, complex_noise


def relative_power(rng, channel, noise_variance):
    power = np.abs(channel + np.sqrt(noise_variance) * complex_noise(rng, channel.shape)) ** 2
    return power / power.mean(axis=0)


@pytest.mark.parametrize("noise_variance", [1e-3, 0.1])
@pytest.mark.parametrize("doppler", [0.005, 0.05, 0.12, 0.3])
def test_doppler_is_measured_and_errs_low(doppler, noise_variance, rng):
    channel = np.stack([clarke(rng, int(200 / doppler), doppler) for _ in range(6)], axis=1)
    assert (
        0.85
        < measure_doppler(relative_power(rng, channel, noise_variance), 2 * noise_variance) / doppler
        < 1.05
    )


def test_a_static_channel_has_no_doppler(rng):
    assert measure_doppler(relative_power(rng, np.ones((2000, 6)), 0.01), 0.02) is None


@pytest.mark.parametrize("delays", [[0], [0, 5], [0, 2.5, 7.3], [0, 1.4, 4.2, 9.8]])
def test_taps_are_counted_whatever_the_timing_and_phase(delays, rng):
    frequencies = np.arange(-25, 26, 2) / 64
    csi = complex_noise(rng, (300, len(delays))) @ np.exp(-2j * np.pi * np.outer(delays, frequencies))
    csi *= np.exp(2j * np.pi * (rng.random((300, 1)) + 5 * rng.random((300, 1)) * frequencies))
    assert count_taps(csi + 0.05 * complex_noise(rng, csi.shape), period=10) == len(delays)


@pytest.mark.parametrize("freedom", [1, 2, 3])
def test_a_curved_sheet_has_the_dimension_of_its_parameters(freedom, rng):
    parameters = rng.normal(size=(6000, freedom))
    assert (
        intrinsic_dimension(np.sin(parameters @ rng.normal(size=(freedom, 10)) + rng.random(10))) == freedom
    )
    assert intrinsic_dimension(rng.normal(size=(6000, freedom + 3))) == freedom + 3


def test_resampling_keeps_a_slow_wave_across_gaps_and_removes_a_fast_one(rng):
    def slow(rows):
        return np.sin(0.1 * rows)[:, None]

    rows, centres = np.arange(1000), np.arange(40.3, 950, 9.7)
    np.testing.assert_allclose(
        fill_gaps(slow(rows), rng.random(1000) > 0.1)[5:-5], slow(rows)[5:-5], atol=2e-3
    )
    np.testing.assert_allclose(
        lowpass_rows(slow(rows) + slow(9 * rows), centres, 9.7), slow(centres), atol=0.02
    )
