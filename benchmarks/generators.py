"""Feature generators: our wrapper beside bare onnxruntime, and the live loop with and without one."""

import os
import tempfile
from functools import partial

import numpy as np

from plsbench.models.ris.generators import Generator
from plsbench.models.runtime import shipped_path

from timing import best_seconds, command

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
for name in ("ris-adversarial-alice", "ris-formula"):
    ours, bare = Generator(name), onnxruntime.InferenceSession(shipped_path(f"{name}.onnx"), options)
    for rows in (100, 1000, 100_000):
        signals = np.random.default_rng(0).uniform(-1, 1, (rows, 4)).astype(np.float32)
        calls = partial(ours, signals), partial(bare.run, None, {"signals": signals})
        rounds = [[best_seconds(call, 2 + 10_000 // rows) for call in calls] for _ in range(3)]
        ours_s, bare_s = np.min(rounds, axis=0)
        print(f"{name}, {rows:,} rows: {1e6 * ours_s:,.0f} us, {ours_s / bare_s:.2f} times bare onnxruntime")

with tempfile.TemporaryDirectory() as folder:
    command("run", "sim-ris", "--duration", 1, "--out", f"{folder}/warm")
    for experiment, duration_s in (("sim-ris", 10), ("sim-office", 60)):
        rates = []
        for generator in ([], ["--set", "keys.generator=ris-adversarial"]):
            out = f"{folder}/{experiment}-{len(generator)}"
            summary, _, _ = command(
                "run", experiment, "--seed", 1, "--duration", duration_s, "--out", out, *generator
            )
            rates.append(summary["probes_sent"] / summary["wall_seconds"])
        print(
            f"{experiment}: {rates[0]:,.0f} probes/s, and {rates[1] / rates[0]:.0%} of that with a generator"
        )
    _, seconds, peak_mb = command("reproduce", "ris-keys", "--quick", "--out", f"{folder}/study")
    print(f"reproduce ris-keys --quick: {seconds:.0f} s, {peak_mb:.0f} MB")
