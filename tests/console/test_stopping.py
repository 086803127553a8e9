"""However a run ends, its confirmed keys are kept and no process is left."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from processes import members

COMMAND = [Path(sys.executable).with_name("plsbench"), "run", "sim-office", "--json"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture
def running(tmp_path):
    """An endless run that has confirmed its first key."""
    with subprocess.Popen(
        [*COMMAND, "--duration", "1e6", "--out", tmp_path], start_new_session=True, **PIPES
    ) as process:
        assert "bits confirmed" in process.stderr.readline()
        yield process
        for pid in members(process.pid).values():
            os.kill(pid, signal.SIGKILL)


def finish(process, folder):
    out, error = process.communicate(timeout=120)
    summary = json.loads(out)
    assert not members(process.pid)
    assert "Traceback" not in error
    assert (folder / "alice.key").read_bytes() == (folder / "bob.key").read_bytes()
    assert 8 * (folder / "alice.key").stat().st_size == summary["secret_bits"] > 0
    return summary, error


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM)]
)
def test_an_interruption_ends_the_run_cleanly(send, number, running, tmp_path):
    assert len(members(running.pid)) == 5
    send(running.pid, number)
    summary, _ = finish(running, tmp_path)
    assert (running.returncode, summary["interrupted"]) == (0, True)


@pytest.mark.parametrize("name", ["air", "alice", "bob", "eve1"])
def test_the_death_of_any_process_ends_the_run(name, running, tmp_path):
    os.kill(members(running.pid)[f"plsbench-{name}"], signal.SIGKILL)
    _, error = finish(running, tmp_path)
    assert running.returncode == 1
    assert f"the {name} process was killed" in error


def test_the_nodes_do_not_outlive_a_killed_coordinator(running, tmp_path):
    running.kill()
    deadline = time.monotonic() + 60
    while members(running.pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not members(running.pid)
    shorter, longer = sorted(
        ((tmp_path / f"{owner}.key").read_bytes() for owner in ("alice", "bob")), key=len
    )
    assert shorter
    assert longer.startswith(shorter)


def test_with_restart_a_killed_node_comes_back(tmp_path):
    options = ["--duration", "9", "--set=air.paced=true", "--set=on_failure=restart", "--out", tmp_path]
    with subprocess.Popen([*COMMAND, *options], start_new_session=True, **PIPES) as process:
        assert "bits confirmed" in process.stderr.readline()
        os.kill(members(process.pid)["plsbench-alice"], signal.SIGKILL)
        summary, _ = finish(process, tmp_path)
    assert (process.returncode, summary["restarts"]) == (0, 1)
    assert summary["blocks"][-1]["start_s"] > summary["blocks"][0]["end_s"]
    lines = map(json.loads, (tmp_path / "transcript.jsonl").read_text().splitlines())
    assert sum(line.get("message", {}).get("type") == "Seal" for line in lines) == len(summary["blocks"])
