"""Campaigns on simulated radios."""

import contextlib
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plsbench.base import InputError, RunError
from plsbench.console import main
from plsbench.experiments.campaign import runner
from plsbench.experiments.campaign.journal import CampaignJournal, read_attempts
from plsbench.experiments.campaign.plan import load_campaign
from plsbench.experiments.campaign.quality import judge
from plsbench.experiments.campaign.status import preview
from plsbench.experiments.experiment import NetworkSettings
from plsbench.experiments.exporting import export
from plsbench.traces import read_trace
from plsbench.traces.run import read_run

from processes import members

PLSBENCH = str(Path(sys.executable).with_name("plsbench"))
PAGE = (Path(__file__).parents[2] / "docs/capture.md").read_text()
SHORT = 'experiment = "sim-office"\nduration_s = 2\nsettings.eves = []\n'


class Operator:
    def __init__(self):
        self.lines, self.prompts = [], []

    def tell(self, line, *, is_bad=False):
        self.lines.append(line)

    def advance(self, stage, done_s, total_s):
        assert 0 <= done_s <= total_s + 1

    def ask(self, prompt):
        self.prompts.append(prompt)


@pytest.fixture
def plan(tmp_path):
    def plan(text, *overrides):
        (tmp_path / "night.toml").write_text(text)
        return load_campaign(tmp_path / "night.toml", overrides)

    return plan


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_documented_campaign_moves_each_node_once(plan):
    captures = plan(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1]).captures
    assert [capture.stop.name for capture in captures] == ["desk"] * 12 + ["door"] * 12
    last = captures[-1].experiment
    assert (last.radio.frequency_hz, last.probing.rate_hz, last.bob.position_m) == (2.45e9, 400, (7, 0))
    assert last.record.labels == {"room": "office", "position": "door", "door": "open", "repeat": 3}
    assert len(load_campaign("sim-survey").captures) == 8


def test_a_gain_in_the_grid_reaches_every_node(plan):
    text = 'experiment = "sim-office"\n[grid]\nrx_gain_db = [31]\ntx_backoff_db = [9]\n'
    text += r'labels.who = ["a \"b\""]'
    (capture,) = plan(text).captures
    assert [node.rx_gain_db for node in capture.shared.nodes.values()] == [31] * 3
    assert (capture.shared.bob.tx_backoff_db, capture.shared.record.labels) == (9, {"who": 'a "b"'})


def test_an_axis_outranks_every_fixed_setting_and_set_takes_any(plan):
    text = SHORT + "settings.rx_gain_db = 10\nsettings.bob.rx_gain_db = 20\ngrid.rx_gain_db = [30]\n"
    (capture,) = plan(text + "labels.day = 2027-01-04", "air.snr_db=11", "labels.room=007").captures
    assert capture.shared.bob.rx_gain_db == capture.values["rx_gain_db"] == 30
    assert (capture.shared.air.snr_db, capture.shared.record.labels) == (
        11,
        {"day": "2027-01-04", "room": "007"},
    )
    with pytest.raises(InputError, match="did you mean repeats"):
        plan(SHORT, "repeets=2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repeets = 2", "did you mean repeats"),
        ("grid.rate_hz = 200", "should be a list"),
        ("grid.rate_hz = [200, 1e6]", "probing.rate_hz = 1000000"),
        ("grid.air.dopler_hz = [1]", "did you mean air.doppler_hz"),
        ("recalibrate_s = 60\ngrid.rx_gain_db = [30, 40]", "a calibration sets the receive gains"),
        ('positions = [{name = "a", at.eve3 = [1, 1]}]', "no node eve3"),
        ("grid.bob.rx_gain_db = [1]\ngrid.rx_gain_db = [2]", "both set bob.rx_gain_db"),
        ('grid.bob.position_m = [[1, 1]]\npositions = [{name = "a", at.bob = [2, 2]}]', "both set bob.pos"),
        ('positions = [{name = "a"}, {name = "a"}]', "two positions have one name"),
        ("repeats = 1000000", "the limits are"),
        ("repeats = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_found_before_the_first_capture(text, message, plan):
    with pytest.raises(InputError, match=message):
        plan(SHORT + text)


def test_a_campaign_that_will_not_fit_does_not_start(plan, out):
    campaign = plan(SHORT + "repeats = 100000", "duration_s=1e6")
    with pytest.raises(InputError, match="MB are free"):
        runner.run_campaign(campaign, Operator(), out)
    assert not out.exists()


def test_bad_captures_are_flagged_with_their_cause(plan, out):
    faults = {
        "fine": ("", None),
        "clipping": ("bob.rx_gain_db = 70", "Bob's receiver clips"),
        "loss": ("air.probe_loss = 0.2", r"Alice lost \d\d% of the probes"),
        "antennas": ("bob.antenna_spacing_m = 0.05", "the two directions differ"),
        "silence": ("air.probe_loss = 1", "Bob hears nothing"),
    }
    for name, (setting, problem) in faults.items():
        operator = Operator()
        summary = runner.run_campaign(
            plan(SHORT + f"settings.{setting}" * bool(setting)), operator, out / name, seed=1
        )
        assert (summary["flagged"], summary["left"]) == (bool(problem), 0)
        assert re.search(problem or "good", operator.lines[-1])
    assert preview(plan(SHORT + f"settings.{setting}"), out / name, redo_flagged=True)["left"] == 1


def test_on_one_host_of_several_it_judges_by_what_is_there(plan, out):
    runner.run_campaign(campaign := plan(SHORT + "settings.bob.antenna_spacing_m = 0.05"), Operator(), out)
    shutil.rmtree(out / "run-00001/bob")
    spread = campaign.captures[0].shared.model_copy(
        update={"network": NetworkSettings(address="h:1", keys=out)}
    )
    status, (problem,) = judge(
        out / "run-00001", spread, json.loads((out / "run-00001/summary.json").read_text())
    )
    assert (status, problem[:6]) == ("flagged", "no key")


def test_a_long_capture_is_judged_early(plan, out, monkeypatch):
    monkeypatch.setattr(runner, "_EARLY_CHECK_S", 0.5)
    runner.run_campaign(
        plan(SHORT + "settings.air = {probe_loss = 0.25, paced = true}"), operator := Operator(), out
    )
    assert "so far, " in operator.lines[0]


def test_prompts_calibrations_and_resuming_with_more_repeats(plan, out, monkeypatch):
    text = SHORT + 'recalibrate_s = 3600\nlabels.note = "=1+1"\npositions = [{name = "a", prompt = "Move"}]'
    runner.run_campaign(plan(text, "repeats=2"), operator := Operator(), out)
    assert operator.prompts == ["Move"]
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3600)
    assert runner.run_campaign(plan(text, "repeats=3"), Operator(), out)["good"] == 3

    index = pd.read_csv(out / "captures.csv")
    assert index.repeat.tolist() == [1, 2, 3]
    assert index.calibration.tolist() == [f"run-0000{n}.calibration.json" for n in (1, 1, 3)]
    assert set(index["labels.note"]) == {"'=1+1"}
    assert all(read_run(out / folder).manifest.calibration for folder in index.folder)
    first, second = (np.nan_to_num(read_trace(out / folder).alice[:, 0]) for folder in index.folder[:2])
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.5
    assert len(export(out, to="mat", out=out.with_name("exported"))["files"]) == 4


def test_a_prompt_that_nobody_can_answer_stops_it(plan, out, monkeypatch, capsys):
    plan(SHORT + 'positions = [{name = "a", prompt = "Open the [door]"}]')
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert main(["capture", str(out.with_name("night.toml")), "--out", str(out)]) == 2
    assert re.search(r"Open the \[door\].*--yes", capsys.readouterr().err, re.DOTALL)


def test_failures_are_retried_until_three_captures_fail_in_a_row(plan, out, monkeypatch):
    def fail(*_, **__):
        raise RunError("the radio went away")

    monkeypatch.setattr(runner, "run_experiment", fail)
    monkeypatch.setattr(runner, "_RETRY_PAUSE_S", 0)
    with pytest.raises(RunError, match="3 captures in a row"):
        runner.run_campaign(campaign := plan(SHORT + "repeats = 5\nretries = 1"), Operator(), out)
    assert [attempt.problems for attempt in read_attempts(out)] == [["the radio went away"]] * 6
    assert preview(campaign, out)["left"] == 5


@contextlib.contextmanager
def capturing(out):
    line = [PLSBENCH, "capture", out.with_name("night.toml"), "--out", out, "--json"]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_a_node_that_dies_is_restarted_and_ctrl_c_stops_the_campaign(plan, out):
    plan(SHORT + "repeats = 3\nsettings.air.paced = true")
    with capturing(out) as process:
        wait_for(out / "run-00001/bob/probes/000001", process)
        os.kill(members(process.pid)["plsbench-bob"], signal.SIGKILL)
        with pytest.raises(InputError, match="already running"):
            CampaignJournal(out, 0)
        wait_for(out / "run-00002/bob/probes/000001", process)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130
    first, second = read_attempts(out)
    assert (first.is_complete, first.restarts, second.status) == (True, 1, "cut short")


def test_it_resumes_after_kill_9_at_random_moments(plan, out, rng):
    campaign = plan(
        SHORT.replace("= 2", "= 1.5")
        + 'repeats = 4\nsettings.air.paced = true\nsettings.record.iq = "probes"'
    )
    for delay_s in rng.permutation([0.02, 0.9, 2.2]) + rng.uniform(0, 0.3, 3):
        begun = len(read_attempts(out))
        with capturing(out) as process:
            wait_for(out / f"run-{begun + 1:05}", process)
            time.sleep(delay_s)
    assert runner.run_campaign(campaign, Operator(), out)["left"] == 0

    attempts = read_attempts(out)
    assert [attempt.values["repeat"] for attempt in attempts if attempt.is_complete] == [1, 2, 3, 4]
    assert any(attempt.status == "cut short" for attempt in attempts)
    for attempt in attempts:
        if list((out / attempt.folder).glob("bob/probes/**/[0-9]*.parquet")):
            probes = read_run(out / attempt.folder).probes("bob")["probe"].to_pylist()
            assert probes == list(range(300 if attempt.is_complete else len(probes)))


FULL_DISK = """
mount -t tmpfs -o size=24m tmpfs disk || exit 77
"$0" capture night.toml --out disk/out 2>first.txt & capture=$!
until [ -e disk/out/run-00002/bob/probes/000001/001.parquet ]; do kill -0 $capture || exit 1; sleep 0.01; done
cat /dev/zero >disk/filler
wait $capture; echo $? >status.txt
rm disk/filler
"$0" capture night.toml --out disk/out --json >second.json && cp -r disk/out out
"""


@pytest.mark.hosts
def test_it_resumes_after_a_full_disk(plan, out, tmp_path):
    if os.geteuid() or not shutil.which("unshare"):
        pytest.skip("a mount namespace takes root and unshare")
    plan(SHORT + "repeats = 2\nsettings.air.paced = true")
    (tmp_path / "disk").mkdir()
    subprocess.run(
        ["unshare", "--mount", "sh", "-c", FULL_DISK, PLSBENCH], cwd=tmp_path, check=True, timeout=300
    )
    assert (tmp_path / "status.txt").read_text().strip() == "1"
    assert "is full" in (tmp_path / "first.txt").read_text().splitlines()[-1]
    assert json.loads((tmp_path / "second.json").read_text())["left"] == 0
    assert [attempt.is_complete for attempt in read_attempts(out)] == [True, False, True]
    assert len(read_run(out / "run-00002").probes("bob")) > 0
