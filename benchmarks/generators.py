"""The RIS paper: generators beside bare onnxruntime, runs through the surface, and the study."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.run import run_experiment
from plsbench.models.ris.generators import Generator
from plsbench.models.runtime import shipped_path

from timing import best_seconds, command

GENERATOR = ("--set", "keys.generator=ris-adversarial")


def beside_onnxruntime():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    print("| What | plsbench | Peer | Ratio |")
    for name in ("ris-adversarial-alice", "ris-formula"):
        ours, bare = Generator(name), onnxruntime.InferenceSession(shipped_path(f"{name}.onnx"), options)
        for rows in (1000, 10_000):
            signals = np.random.default_rng(0).uniform(-1, 1, (rows, 4)).astype(np.float32)
            calls = partial(ours, signals), partial(bare.run, None, {"signals": signals})
            ours_s, bare_s = np.min([[best_seconds(call) for call in calls] for _ in range(3)], axis=0)
            print(
                f"| The generator `{name}` on {rows:,} rows | {1e3 * ours_s:.2g} ms "
                f"| Bare onnxruntime, {1e3 * bare_s:.2g} ms | {bare_s / ours_s:.2f} |"
            )


def run(scratch, experiment, duration_s, *options):
    out = tempfile.mkdtemp(dir=scratch)
    return command("run", experiment, "--seed", 1, "--duration", duration_s, "--out", out, *options)


def through_the_surface(scratch):
    """The limit is the air's own time, which a live run must keep up with."""
    run(scratch, "sim-ris", 1)  # it compiles the kernels
    print("\n| What | Command | Memory | From Python | Air time over that |")
    for duration_s in (1, 10):
        _, command_s, peak_mb = run(scratch, "sim-ris", duration_s)
        experiment, started = load_experiment("sim-ris", [f"duration_s={duration_s}"]), time.perf_counter()
        run_experiment(experiment, Path(tempfile.mkdtemp(dir=scratch)), seed=1)
        python_s = time.perf_counter() - started
        print(
            f"| `run sim-ris`, {duration_s} s of air | {command_s:.1f} s | {peak_mb:.0f} MB "
            f"| {python_s:.1f} s | {duration_s / python_s:.1f} |"
        )
    _, command_s, peak_mb = command("reproduce", "ris-keys", "--quick", "--out", f"{scratch}/study")
    print(f"| `reproduce ris-keys --quick` | {command_s:.0f} s | {peak_mb:.0f} MB | | |")


def with_a_generator(scratch):
    print()
    for experiment, duration_s in (("sim-ris", 5), ("sim-office", 30)):
        plain_s, generated_s = (
            run(scratch, experiment, duration_s, *options)[0]["wall_seconds"] for options in ((), GENERATOR)
        )
        print(
            f"With a generator the live loop keeps {plain_s / generated_s:.0%} of its rate in `{experiment}`."
        )


if __name__ == "__main__":
    beside_onnxruntime()
    with tempfile.TemporaryDirectory() as folder:
        through_the_surface(folder)
        with_a_generator(folder)
