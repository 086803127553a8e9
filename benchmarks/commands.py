"""Yield, time and memory through the command line. TRACES may name a folder of measured traces."""

import os
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import numpy as np

from timing import PLSBENCH, best_seconds, command

rng = np.random.default_rng()
scratch = tempfile.TemporaryDirectory()
folders = (Path(scratch.name, str(number)) for number in count())


def gaussian(rows, snr_db):
    snr, path = 10 ** (snr_db / 10), Path(scratch.name, "trace.csv")
    table = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 2)) / np.sqrt(snr)
    np.savetxt(path, table, "%.6f", ",", header="alice,bob", comments="")
    summary, seconds, megabytes = command("distill", path, "--eve-correlation", 0, "--out", next(folders))
    share = summary["bits_per_probe"] / (np.log2(1 + snr**2 / (2 * snr + 1)) / 2)
    print(f"distill {rows:,} at {snr_db} dB: {share:.1%} of capacity, {seconds:.1f} s, {megabytes:.0f} MB")


def measured(path):
    results = [
        command("distill", path, "--eve-correlation", correlation, "--out", next(folders))
        for correlation in (0, 0.6)
    ]
    yields = " and ".join(f"{summary['bits_per_probe']:.2f}" for summary, _, _ in results)
    print(f"distill {path.name}: {yields} bits a probe at correlation 0 and 0.6, {results[0][1]:.1f} s")


def live(name, seeds, *options):
    summaries = [command("run", name, "--seed", s, "--out", next(folders), *options)[0] for s in range(seeds)]
    rates = [summary["bits_per_second"] for summary in summaries]
    firsts = [summary["blocks"][0] for summary in summaries]
    print(
        f"run {name} {' '.join(options)}: {min(rates):,.0f} to {max(rates):,.0f} bit/s of "
        f"{summaries[0]['capacity_bits_per_second']:,.0f}; at least {min(b['secret_bits'] for b in firsts)} "
        f"bits by {max(b['end_s'] for b in firsts):.1f} s"
    )


def speed(duration_s):
    summary, seconds, megabytes = command(
        "run", "sim-office", "--duration", duration_s, "--out", next(folders)
    )
    print(
        f"run sim-office for {duration_s} s: {seconds:.1f} s in all, {summary['probes'] / seconds:,.0f} "
        f"two-way probes a second, {megabytes:.0f} MB in the largest process"
    )


if __name__ == "__main__":
    gaussian(1000, 20)  # which also warms the caches
    print(f"--help: {best_seconds(lambda: subprocess.run([PLSBENCH, '--help'], capture_output=True)):.2f} s")
    for duration in (60, 600):
        speed(duration)
    for case in [(1000, 20), (2**18, 20), (2**18, 10), (2**18, 5), (10**6, 20), (10**7, 20)]:
        gaussian(*case)
    for trace in sorted(Path(os.environ["TRACES"]).glob("*.csv")) if os.environ.get("TRACES") else ():
        measured(trace)
    for experiment in ("sim-office", "sim-pluto", "sim-eve-close"):
        live(experiment, 10)
    live("sim-vehicular", 3)
    for setting in (
        "probing.feature=rssi",
        "probing.feature=product",
        "keys.quantizer=gray",
        "keys.quantizer=two-threshold",
    ):
        live("sim-office", 3, "--set", setting)
