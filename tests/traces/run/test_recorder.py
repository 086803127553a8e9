import json
import multiprocessing
import shutil
import threading
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st

from plsbench.base import InputError
from plsbench.traces.run import (
    Annotations,
    Captured,
    IqSettings,
    LineWriter,
    Manifest,
    Recorder,
    merge_runs,
    read_lines,
    read_run,
    write_manifest,
)
from plsbench.traces.run import recorder as recorder_module
from plsbench.traces.run.tables import TableWriter, read_table

IQ = IqSettings(2e6, 1.6e6, "simulated")


def new_run(folder, run="one"):
    folder.mkdir(exist_ok=True)
    write_manifest(folder, Manifest(run, ("alice", "bob"), {}))
    return folder


def rows(first, count):
    probes = np.arange(first, first + count)
    return {"probe": probes, "sender": "bob", "is_even": probes % 2 == 0, "level": probes.astype("f4") / 2}


def stream(ticks, samples):
    """Each sample spells out its own tick."""
    spelt = np.asarray(ticks)[:, None] + np.arange(samples)
    return ((spelt % 2**15 + 1j * (spelt // 2**15)) / 2**15).astype(np.complex64)


def captured(ticks, samples=100):
    ticks = np.asarray(ticks)
    return Captured(
        ticks, stream(ticks, samples), 2.4e9, (Annotations("bob", ticks // 1000, ticks + 10, 80),)
    )


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=8))
def test_pandas_sees_every_row_once_after_each_flush(tmp_path_factory, counts):
    folder = tmp_path_factory.mktemp("table")
    table, total = TableWriter(folder), 0
    for count in counts:
        table.add(rows(total, count))
        table.flush()
        total += count
        assert pd.read_parquet(folder)["probe"].tolist() == list(range(total))
    table.flush(is_last=True)
    assert all(path.is_file() for path in folder.iterdir())
    pd.testing.assert_frame_equal(read_table(folder).to_pandas(), pd.DataFrame(rows(0, total)))


def test_pieces_left_beside_their_part_are_not_read_twice(tmp_path):
    table = TableWriter(tmp_path / "table")
    table.add(rows(0, 5))
    table.flush()
    shutil.copytree(tmp_path / "table/000001", tmp_path / "pieces")
    table.flush(is_last=True)
    shutil.move(tmp_path / "pieces", tmp_path / "table/000001")
    assert len(read_table(tmp_path / "table")) == 5


def test_a_line_cut_short_is_passed_over_and_then_removed(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_bytes(b'{"n":1}\n{"n":')
    assert list(read_lines(path)) == [{"n": 1}]
    LineWriter(path).add([{"n": 2}])
    assert list(read_lines(path)) == [{"n": 1}, {"n": 2}]


def test_recordings_are_valid_sigmf_with_an_annotation_a_probe(tmp_path):
    recorder = Recorder(new_run(tmp_path), "alice", IQ)
    recorder.add_iq(captured([-1000, 0, 100]))
    recorder.add_iq(captured([200, 5000]))
    recorder.close()
    (meta,) = read_run(tmp_path).recordings("alice")
    recording = sigmf.fromfile(meta)
    recording.validate()
    assert [capture["plsbench:tick"] for capture in recording.get_captures()] == [-1000, 0, 5000]
    last = recording.get_annotations()[-1]
    assert (last["core:label"], last["core:freq_upper_edge"]) == ("bob 5", 2.4e9 + 0.8e6)
    samples = recording.read_samples(last["core:sample_start"], last["core:sample_count"])
    np.testing.assert_array_equal(samples, stream([5010], 80)[0])
    assert sigmf.fromfile(tmp_path / "iq/run.sigmf-collection").get_stream_names() == ["alice-0001"]


def test_windows_are_read_back_by_tick_with_zeros_in_the_gaps(tmp_path):
    recorder = Recorder(new_run(tmp_path), "alice", IQ)
    recorder.add_iq(captured([0, 100, 300]))
    recorder.close()
    expected = stream([50], 400)
    expected[0, 150:250] = expected[0, 350:] = 0
    np.testing.assert_array_equal(read_run(tmp_path).iq("alice").windows(np.array([50]), 400), expected)


@pytest.mark.parametrize("rotates", [False, True])
def test_the_budget_holds_and_every_sample_is_accounted_for(rotates, tmp_path):
    recorder = Recorder(new_run(tmp_path), "alice", IqSettings(2e6, 1e6, "", 0, 1e6, rotates))
    for tick in range(0, 10**6, 10**4):
        recorder.add_iq(captured([tick], 10**4))
    recorder.close()
    kept = sum(path.stat().st_size for path in tmp_path.glob("iq/*.sigmf-data")) // 4
    losses, run = recorder.losses, read_run(tmp_path)
    assert 0.8e6 < sum(path.stat().st_size for path in tmp_path.glob("iq/*")) <= 1e6
    assert kept + (losses.rotated_samples if rotates else losses.samples) == 10**6
    ticks = np.array([10**6 - kept if rotates else 0])
    np.testing.assert_array_equal(run.iq("alice").windows(ticks, kept), stream(ticks, kept))


def test_a_stalled_disk_costs_counted_rows_and_no_waiting(tmp_path, monkeypatch):
    may_write = threading.Event()
    monkeypatch.setattr(recorder_module, "_BACKLOG_BYTES", 10**5)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: may_write.wait() and SimpleNamespace(free=2**40))
    recorder = Recorder(new_run(tmp_path), "alice")
    for first in range(0, 10**5, 1000):
        recorder.add_rows("probes", rows(first, 1000))
    may_write.set()
    recorder.close()
    assert 0 < len(read_run(tmp_path).probes("alice")) == 10**5 - recorder.losses.rows < 10**4
    assert recorder.losses.cause == "the disk is too slow"


def write_until_killed(folder, written):
    recorder = Recorder(folder, "alice", IQ)
    for frame in range(10**6):
        recorder.add_rows("probes", rows(100 * frame, 100))
        recorder.add_iq(captured([1000 * frame]))
        written.value = frame + 1
        time.sleep(0.005)


@pytest.mark.parametrize("seed", range(3))
def test_a_kill_leaves_whole_files_with_nothing_missing_in_between(seed, tmp_path):
    context = multiprocessing.get_context("fork")
    written = context.Value("q", lock=False)
    process = context.Process(target=write_until_killed, args=(new_run(tmp_path), written))
    process.start()
    while not any(tmp_path.glob("alice/probes/**/[0-9]*.parquet")):
        time.sleep(0.01)
    time.sleep(np.random.default_rng(seed).uniform(0, 1))
    process.kill()
    process.join()
    sigmf.fromfile(tmp_path / "iq/alice-0001").validate()
    run = read_run(tmp_path)
    probes = run.probes("alice")["probe"].to_pylist()
    assert probes == list(range(len(probes)))
    assert len(probes) >= 100 * (written.value - 200)  # a second's frames
    annotations = json.loads(run.recordings("alice")[0].read_text())["annotations"]
    assert len(annotations) >= written.value - 200


def test_the_parts_of_two_hosts_merge_and_those_of_two_runs_do_not(tmp_path):
    for node in ("alice", "bob"):
        recorder = Recorder(new_run(tmp_path / node), node, IQ)
        recorder.add_rows("probes", rows(0, 7))
        recorder.add_iq(captured([0]))
        recorder.close()
    with pytest.raises(InputError, match="give the folder from its host too"):
        read_run(tmp_path / "alice").probes("bob")
    with pytest.raises(InputError, match="different runs"):
        merge_runs(tmp_path / "alice", new_run(tmp_path / "other", "two"))
    (tmp_path / "alice/events.jsonl").touch()
    with pytest.raises(InputError, match="name it first"):
        merge_runs(tmp_path / "bob", tmp_path / "alice")
    with pytest.raises(InputError, match="only a part of a run"):
        read_run(tmp_path / "bob").stretches("alarm")
    assert merge_runs(tmp_path / "alice", tmp_path / "bob") == ["bob"]
    assert merge_runs(tmp_path / "alice", tmp_path / "bob") == []
    assert len(read_run(tmp_path / "alice").probes("bob")) == 7
    collection = sigmf.fromfile(tmp_path / "alice/iq/run.sigmf-collection")
    assert collection.get_stream_names() == ["alice-0001", "bob-0001"]


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "not a run's folder"), ('{"run_format": 2}', "upgrade it"), ("{", "damaged")],
)
def test_what_is_no_run_is_refused(text, message, tmp_path):
    if text:
        (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_run(tmp_path)
