"""Whole sweeps on real Dask schedulers, all on loopback."""

import base64
import contextlib
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import Client

from plsbench.base import InputError, RunError
from plsbench.console import main
from plsbench.experiments.distill import distill_trace, load_key_settings
from plsbench.experiments.sweep import cluster as clusters
from plsbench.experiments.sweep.executor import do_job
from plsbench.experiments.sweep.job import Job
from plsbench.experiments.sweep.journal import SweepJournal, read_results
from plsbench.experiments.sweep.plan import load_sweep
from plsbench.experiments.sweep.runner import run_sweep

OUT = Path("out")
# Quantizers that misbehave in an executor, and are harmless to import.
PLUGINS = """
import os, signal, time
from pathlib import Path
from plsbench.keys.quantizers import Uniform

def crash(*arguments):
    os.kill(os.getpid(), signal.SIGKILL)

def fail(*arguments):
    return 1 / 0

def wait(*arguments, **named):
    Path(f"waiting-{os.getpid()}").touch()
    while not Path("go").exists():
        time.sleep(0.05)
    return Uniform()(*arguments, **named)
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    Path("sweep_plugins.py").write_text(PLUGINS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


@pytest.fixture
def cluster(plugins, tmp_path, monkeypatch):
    """A scheduler and two workers, as a user would start them. Each worker is its nanny's daemonic child."""
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    dask = [sys.executable, "-m", "dask"]
    loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    shared = [*loopback, "--scheduler-file", "scheduler.json"]
    worker = [
        *dask,
        "worker",
        *shared,
        "--nthreads",
        "1",
    ]
    commands = [[*dask, "scheduler", *shared, "--port", "0"], worker, worker]
    processes = [subprocess.Popen(command, start_new_session=True) for command in commands]
    try:
        with Client(scheduler_file="scheduler.json", timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, *processes
    finally:
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def waiting(count):
    """The executors that are in the middle of a point, once there are that many."""
    wait_for(lambda: len(list(Path().glob("waiting-*"))) >= count)
    return [psutil.Process(int(path.name.partition("-")[2])) for path in Path().glob("waiting-*")]


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_sweep_of_traces_agrees_with_distill_and_resumes(write_trace, capsys):
    def sweep(correlations):
        grid = f"keys.eve_correlation={correlations}"
        status = main(
            ["sweep", "distill", "*.csv", "--grid", grid, "--workers", "1", "--out", "out", "--json"]
        )
        return status, json.loads(capsys.readouterr().out)

    write_trace("a.csv"), Path("b.csv").write_text("left,right\n1,2\n"), write_trace("c.csv", snr_db=30)
    status, summary = sweep("0,0.6")
    assert (status, summary["done"], summary["failed"]) == (1, 4, 2)
    table = pd.read_csv(OUT / "points.csv").set_index(["trace", "keys.eve_correlation"])
    assert "alice" in table.loc["b.csv", 0]["error"]
    for trace, correlation in [("a.csv", 0), ("c.csv", 0.6)]:
        alone = distill_trace(Path(trace), keys=load_key_settings([f"keys.eve_correlation={correlation}"]))
        assert table.loc[trace, correlation]["secret_bits"] == pytest.approx(alone["secret_bits"], rel=0.03)

    write_trace("b.csv")
    with (OUT / "sweep.jsonl").open("a") as journal:
        journal.write('{"sweep_format":1,"poi')  # as after a power cut
    status, summary = sweep("0,0.3,0.6")
    assert (status, summary["ran"], summary["done"]) == (0, 5, 9)
    assert sweep("0.3")[1]["ran"] == 0
    assert not list(OUT.rglob("*.key"))
    assert OUT.stat().st_mode & 0o077 == 0


def test_key_runs_and_roadside_runs_are_swept_and_no_key_reaches_a_table():
    sweep = load_sweep("sim-office", "sim-rsu", overrides=["seeds=2", "duration_s=5"])
    assert run_sweep(sweep, OUT, workers=1, keep=True)["done"] == 4
    table = pd.read_csv(OUT / "points.csv")
    published = b"".join(path.read_bytes() for path in OUT.iterdir() if path.is_file())
    for _, row in table.iterrows():
        own = json.loads((OUT / row["folder"] / "summary.json").read_text())
        assert own["seed"] == row["seed"]
        if row["experiment"] == "sim-rsu":
            assert row["passes"] == len(own["passes"]) > 0
            assert row["false_alarm_share"] == own["false_alarms"] / row["passes"]
            continue
        key = (OUT / row["folder"] / "alice.key").read_bytes()
        assert 8 * len(key) == row["secret_bits"] > 0
        for spelling in (key[:12], key[:12].hex().encode(), base64.b64encode(key[:12])):
            assert spelling not in published


def test_an_analysis_brings_its_own_interval_and_cautions(write_trace):
    sweep = load_sweep("analyze", write_trace("a.csv"), overrides=["analysis.order=1"])
    run_sweep(sweep, OUT, workers=1, keep=True)
    (row,) = pd.read_csv(OUT / "points.csv").to_dict("records")
    own = json.loads((OUT / row["folder"] / "summary.json").read_text())
    assert own["settings"]["analysis"]["order"] == 1
    interval = [row[f"min_entropy_per_probe_interval.{end}"] for end in ("low", "high")]
    assert interval == pytest.approx(own["min_entropy_per_probe_interval"])
    assert "No Eve was recorded" in row["cautions"]
    assert "No Eve was recorded" in (OUT / "report.html").read_text()


@pytest.mark.usefixtures("plugins")
def test_a_point_that_crashes_or_hangs_loses_no_other(write_trace):
    grid = ["keys.quantizer=sweep_plugins:crash,sweep_plugins:fail,uniform"]
    summary = run_sweep(load_sweep("distill", write_trace("a.csv"), grid=grid), OUT, workers=1)
    assert summary["done"] == 1
    assert "its process ended: Killed" in summary["failures"][0]
    assert "ZeroDivisionError" in summary["failures"][1]
    assert "ZeroDivisionError" in (OUT / "report.html").read_text()
    hanging = load_sweep("distill", "a.csv", overrides=["keys.quantizer=sweep_plugins:wait", "timeout_s=1"])
    assert "it took over 1 s" in run_sweep(hanging, OUT)["failures"][0]


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_listens_on_loopback_and_leaves_nothing_when_it_is_stopped(number, write_trace):
    command = [Path(sys.executable).with_name("plsbench"), "sweep", "distill", write_trace("a.csv")]
    command += ["--grid", "keys.quantizer=uniform,sweep_plugins:wait", "--workers", "2", "--out", OUT]
    with subprocess.Popen(command) as process:
        try:
            (executor,) = waiting(1)
            scratch = Path(executor.environ()["TMPDIR"])
            wait_for(lambda: read_results(OUT))
            ends = [
                end.ip
                for c in psutil.Process(process.pid).net_connections()
                for end in (c.laddr, c.raddr)
                if end
            ]
            assert set(ends) == {"127.0.0.1"}
            with pytest.raises(InputError, match="already running"):
                SweepJournal(OUT)
        finally:
            process.send_signal(number)
    wait_for(lambda: is_gone(executor) and not scratch.exists())
    if number == signal.SIGINT:
        assert process.returncode == 130
        assert list(pd.read_csv(OUT / "points.csv")["status"]) == ["done", "left"]
    assert len(read_results(OUT)) == 1


def test_the_local_cluster_takes_no_work_from_a_client_without_its_certificate():
    stranger = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    stranger.check_hostname, stranger.verify_mode = False, ssl.CERT_NONE
    with clusters.local_cluster(1) as client:
        line = socket.create_connection(("127.0.0.1", client.cluster.scheduler.port), timeout=30)
        with pytest.raises(ssl.SSLError, match="certificate required"), stranger.wrap_socket(line) as secured:
            secured.recv(1)


def test_a_worker_that_is_killed_midway_loses_no_point(cluster):
    address, _, victim, _ = cluster
    overrides = ["seeds=4", "duration_s=4", "keys.quantizer=sweep_plugins:wait"]
    with ThreadPoolExecutor() as pool:
        try:
            sweeping = pool.submit(
                run_sweep, load_sweep("sim-office", overrides=overrides), OUT, scheduler=address
            )
            waiting(2)
            family = psutil.Process(victim.pid).children(recursive=True)
            assert "plsbench-alice" in [process.name() for process in family]
            os.killpg(victim.pid, signal.SIGKILL)
            wait_for(lambda: all(map(is_gone, family)))
        finally:
            Path("go").touch()
        summary = sweeping.result()
    assert (summary["done"], summary["failed"]) == (4, 0)
    table = pd.read_csv(OUT / "points.csv")
    assert list(table["seed"]) == [1, 2, 3, 4]
    assert (table["secret_bits"] > 0).all()
    assert len((OUT / "sweep.jsonl").read_text().splitlines()) == 4


def test_what_was_done_outlasts_the_scheduler(cluster, write_trace, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_S", 3)
    _, scheduler, *_ = cluster
    sweep = load_sweep("distill", write_trace("a.csv"), grid=["keys.quantizer=uniform,sweep_plugins:wait"])
    with ThreadPoolExecutor() as pool:
        sweeping = pool.submit(run_sweep, sweep, OUT, scheduler="scheduler.json")
        try:
            waiting(1), wait_for(lambda: read_results(OUT))
        finally:
            scheduler.kill()
        with pytest.raises(RunError, match="the scheduler has gone"):
            sweeping.result()
    assert list(pd.read_csv(OUT / "points.csv")["status"]) == ["done", "left"]


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_scheduler_that_is_not_there_is_named(is_listening, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_S", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if is_listening:
            deaf.listen()
        with pytest.raises(InputError, match=r"no Dask scheduler answers at 127\.0\.0\.1"):
            run_sweep(load_sweep("sim-snr"), OUT, scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")
    assert not OUT.exists()


def test_a_worker_with_another_version_does_nothing(tmp_path):
    assert "install 0.0.1 there" in do_job(Job("0.0.1", "run", {}), tmp_path).error
