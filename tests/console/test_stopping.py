"""However a run ends, its confirmed keys are kept and no process is left."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def members(group):
    """The living processes of a process group, by name."""
    rows = subprocess.run(["ps", "-A", "-o", "pgid=,pid=,stat=,comm="], capture_output=True, text=True).stdout
    fields = (row.split(maxsplit=3) for row in rows.splitlines())
    return {name: int(pid) for pgid, pid, state, name in fields if int(pgid) == group and state[0] != "Z"}


@pytest.fixture
def running(tmp_path):
    """An endless run that has confirmed its first key."""
    command = [Path(sys.executable).with_name("plsbench"), "run", "sim-office", "--duration", "1e6", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--out", tmp_path], start_new_session=True, **pipes) as process:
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
