"""`plsbench sweep` beside the same commands one after another, and two at a time as under `xargs -P 2`."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from timing import command

TRACES, ROWS, SEEDS, AIR_S, WORKERS = 12, 3_000, 4, 10, 2


def by_commands(commands, out, at_once):
    started = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(lambda n: command(*commands[n], "--out", out / str(n)), range(len(commands))))
    return time.perf_counter() - started


def compare(title, commands, sweep, folder):
    command(*commands[0], "--out", folder / "warm")
    serial_s, parallel_s = (by_commands(commands, folder / str(n), n) for n in (1, WORKERS))
    sweep = ("sweep", *sweep, "--workers", WORKERS, "--out", folder / "sweep")
    (summary, sweep_s, _), (_, again_s, _) = command(*sweep), command(*sweep)
    assert summary["done"] == len(commands)
    print(
        f"| {title} | {serial_s:.1f} s | {parallel_s:.1f} s | {sweep_s:.1f} s | {again_s:.1f} s |", flush=True
    )


def main(folder):
    rng, traces = np.random.default_rng(7), [folder / f"{number}.csv" for number in range(TRACES)]
    for trace in traces:
        views = rng.normal(size=(ROWS, 1)) + 0.1 * rng.normal(size=(ROWS, 2))
        np.savetxt(trace, views, delimiter=",", header="alice,bob", comments="")
    print(f"| Points | One by one | {WORKERS} at a time | `sweep` | Again, with nothing left |")
    print("|---|---|---|---|---|")
    distills = [("distill", trace) for trace in traces]
    compare(f"{TRACES} traces of {ROWS:,} rows", distills, ("distill", *traces), folder / "traces")
    office = ("sim-office", "--duration", AIR_S)
    runs = [("run", *office, "--seed", seed + 1) for seed in range(SEEDS)]
    compare(f"{SEEDS} runs of {AIR_S} s", runs, (*office, "--seeds", SEEDS), folder / "runs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
