import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from plsbench.base import InputError
from plsbench.console.roadside_report import print_roadside_summary
from plsbench.experiments.roadside import RoadsideExperiment, recorded_snapshots, run_roadside
from plsbench.experiments.stage import Request
from plsbench.experiments.toml_files import read_experiment
from plsbench.experiments.validation import validate
from plsbench.traces.run import read_run

PLSBENCH = Path(sys.executable).with_name("plsbench")


def experiment(*overrides, name="sim-rsu"):
    return validate(RoadsideExperiment, read_experiment(name, overrides), name)


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    settings = experiment(
        "duration_s=10", "spoofer.schedule_s=[[5, 10]]", 'roadside.rules=["always[0,66](x <= 14)"]'
    )
    return run_roadside(settings, tmp_path_factory.mktemp("roadside") / "run", seed=1)


def test_the_spoofed_pass_raises_alarms_and_the_honest_one_only_breaks_the_users_rule(summary):
    honest, spoofed = summary["passes"]
    assert not honest["attacked"]
    assert honest["peak_error_deg"] < 1.5
    assert [alarm["test"] for alarm in honest["alarms"]] == ["rule"]
    assert honest["alarms"][0]["reason"].startswith("always[0,66](-x >= -14) fails by")
    assert spoofed["spoofed"]
    assert 0.1 < spoofed["rate_loss"] < 0.4
    assert {"echo power", "replica", "innovation", "stuck bearing"} <= {
        alarm["test"] for alarm in spoofed["alarms"]
    }


def test_the_folder_holds_the_tracks_and_the_echoes_that_they_came_from(summary):
    run = read_run(summary["out"])
    tracks, echoes = run.table("rsu", "tracks").to_pandas(), run.table("rsu", "echoes").to_pandas()
    assert (len(tracks), len(echoes)) == (200, 200 * 100)
    slot = echoes[echoes.slot == 40]
    pulses = slot.filter(like="echo_re").to_numpy() + 1j * slot.filter(like="echo_im").to_numpy()
    doppler_hz = np.fft.fftfreq(4096, 1e-4)[np.abs(np.fft.fft2(pulses, (4096, 64))).max(axis=1).argmax()]
    assert -doppler_hz * 3e8 / 28e9 / 2 == pytest.approx(tracks.radial_m_s[40], abs=0.03)
    assert json.loads(Path(summary["out"], "summary.json").read_text())["passes"] == summary["passes"]


def test_a_recorded_run_plays_back_to_the_same_verdicts(summary):
    snapshots = list(recorded_snapshots(read_run(summary["out"])))
    assert sum(len(snapshot["slots"]) for snapshot in snapshots) == 200
    assert (snapshots[-1]["state"], snapshots[-1]["passes"]) == ("finished", summary["passes"])
    assert snapshots[-1]["source"] == "simulated"
    json.dumps(snapshots, allow_nan=False)


def test_the_summary_gives_the_reasons(summary, capsys):
    print_roadside_summary(summary)
    printed = " ".join(capsys.readouterr().out.split())
    assert "1 of 1 attacked passes" in printed
    assert summary["passes"][1]["alarms"][0]["reason"] in printed


def test_a_stage_switches_the_spoofer(tmp_path):
    shown = []

    class Stage:
        show = staticmethod(shown.append)

        def requests(self):
            return [Request(attack=True)] if shown[-1]["air_s"] == 0.5 else []

    run_roadside(experiment("duration_s=2"), tmp_path / "run", Stage(), seed=1)
    is_on = [slot["is_attacker_on"] for snapshot in shown for slot in snapshot["slots"]]
    assert (any(is_on[:10]), is_on[-1], shown[0]["state"]) == (False, True, "starting")


def test_the_doppler_radar_flags_only_slots_in_which_the_surface_reflects(tmp_path):
    settings = experiment(
        "roadside.device=simulated", "duration_s=20", "spoofer.schedule_s=[[15, 20]]", name="b210-rsu"
    )
    summary = run_roadside(settings, tmp_path / "run", seed=1)
    assert summary["alarms"][0]["time_s"] >= 15
    assert 0.8 * summary["spoofing_slots"] <= summary["alarm_slots"] <= summary["spoofing_slots"]


def test_echoes_stop_at_the_budget_and_the_tracks_go_on(tmp_path, capsys):
    summary = run_roadside(experiment("duration_s=3", "roadside.budget_gb=0.001"), tmp_path / "run", seed=1)
    run, files = read_run(summary["out"]), (tmp_path / "run/rsu/echoes").rglob("*.parquet")
    assert 0.9e6 < sum(path.stat().st_size for path in files) <= 1e6
    assert len(run.table("rsu", "tracks")) == 60
    assert len(run.table("rsu", "echoes")) == 100 * (60 - summary["slots_over_budget"])
    print_roadside_summary(summary)
    assert "roadside.budget_gb is used up" in " ".join(capsys.readouterr().out.split())


def test_ctrl_c_keeps_the_run(tmp_path):
    line = [PLSBENCH, "run", "sim-rsu", "--duration=1000", f"--out={tmp_path / 'run'}", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        while not (tmp_path / "run" / "rsu" / "verdicts.jsonl").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.communicate(timeout=60)[0])
    assert summary["interrupted"]
    assert len(read_run(summary["out"]).table("rsu", "tracks")) == summary["slots"] > 0


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            'roadside.rules=["x > 0", "always[0,5](q > 1)"]',
            "rules.1, the formula is malformed at line 1, column 13",
        ),
        ("roadside.antennas=4", "1 or 2, or at least 8"),
        ("roadside.device=pluto:serial=abc", "a real radio has 1 or 2 antennas"),
        ("roadside.sample_rate_hz=1e6", "the pulses would overlap"),
        ("spoofer.step_s=0.003", "whole number of spoofer.step_s"),
        ("spoofer.schedule_s=[[5, 2]]", "a start and a later end"),
        ("spoofer.model=absent.onnx", "cannot read the model absent.onnx"),
        ("roadside.detector=rsu-ppo", "should take track"),
        ("road.tracks=absent.csv", "absent.csv"),
    ],
)
def test_bad_input_is_refused_before_a_folder_is_made(override, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_roadside(experiment(override), tmp_path / "run")
    assert not (tmp_path / "run").exists()
