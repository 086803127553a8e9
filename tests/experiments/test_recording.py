"""What a run leaves in its folder, and replaying it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sigmf

from plsbench.base import InputError
from plsbench.experiments.campaign.disk import expected_bytes
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.playback import recorded_snapshots
from plsbench.experiments.replay import load_replay
from plsbench.experiments.run import run_experiment
from plsbench.radio import receive_probes
from plsbench.traces.run import complex_values, read_run


def replay(summary, *overrides):
    experiment, recording = load_replay([Path(summary["out"])], overrides)
    out = Path(f"{summary['out']}-{len(overrides)}")
    return run_experiment(experiment, out, recording=recording)


def test_each_nodes_probes_open_in_pandas(run):
    summary = run("sim-office", "record.labels.room=B12", "probing.feature=product", seconds=4)
    out = Path(summary["out"])
    alice, bob, eve = (pd.read_parquet(out / node / "probes") for node in ("alice", "bob", "eve1"))
    assert alice["probe"].tolist() == bob["probe"].tolist() == list(range(800))
    assert eve.groupby("sender").size().to_dict() == {"alice": 800, "bob": 800}
    assert (alice["rssi_dbfs"].notna() & bob["rssi_dbfs"].notna()).sum() == summary["probes"]
    assert alice["rssi_dbfs"].corr(bob["rssi_dbfs"]) > 0.99
    assert alice["offset_hz"].median() == pytest.approx(-bob["offset_hz"].median(), abs=200)
    assert (alice["time_s"] - bob["time_s"]).to_numpy() == pytest.approx(0.2e-3)
    logged = read_run(out)
    assert logged.manifest.settings["record"]["labels"] == {"room": "B12"}
    sent, heard = complex_values(logged.table("alice", "sent"), "symbol"), logged.probes("bob")
    csi = complex_values(heard, "csi")
    assert np.nanmean(np.abs(complex_values(heard, "symbol") - csi * sent)) < 0.15 * np.nanmean(np.abs(csi))
    blocks = [event["secret_bits"] for event in logged.events() if event["event"] == "block"]
    assert sum(blocks) == summary["secret_bits"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in out.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("name", "overrides", "seconds"),
    [
        ("sim-office", ["record.iq=probes"], 13),
        (
            "sim-pluto",
            ["record.iq=probes", "probing.feature=product", "probing.hop_hz=[2.45e9]", "probing.dwell_s=2"],
            5,
        ),
        ("sim-pilot-attack", ["record.iq=probes"], 9),
        ("sim-office", ["record.iq=continuous", "radio.sample_rate_hz=2e6", "probing.turnaround_s=1e-3"], 3),
    ],
)
def test_a_replay_reproduces_the_measurements(name, overrides, seconds, run):
    first = run(name, *overrides, seconds=seconds)
    second = replay(first)
    recorded, replayed = read_run(first["out"]), read_run(second["out"])
    for node in recorded.manifest.nodes:
        pd.testing.assert_frame_equal(recorded.probes(node).to_pandas(), replayed.probes(node).to_pandas())
    assert all(first[field] == second[field] for field in ("ledger", "alarms", "attacks", "detectors"))
    assert "replay" in second["not_for_use"]
    size = sum(path.stat().st_size for path in Path(first["out"]).rglob("*"))
    assert (
        size
        <= expected_bytes(load_experiment(name, [*overrides, f"duration_s={seconds}"]))
        < 1.3 * size + 2**22
    )


def test_the_recordings_are_valid_and_each_annotation_holds_its_probe(run):
    out = Path(run("sim-office", "record.iq=probes", seconds=0.5)["out"])
    collection = sigmf.fromfile(out / "iq/run.sigmf-collection")
    assert collection.get_stream_names() == ["alice-0001", "bob-0001", "eve1-0001"]
    for name in collection.get_stream_names():
        sigmf.fromfile(out / "iq" / name).validate()
    recording = sigmf.fromfile(out / "iq/eve1-0001")
    marks = recording.get_annotations()
    windows = [recording.read_samples(m["core:sample_start"] - 8, m["core:sample_count"] + 16) for m in marks]
    found = receive_probes(np.array(windows), is_keyed=True)
    labels = [
        f"{('alice', 'bob')[sender]} {probe}"
        for sender, probe in zip(found.sender, found.sequence, strict=True)
    ]
    assert labels == [mark["core:label"] for mark in marks]
    assert len(labels) > 190


def test_new_features_and_attackers_can_be_tried_on_old_iq(run):
    first = run("sim-office", "record.iq=probes", seconds=9)
    assert 0 < replay(first, "probing.feature=rssi")["secret_bits"] < first["secret_bits"] / 2
    (alarm,) = replay(first, "attack.software=true", "attack.during_s=[[4, 5]]")["alarms"]
    assert 3.5 < alarm["start_s"] < 4.6
    for override in ("probing.rate_hz=100", "guard.detectors=[]", "probing.feature=product"):
        with pytest.raises(InputError, match="cannot change what was on the air"):
            load_replay([Path(first["out"])], [override])
    with pytest.raises(InputError, match="records no IQ"):
        load_replay([Path(first["out"])], ["record.iq=probes"])
    with pytest.raises(InputError, match="holds no IQ"):
        load_replay([Path(f"{first['out']}-1")])


def test_iq_around_an_alarm_shows_the_attack_again(run):
    first = run("sim-office", "record.iq=alarms", "attack.during_s=[[8, 9]]", seconds=16)
    marks = json.loads(read_run(first["out"]).recordings("alice")[0].read_text())["annotations"]
    times_s = [mark["plsbench:probe"] / 200 for mark in marks]
    assert 4 < min(times_s) <= 7
    assert 10.5 <= max(times_s) < 13
    again = replay(first)
    assert [alarm["start_s"] for alarm in again["alarms"] if alarm["kind"] == "attack"] == [8.04]
    assert again["probes"] > 0.8 * len(marks)

    # A node that searches for Alice is taken straight to the first sample, and at the end beyond all.
    radio = load_replay([Path(first["out"])])[1].open_radio("bob", 0)
    assert radio.now() / 20e6 == pytest.approx(min(times_s), abs=0.6)
    radio.listen(np.array([round(14 * 20e6)]), 1)
    assert radio.now() > 1e7 * 20e6


def test_playback_shows_a_block_when_its_probes_end(run):
    first = run("sim-office", seconds=4)
    shown = next(each for each in recorded_snapshots(Path(first["out"])) if each["blocks"])
    assert shown["air_s"] == pytest.approx(first["blocks"][0]["end_s"], abs=0.11)


def test_continuous_iq_keeps_the_newest_within_its_budget_and_replays(run):
    narrow = ("radio.sample_rate_hz=2e6", "probing.turnaround_s=1e-3", "eves=[]")
    first = run("sim-office", *narrow, "record.iq=continuous", "record.budget_gb=0.008", seconds=3)
    assert first["unwritten"]["bob"]["rotated_samples"] > 3.9e6
    assert sum(path.stat().st_size for path in Path(first["out"]).glob("iq/bob-*")) <= 8e6
    assert 100 < replay(first)["probes"] < 200


def test_a_full_budget_is_reported_and_the_keys_go_on(run):
    summary = run("sim-office", "record.iq=probes", "record.budget_gb=0.001", seconds=4)
    assert summary["secret_bits"] > 0
    assert summary["unwritten"]["alice"]["cause"] == "record.budget_gb is used up"
