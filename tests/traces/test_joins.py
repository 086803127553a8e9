"""One file a node. Each value is its probe's number, so a wrong pair shows."""

import numpy as np
import pandas as pd
import pytest

from plsbench.base import InputError
from plsbench.traces import TraceSettings, read_trace


@pytest.fixture
def join(tmp_path):
    def join(*logs, **settings):
        paths = [tmp_path / f"node{place}.csv" for place in range(len(logs))]
        for path, log in zip(paths, logs, strict=True):
            pd.DataFrame(log).to_csv(path, index=False)
        return read_trace(*paths, settings=TraceSettings(**settings))

    return join


def heard(rng, count=1000):
    return np.flatnonzero(rng.random(count) > 0.1)


def assert_paired(trace, hers, his):
    np.testing.assert_array_equal(trace.alice[trace.is_paired, 0], np.intersect1d(hers, his))
    np.testing.assert_array_equal(trace.bob[trace.is_paired], trace.alice[trace.is_paired])


@pytest.mark.parametrize(("first", "period"), [(0, 2**32), (0, 256), (65_000, 2**16)])
def test_by_a_counter_that_may_wrap(first, period, join, rng):
    hers, his = heard(rng), heard(rng)
    trace = join(*({"seq": (first + own) % period, "rssi": own} for own in (hers, his)))
    assert trace.origin.join == "probe"
    assert_paired(trace, hers, his)


def test_by_a_counter_that_wrapped_before_one_log_began(join):
    hers, his = np.arange(1500), np.arange(600, 1500)
    assert_paired(join(*({"seq": (65_000 + own) % 2**16, "rssi": own} for own in (hers, his))), hers, his)


def test_a_number_with_two_values_is_dropped_and_a_copy_is_not(join):
    trace = join(
        {"id": range(20), "rssi": range(20)},
        {"n": [*range(19, -1, -1), 3, 4], "rssi": [*range(19, -1, -1), 3, 99]},
        probe="1:id,2:n",
    )
    assert_paired(trace, range(20), np.delete(range(20), 4))
    assert {entry.why: entry.rows for entry in trace.origin.dropped} == {
        "share a sequence number and differ": 2,
        "repeat another row": 1,
        "have no row for bob": 1,
    }


@pytest.mark.parametrize("delay", [-0.3, 0, 0.2, 0.5])
def test_by_nearest_time_despite_jitter_and_a_late_reply(delay, join, rng):
    hers, his = heard(rng), heard(rng)
    logs = [
        {"time": 1.7e9 + 0.1 * (own + late + rng.uniform(-0.05, 0.05, len(own))), "rssi": own}
        for own, late in ((hers, 0), (his, delay))
    ]
    assert_paired(join(*logs), hers, his)


def test_by_row_says_if_the_lengths_differ(join):
    trace = join({"rssi": range(10)}, {"rssi": range(8)})
    assert_paired(trace, range(10), range(8))
    assert "differ in length" in trace.origin.notes[0]


def test_shifting_bob(join):
    assert_paired(join({"rssi": range(10)}, {"rssi": range(1, 11)}, shift_bob=-1), range(10), range(1, 11))


def test_all_of_a_faster_eve_is_kept(join):
    end, eve = {"time": np.arange(100.0), "rssi": np.arange(100)}, np.arange(-10, 410)
    trace = join(end, end, {"time": eve / 4, "rssi": eve})
    np.testing.assert_array_equal(trace.eves["eve1"].ravel(), np.arange(-2, 398))


def test_an_eves_file_gives_what_both_ends_measured_and_says_what_is_left(join):
    log = {"a_1": range(9), "a_2": range(9), "snr": range(9)}
    with pytest.raises(InputError, match="--bob 1:a_2 or --bob 2:a_2"):
        join(log, log, alice="a_1", bob="a_2")
    trace = join(log, log, alice="1:a_1", bob="1:a_2")
    assert trace.eves["eve1"].shape == (9, 2)
    assert "Left out snr" in trace.origin.notes[0]


@pytest.mark.parametrize(
    ("hers", "his", "settings", "message"),
    [
        ({"probe": range(9)}, {"probe": range(50, 59)}, {}, "none in common"),
        ({"time": range(9)}, {"time": range(3600, 3609)}, {}, r"starts \+3,600.000 s"),
        ({"time": [0] * 5 + [1] * 4}, {"time": range(9)}, {}, "does not tell the probes apart"),
        ({"id": range(9)}, {}, {"probe": "id"}, "no probe column"),
        ({}, {}, {"alice": "level"}, "--alice level: there is no such column"),
    ],
)
def test_files_that_cannot_be_joined(hers, his, settings, message, join):
    with pytest.raises(InputError, match=message):
        join(hers | {"rssi": range(9)}, his | {"rssi": range(9)}, **settings)
