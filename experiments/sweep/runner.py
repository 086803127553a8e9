"""Working through the points that a sweep has left."""

import contextlib
import time
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path

from msgspec.structs import replace

from ...base import Advance, InputError, ignore_progress
from ...base.extras import needing
from ...traces.folder import DEFAULT_PARENT
from ...traces.run.versioned import write_json
from ..grid import title_of
from ..summary import Summary
from .job import Result
from .journal import SweepJournal, read_results
from .plan import Point, Sweep
from .report import write_report
from .tables import MEANS, POINTS, means_of, rows_of, write_tables

KEPT = "points"


def preview(sweep: Sweep, out: Path | None = None, *, keep: bool = False) -> Summary:
    """How far the sweep has come. It changes nothing."""
    out = _folder(sweep, out)
    results = {key: result for key, result in read_results(out).items() if result.folder or not keep}
    return _standing(sweep, results, out)


def run_sweep(
    sweep: Sweep,
    out: Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    keep: bool = False,
    advance: Advance = ignore_progress,
    warn: Callable[[str], None] = lambda _: None,
) -> Summary:
    """Do the points that `out` lacks or that failed, write the tables and the report, and return the summary.

    With `keep`, each point's own folder is kept. However it ends, what was done is written.
    """
    if workers is not None and scheduler is not None:
        raise InputError("--workers is for this machine, and a cluster has its own; leave it out")
    with needing("cluster", "a sweep"):
        from .cluster import do_jobs, existing_cluster, local_cluster

    started, out = time.monotonic(), _folder(sweep, out)
    with contextlib.ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(existing_cluster(scheduler))
        journal = stack.enter_context(SweepJournal(out))
        left = {p.key: p for p in sweep.points if _is_left(journal.results.get(p.key), keep)}
        if keep:
            (out / KEPT).mkdir(exist_ok=True)
        jobs = {
            key: replace(p.job, keep_in=str(out.resolve() / KEPT) if keep else None)
            for key, p in left.items()
        }
        stage, done = f"points to do: {len(left):,} of {len(sweep.points):,}", 0
        try:
            if jobs:
                advance(stage, done, len(jobs))
                client = client or stack.enter_context(local_cluster(workers))
                with contextlib.closing(do_jobs(client, jobs, sweep.file.timeout_s)) as answers:
                    for answer in answers:
                        if answer:
                            (key, result), done = answer, done + 1
                            journal.add(key, result)
                            if result.error:
                                warn(_failure(left[key], result))
                        advance(stage if answer else "waiting for a worker", done, len(jobs))
        finally:
            advance("writing the report", 0, 1)
            summary = _write(sweep, journal.results, out) | {"ran": done}
            summary["wall_seconds"] = time.monotonic() - started
            write_json(out / "summary.json", summary)
    return summary


def _folder(sweep: Sweep, out: Path | None) -> Path:
    return out or DEFAULT_PARENT / f"{sweep.name}-sweep"


def _is_left(result: Result | None, keep: bool) -> bool:
    return not result or bool(result.error) or (keep and not result.folder)


def _failure(point: Point, result: Result) -> str:
    return f"{title_of(point.values)}: {result.error}"


def _standing(sweep: Sweep, results: Mapping[str, Result], out: Path) -> Summary:
    ended = [(point, results[point.key]) for point in sweep.points if point.key in results]
    failures = [_failure(point, result) for point, result in ended if result.error]
    return {
        "sweep_format": SweepJournal.FORMAT,
        "plsbench": metadata.version("plsbench"),
        "command": sweep.file.command,
        "points": len(sweep.points),
        "done": len(ended) - len(failures),
        "failed": len(failures),
        "left": len(sweep.points) - len(ended),
        "failures": failures,
        "out": str(out),
    }


def _write(sweep: Sweep, results: Mapping[str, Result], out: Path) -> Summary:
    standing, means = _standing(sweep, results, out), means_of(sweep, results)
    write_tables(out, rows_of(sweep, results, KEPT), means)
    report = write_report(out, sweep, results, means, standing)
    return standing | report | {"table": str(out / POINTS), "means_table": str(out / MEANS)}
