"""A run's folder, distilled and exported again. The radios are simulated."""

import csv
import json
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import io

from plsbench.base import InputError
from plsbench.experiments.distill import distill_trace
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.exporting import export
from plsbench.experiments.run import run_experiment
from plsbench.experiments.sources import load_trace
from plsbench.keys import KeySettings
from plsbench.traces import TraceSettings, read_trace
from plsbench.traces.run import read_run
from plsbench.traces.writing import write_csv

CHANNELS = {
    "office": ["sim-office", "record.iq=probes"],
    "two taps": ["sim-office", "air.taps=2", "air.snr_db=40"],
    "slow reply": ["sim-pluto"],
    "still, hopping": ["sim-static", "probing.hop_hz=[2.42e9, 2.46e9]", "probing.dwell_s=1", "duration_s=6"],
}


def run_of(channel, out):
    name, *overrides = CHANNELS[channel]
    return run_experiment(
        load_experiment(name, ["duration_s=12", "keys.eve_correlation=0", *overrides]), out, seed=1
    )


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    run_of("office", folder := tmp_path_factory.mktemp("office") / "run")
    return folder


def test_eves_likeness_is_about_that_of_the_live_run(office, tmp_path):
    live, again = (
        json.loads((office / "summary.json").read_text()),
        distill_trace(office, out=tmp_path / "key"),
    )
    assert again["eves"].keys() == live["eves"].keys() != set()
    for name, likeness in again["eves"].items():
        assert likeness["correlation"] == pytest.approx(live["eves"][name]["correlation"], abs=0.15)
        assert likeness["bit_disagreement"] > 2 * again["bob"]["bit_disagreement"]


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_run_gives_about_its_live_key_and_never_more_than_the_channel_holds(channel, office, tmp_path):
    folder = office if channel == "office" else tmp_path / "run"
    live = (
        json.loads((office / "summary.json").read_text()) if channel == "office" else run_of(channel, folder)
    )
    held_bits = live["capacity_bits_per_second"] * live["air_seconds"]
    again = distill_trace(folder, out=tmp_path / "again")
    assert again["keys_match"]
    assert again["secret_bits"] == pytest.approx(live["secret_bits"] + live["ledger"]["spent"], rel=0.12)
    assert again["secret_bits"] <= 0.6 * held_bits
    export(folder, out=tmp_path / "powers.csv")
    table = distill_trace(
        tmp_path / "powers.csv", keys=KeySettings(eve_correlation=0), out=tmp_path / "table"
    )
    assert table["secret_bits"] <= 0.6 * held_bits


def test_settings_that_are_given_replace_the_runs_own(office, tmp_path):
    own, stricter, rssi = (
        distill_trace(office, out=tmp_path / str(place), **options)
        for place, options in enumerate(
            [{}, {"keys": KeySettings(eve_correlation=0.8)}, {"reading": TraceSettings(feature="rssi")}]
        )
    )
    assert own["threat_model"]["eve_correlation"] == 0
    assert own["secret_bits"] > 1.1 * stricter["secret_bits"] > 0
    assert own["secret_bits"] > 5 * rssi["secret_bits"]
    with pytest.raises(InputError, match="--shift-bob is for other files"):
        distill_trace(office, reading=TraceSettings(shift_bob=1), out=tmp_path / "shifted")


def test_without_eves_part_there_is_no_key(office, tmp_path):
    shutil.copytree(office, tmp_path / "run", ignore=shutil.ignore_patterns("eve1"))
    summary = distill_trace(tmp_path / "run", out=tmp_path / "out")
    assert summary["secret_bits"] == 0
    assert "recorded Eve" in summary["reason"]


def test_probes_that_an_alarm_struck_out_give_no_key(office, tmp_path):
    whole = distill_trace(office, out=tmp_path / "whole")["secret_bits"]
    shutil.copytree(office, tmp_path / "run")
    with (tmp_path / "run/events.jsonl").open("a") as events:
        print(json.dumps({"event": "alarm", "start_s": 6, "struck_from_s": 5, "end_s": None}), file=events)
    assert 0 < distill_trace(tmp_path / "run", out=tmp_path / "out")["secret_bits"] < 5 / 12 * whole


@pytest.mark.parametrize("ending", ["csv", "mat"])
def test_an_export_reads_back_as_the_same_trace(ending, office, tmp_path):
    export(office, out=(path := tmp_path / f"run.{ending}"))
    ours, theirs = read_trace(office), read_trace(path)
    for pair in zip(ours.columns().values(), theirs.columns().values(), strict=True):
        np.testing.assert_array_equal(*np.float32(pair))
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="nothing is overwritten"):
        export(office, out=path)


def test_its_recordings_alone_give_the_same_trace(office):
    run = read_run(office)
    logged, found = run.two_way(), load_trace(*(run.recordings(node)[0] for node in ("alice", "bob", "eve1")))
    rows = np.flatnonzero(found.is_paired)
    same = np.searchsorted(logged.probe, found.probe[rows])
    assert len(rows) == pytest.approx(logged.is_paired.sum(), rel=0.01)
    assert found.seconds == pytest.approx(logged.seconds, abs=0.05)
    assert np.nanmedian(np.abs(found.bob[rows] / logged.bob[same] - 1)) < 0.15


def test_each_nodes_table_is_exported_and_no_key(office, tmp_path):
    logged = read_run(office).probes("eve1").to_pandas()
    export(office, out=tmp_path / "csv")
    table = pd.read_csv(tmp_path / "csv/eve1-probes.csv")
    pd.testing.assert_frame_equal(table, logged, check_dtype=False, rtol=1e-6, atol=0)
    assert "finished" in set(pd.read_csv(tmp_path / "csv/events.csv").event)
    assert not list((tmp_path / "csv").glob("*.key"))

    export(office, to="mat", out=tmp_path / "mat")
    probes = io.loadmat(tmp_path / "mat/trace.mat", simplify_cells=True)["testbed"]["eve1"]["probes"]
    np.testing.assert_array_equal(probes["csi"][:, 11], logged.csi_re_11 + 1j * logged.csi_im_11)
    assert np.char.strip(probes["sender"]).tolist() == logged.sender.tolist()


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    risky = [
        "=1+1",
        "+1",
        "-1",
        "@SUM(A1)",
        "\t=1",
        " =1",
        "007",
        "1-2",
        "1e5",
        "TRUE",
        "Mar 3",
        "SEPT2",
        "\uff1d1",
    ]
    safe = ["desk", 'a "b", c', "Büro", "market", "2027-01-04T01:02:03+00:00"]
    cells = [*risky, *safe, "a;=1"]
    with (tmp_path / "labels.csv").open("wb") as file:
        write_csv(file, pa.table({"=name": cells, "level": [-1.5] * len(cells)}))
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        texts, levels = zip(*csv.reader(file), strict=True)
    guarded = [f"'{text}".replace("\t", "\t'") for text in risky]
    assert list(texts) == ["'=name", *guarded, *safe, "a;'=1"]
    assert set(levels[1:]) == {"-1.5"}
