import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from plsbench.calibration import ClockTracker


@given(st.floats(-100e-6, 100e-6), st.floats(-20, 20))
def test_every_burst_stays_within_the_margin(rate, start):
    clock, rng = ClockTracker(20e6), np.random.default_rng(0)
    for frame in np.split(100_000 * np.arange(2004), np.arange(4, 2004, 100)):
        arrivals = start + frame * (1 + rate)
        assert np.abs(clock.own_ticks(frame) - arrivals).max() <= clock.margin(frame[-1])
        clock.update(
            frame, arrivals + rng.normal(size=len(frame)), -rate + 2e-7 * rng.normal(size=len(frame))
        )
    assert clock.margin(frame[-1]) < 32


@given(st.floats(0, 2 * np.pi))
def test_the_margin_follows_the_fastest_drift_through_long_frames(phase):
    clock, rate_hz, turn = ClockTracker(61.44e6), 61.44e6, 2 * np.pi / 60
    for frame in np.split(np.arange(14_000), [4, 20, 84, *range(184, 2084, 100), *range(2084, 14_000, 400)]):
        times_s = frame / 200
        ticks = np.rint(times_s * rate_hz).astype(int)
        arrivals = ticks + rate_hz * 4e-6 * (np.sin(turn * times_s + phase) - np.sin(phase)) / turn
        assert np.abs(clock.own_ticks(ticks) - arrivals).max() <= clock.margin(ticks[-1])
        clock.update(ticks, arrivals, -4e-6 * np.cos(turn * times_s + phase))
