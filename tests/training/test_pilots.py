import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.air.uplink import UplinkModel
from plsbench.base import InputError
from plsbench.experiments.train import train_model
from plsbench.models.pilots import SHIPPED_DETECTORS, PaperDetector, pilot_features
from plsbench.traces.run import Manifest, Recorder, write_manifest
from plsbench.training.classifiers import CLASSIFIERS, ClassifierSettings, Detector
from plsbench.training.export import save_onnx
from plsbench.training.pilot_windows import Windows
from plsbench.training.pilots.captures import Capture, read_captures, split_captures
from plsbench.training.pilots.graphs import detector_graph


@pytest.fixture
def record(tmp_path, rng):
    def record_run(name, attack_s=(400.5, 800), snr_db=7.0):
        """1,200 windows of a second each."""
        folder, start_s, uplink = tmp_path / name, np.arange(1200.0), UplinkModel(snr_db=snr_db)
        folder.mkdir()
        write_manifest(folder, Manifest(name, ("alice", "bob"), {}))
        event = {"event": "attack", "start_s": attack_s[0], "end_s": attack_s[1], "kind": "spoof"}
        (folder / "events.jsonl").write_text(json.dumps(event) + "\n")
        is_attacked = (start_s >= attack_s[0]) & (start_s < (attack_s[1] or np.inf))
        features = pilot_features(uplink.receive(is_attacked, rng), uplink.pilots, 1.0)
        features[0] = np.nan
        recorder = Recorder(folder, "alice")
        for user, (mean, ratio) in zip(("bob", "user2"), features.transpose(1, 2, 0), strict=False):
            columns = {"start_s": start_s, "end_s": start_s + 1, "user": user, "mean": mean, "ratio": ratio}
            recorder.add_rows("uplink", columns)
        recorder.close()
        return folder

    return record_run


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_an_exported_detector_carries_its_scaling(kind, tmp_path, rng):
    detector = Detector.fit(kind, Windows.simulate(UplinkModel(), 100, rng), ClassifierSettings(), 0)
    save_onnx(detector_graph(detector), tmp_path / "detector.onnx", {})
    features = rng.uniform(-1, 400, (3000, 2))
    np.testing.assert_allclose(
        PaperDetector(tmp_path / "detector.onnx")(features), detector(features), atol=1e-3
    )


def test_the_default_recipe_gives_the_shipped_models(tmp_path, rng):
    summary = train_model("pilot-detectors", tmp_path)
    assert summary["network"]["accuracy"] == pytest.approx(summary["optimum_accuracy"], abs=0.01)
    features = rng.uniform(0, 200, (500, 2))
    for name in SHIPPED_DETECTORS:
        ours, shipped = PaperDetector(tmp_path / f"{name}.onnx"), PaperDetector(name)
        np.testing.assert_allclose(ours(features), shipped(features), atol=0.02)
        assert ours.about["settings"] == shipped.about["settings"]
        assert shipped.about["accuracy"] == pytest.approx(
            summary[name.removeprefix("pilot-")]["accuracy"], abs=1e-3
        )


def test_windows_are_labelled_by_eves_schedule_and_a_switch_is_left_out(record):
    middle, endless = read_captures([record("middle"), record("endless", (1000, None))])
    assert np.bincount(middle.windows.is_attacked).tolist() == [799, 399]
    assert np.bincount(endless.windows.is_attacked).tolist() == [999, 200]


def test_captured_runs_at_several_levels_train_to_the_optimum(record, tmp_path):
    runs = [record(f"at-{snr_db}", snr_db=snr_db) for snr_db in (5, 10, 20, 30)]
    summary = train_model("pilot-detectors", tmp_path / "out", data=runs, overrides=["test_share=0.5"])
    assert sorted(summary["training_runs"] + summary["test_runs"]) == sorted(run.name for run in runs)
    assert (summary["training_windows"], summary["test_windows"]) == (798, 798)
    assert summary["network"]["accuracy"] == pytest.approx(0.858, abs=0.03)
    assert str(tmp_path).encode() not in (tmp_path / "out/pilot-network.onnx").read_bytes()


@given(
    st.lists(st.sampled_from(["h", "a", "ha"]), min_size=1, max_size=8),
    st.floats(0.01, 0.99),
    st.integers(0, 9),
)
def test_both_sides_of_a_split_get_both_classes_whenever_they_can(contents, share, seed):
    labels = [np.repeat([letter == "a" for letter in content], 10) for content in contents]
    captures = [Capture(Path(str(n)), Windows(np.ones((len(row), 2)), row)) for n, row in enumerate(labels)]
    if min(map("".join(contents).count, "ha")) < 2:
        with pytest.raises(InputError, match="at least two"):
            split_captures(captures, share, np.random.default_rng(seed))
        return
    sides = [
        [int(run.folder.name) for run in side]
        for side in split_captures(captures, share, np.random.default_rng(seed))
    ]
    assert sorted(sides[0] + sides[1]) == list(range(len(contents)))
    assert all(set("".join(contents[n] for n in side)) == {"h", "a"} for side in sides)


def test_what_cannot_be_learnt_from_is_named(record, tmp_path):
    run, quiet = record("run"), record("quiet")
    shutil.copytree(run, tmp_path / "copy")
    shutil.rmtree(quiet / "alice")
    for data, message in [
        ([run], "at least two"),
        ([run, tmp_path / "copy"], "the same run"),
        ([run, quiet], "no windows of the uplink"),
        ([run / "run.json"], "not a run's folder"),
    ]:
        with pytest.raises(InputError, match=message):
            train_model("pilot-detectors", tmp_path / "out", data=data)
