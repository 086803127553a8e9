import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.base import InputError
from plsbench.nodes import ProbingSettings, Schedule
from plsbench.radio import RadioSettings


@given(st.floats(1, 4000), st.sampled_from([20e-6, 2e-4, 1e-3, 0.01, 0.25]), st.sampled_from([4e6, 20e6]))
def test_bursts_never_meet_and_replies_are_never_early(rate_hz, turnaround_s, sample_rate_hz):
    probing = ProbingSettings(rate_hz=round(rate_hz), turnaround_s=turnaround_s)
    schedule = Schedule(RadioSettings(sample_rate_hz=sample_rate_hz), probing)
    probes, replies = (schedule.ticks(sender, np.arange(2000)) for sender in ("alice", "bob"))
    assert (
        np.diff(np.sort(np.concatenate([probes, replies]))).min()
        >= schedule.burst_ticks + schedule.widest_margin - 1
    )
    assert schedule.widest_margin > 100
    assert np.all(replies - probes >= turnaround_s * sample_rate_hz - 1)


@given(st.floats(1, 20_000), st.floats(0.001, 30))
def test_frames_cover_the_run_once(rate_hz, duration_s):
    frames = Schedule(RadioSettings(), ProbingSettings(rate_hz=rate_hz)).frames(duration_s)
    assert [probe for frame in frames for probe in frame] == list(range(max(round(rate_hz * duration_s), 1)))


def test_too_high_a_rate_names_the_highest():
    with pytest.raises(InputError, match="lower it to 1358"):
        Schedule(RadioSettings(sample_rate_hz=1e6), ProbingSettings(rate_hz=2000))


@pytest.mark.parametrize(("block_s", "longest"), [(10, 400), (5, 200), (1, 100)])
def test_frames_lengthen_after_the_first_block_and_stay_well_within_one(block_s, longest):
    frames = list(Schedule(RadioSettings(), ProbingSettings(block_s=block_s), may_lengthen=True).frames(60))
    assert max(len(frame) for frame in frames if frame.start < 200 * block_s) == 100
    assert max(map(len, frames)) == longest
