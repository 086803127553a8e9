"""A sweep through each interface, beside the same points in a bare pool of two processes.

The pool writes no table, plot or journal, and cannot resume. It and the command pay for their imports.
"""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from timing import command

TRACES, ROWS, SEEDS, AIR_S, WORKERS, SCALES = 6, 3_000, 2, 4, 2, (1, 10)


def distill(trace, out):
    from plsbench.experiments.distill import distill_trace

    distill_trace(trace, out=out)


def run(seed, out):
    from plsbench.experiments.experiment import load_experiment
    from plsbench.experiments.run import run_experiment

    run_experiment(load_experiment("sim-office", [f"duration_s={AIR_S}"]), out, seed=seed)


def bare(work, points, out):
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(work, points, [out / str(number) for number in range(len(points))]))


def by_api(sources, overrides, out):
    from plsbench.experiments.sweep.plan import load_sweep
    from plsbench.experiments.sweep.runner import run_sweep

    assert not run_sweep(load_sweep(*sources, overrides=overrides), out, workers=WORKERS)["failed"]


def by_command(sources, overrides, out):
    options = [f"--set={override}" for override in overrides]
    assert not command("sweep", *sources, *options, "--workers", WORKERS, "--out", out)[0]["failed"]


def seconds(function, out):
    started = time.perf_counter()
    function(out)
    return time.perf_counter() - started


def compare(title, work, points, sources, overrides, scratch):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    bare_s = seconds(partial(bare, work, points), folder / "bare")
    typed, called = (partial(way, sources, overrides) for way in (by_command, by_api))
    both = (seconds(typed, folder / "command"), seconds(called, folder / "api"))
    cells = [f"{bare_s:.1f} s", *(f"{each_s:.1f} s ({each_s / bare_s:.2f} times)" for each_s in both)]
    print(f"| {len(points)} {title} | {' | '.join(cells)} |", flush=True)


def main(scratch):
    rng, traces = np.random.default_rng(7), [scratch / f"{n}.csv" for n in range(TRACES * max(SCALES))]
    for trace in traces:
        views = rng.normal(size=(ROWS, 1)) + 0.1 * rng.normal(size=(ROWS, 2))
        np.savetxt(trace, views, delimiter=",", header="alice,bob", comments="")
    by_api(("distill", traces[0]), [], scratch / "warm")
    command("run", "sim-office", "--duration", AIR_S, "--out", scratch / "warm-run")
    print(f"| Points | Bare, on {WORKERS} processes | `plsbench sweep` | `run_sweep`, already imported |")
    print("|---|---|---|---|")
    for scale in SCALES:
        some = traces[: TRACES * scale]
        compare(f"traces of {ROWS:,} rows", distill, some, ("distill", *some), [], scratch)
    for scale in SCALES:
        seeds, overrides = range(1, SEEDS * scale + 1), [f"seeds={SEEDS * scale}", f"duration_s={AIR_S}"]
        compare(f"simulated runs of {AIR_S} s", run, seeds, ("sim-office",), overrides, scratch)


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as a sweep's own processes have it
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
