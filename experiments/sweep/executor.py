"""The process that does one job after another for a worker. It has the main thread, so it may fork nodes."""

import os
import select
import shutil
import signal
import sys
import tempfile
import threading
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from ...base import InputError, PlsbenchError, RunError
from ..summary import Summary
from .figures import cautions_of, figures_of
from .job import Job, Result


def serve(worker: Connection, lifeline: int, scratch: Path, longest_idle_s: float) -> None:
    """It ends, with all its nodes, as soon as the worker's end of `lifeline` closes."""

    def end() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    def watch() -> None:
        select.select([lifeline], [], [])
        end()

    threading.Thread(target=watch, daemon=True).start()
    try:
        while worker.poll(longest_idle_s):
            job = msgspec.json.decode(worker.recv_bytes(), type=Job)
            worker.send_bytes(msgspec.json.encode(do_job(job, scratch)))
    finally:
        end()


def do_job(job: Job, scratch: Path) -> Result:
    folder = None
    try:
        if (version := metadata.version("plsbench")) != job.plsbench:
            raise RunError(f"a worker has plsbench {version}; install {job.plsbench} there")
        if Path(job.cwd).is_dir():
            os.chdir(job.cwd)
        if job.keep_in and not Path(job.keep_in).is_dir():
            raise InputError(f"a worker cannot see {job.keep_in}; share that folder, or leave out --keep")
        out = Path(tempfile.mkdtemp(prefix="point-", dir=job.keep_in or scratch))
        folder = out.name if job.keep_in else None
        try:
            summary = _run(job, out) if job.command == "run" else _read(job, out)
        finally:
            if not job.keep_in:
                shutil.rmtree(out)
        if summary.get("interrupted"):
            raise RunError("the run was told to stop early")
        return Result(figures_of(summary), summary.get("reason"), cautions_of(summary), folder=folder)
    except Exception as error:  # whatever it is, it is this point's alone
        return Result(
            error=str(error) if isinstance(error, PlsbenchError | OSError) else repr(error), folder=folder
        )


def _run(job: Job, out: Path) -> Summary:
    from ..experiment import Experiment
    from ..roadside import RoadsideExperiment, run_roadside
    from ..run import run_experiment
    from ..toml_files import ROADSIDE
    from ..validation import validate

    if ROADSIDE in job.settings:
        return run_roadside(validate(RoadsideExperiment, job.settings, "the worker"), out, seed=job.seed)
    return run_experiment(validate(Experiment, job.settings, "the worker"), out, seed=job.seed)


def _read(job: Job, out: Path) -> Summary:
    from ...analysis.settings import AnalysisSettings
    from ...keys import KeySettings
    from ...traces import TraceSettings
    from ..validation import validate

    keys = validate(KeySettings, job.settings.get("keys", {}), "the worker")
    reading, files = TraceSettings(**job.settings.get("reading", {})), map(Path, job.files)
    if job.command == "distill":
        from ..distill import distill_trace

        return distill_trace(*files, reading=reading, keys=keys, out=out)
    from ..analyze import analyze_trace

    settings = AnalysisSettings(**job.settings.get("analysis", {}))
    return analyze_trace(*files, reading=reading, settings=settings, keys=keys, out=out)


if __name__ == "__main__":
    _, _jobs, _lifeline, _scratch, _idle_s = sys.argv
    serve(Connection(int(_jobs)), int(_lifeline), Path(_scratch), float(_idle_s))
