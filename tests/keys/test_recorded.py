"""What recorded traces do that simulated channels do not."""

import numpy as np
import pytest

from plsbench.keys import KeySettings, Measurements, distill
from plsbench.keys.reduction import find_offsets

from sources import autoregressive, gaussian_capacity, noisy

ROWS = 12_000
NO_EVE = KeySettings(eve_correlation=0)


def stirred(rng, is_moving):
    return np.cumsum(rng.normal(size=ROWS) * (0.2 + is_moving))


@pytest.mark.parametrize("lag", [0, 7, -150])
def test_an_eve_who_shares_only_the_movement_is_lined_up(lag, rng):
    is_moving = rng.random(ROWS) < 0.1
    channel, eve = stirred(rng, is_moving), stirred(rng, np.roll(is_moving, lag))
    measurements = Measurements.of(noisy(rng, channel, 20), noisy(rng, channel, 20), eve)
    assert find_offsets([measurements]).eve_shift_rows == lag


def test_unrelated_spikes_do_not_move_eve(rng):
    for _ in range(10):
        channel, eve = (stirred(rng, 30 * (rng.random(ROWS) < 0.001)) for _ in range(2))
        assert find_offsets([Measurements.of(channel, noisy(rng, channel, 20), eve)]).eve_shift_rows == 0


def test_a_lost_probe_does_not_disable_the_nonlinear_predictor(rng):
    """This radio seldom reports every other level, which only that predictor learns."""
    channel = 5 * autoregressive(rng, ROWS, 0.5)
    edges = np.arange(-30, 30) + 0.5 + 0.4 * (-1) ** np.arange(60)
    for shift in range(2):
        alice, bob = (np.searchsorted(edges + shift, noisy(rng, channel, 0)) * 1.0 for _ in range(2))
        alice[rng.random(ROWS) < 0.01] = np.nan
        assert distill(alice, bob, settings=NO_EVE).predictor in ("network", "switching")


def test_a_gain_that_scales_each_row_is_paid_for_once(rng):
    shapes = rng.normal(size=(5, 40)) / 5**0.5
    channel = rng.normal(size=(4000, 5)) @ shapes
    pair = [noisy(rng, channel, 10) for _ in range(2)]
    steady = distill(*pair, settings=NO_EVE).secret_bits
    # In decibels, and within the span of the channel, so that it costs one of the five components.
    jumpy = distill(
        *(end + 0.4 * rng.normal(size=(4000, 1)) * shapes.sum(axis=0) for end in pair), settings=NO_EVE
    )
    assert 0.65 * steady < jumpy.secret_bits < steady < 4000 * 5 * gaussian_capacity(10 + 10 * np.log10(8))
