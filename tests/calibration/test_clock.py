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
