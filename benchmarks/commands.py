"""The yield tables of docs/benchmarks.md, a row a line. TRACES may name a folder of measured traces."""

import os
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from timing import PLSBENCH, best_seconds, command, row

USUAL_ROWS = 2**18
rng = np.random.default_rng()
scratch = tempfile.TemporaryDirectory()
folders = (Path(scratch.name, str(number)) for number in count())


def gaussian_pair(rows, snr_db):
    return np.round(rng.normal(size=rows) + 10 ** (-snr_db / 20) * rng.normal(size=(2, rows)), 6)


def gaussian(rows, snr_db):
    snr, path = 10 ** (snr_db / 10), Path(scratch.name, "trace.csv")
    csv.write_csv(pa.table(list(gaussian_pair(rows, snr_db)), names=["alice", "bob"]), path)
    summary, seconds, megabytes = command("distill", path, "--eve-correlation", 0, "--out", next(folders))
    share = summary["bits_per_probe"] / (np.log2(1 + snr**2 / (2 * snr + 1)) / 2)
    return f"{rows:,}", f"{snr_db} dB", f"{share:.1%}", f"{seconds:.1f} s", f"{megabytes:,.0f} MB"


def from_python(rows):
    from plsbench.keys import KeySettings, distill

    pair, started = gaussian_pair(rows, 20), time.perf_counter()
    distill(*pair, settings=KeySettings(eve_correlation=0))
    seconds = time.perf_counter() - started
    return f"{rows:,}", f"{seconds:.2f} s", f"{1e6 * seconds / rows:.1f} µs"


def measured(path):
    summaries = [
        command("distill", path, "--eve-correlation", correlation, "--out", next(folders))[0]
        for correlation in (0, 0.6)
    ]
    return path.stem, f"{summaries[0]['probes']:,}", *(f"{own['bits_per_probe']:.3f}" for own in summaries)


def live(name, seeds, *settings):
    options = [word for setting in settings for word in ("--set", setting)]
    summaries = [command("run", name, "--seed", s, "--out", next(folders), *options)[0] for s in range(seeds)]
    rates = sorted({round(summary["bits_per_second"]) for summary in summaries})
    firsts = [summary["blocks"][0] for summary in summaries]
    return (
        ", ".join([f"`{name}`", *settings]),
        " to ".join(f"{rate:,}" for rate in sorted({rates[0], rates[-1]})),
        f"{summaries[0]['capacity_bits_per_second']:,.0f}",
        f"{min(b['secret_bits'] for b in firsts):,} by {max(b['end_s'] for b in firsts):.1f} s",
    )


def main():
    gaussian(1000, 20)  # which warms the caches
    print(f"--help: {best_seconds(lambda: subprocess.run([PLSBENCH, '--help'], capture_output=True)):.2f} s")
    row("Samples", "SNR", "Share of capacity", "Time", "Memory")
    for case in [(1000, 20), (USUAL_ROWS, 20), (USUAL_ROWS, 10), (USUAL_ROWS, 5), (10 * USUAL_ROWS, 20)]:
        row(*gaussian(*case))
    if os.environ.get("TRACES"):
        row("Trace", "Probes", "Recorded Eve only", "Default settings")
        for trace in sorted(Path(os.environ["TRACES"]).glob("*.csv")):
            row(*measured(trace))
    row("Experiment", "Key, bit/s", "Capacity, bit/s", "First key")
    for experiment in ("sim-office", "sim-pluto", "sim-eve-close"):
        row(*live(experiment, 3))
    row(*live("sim-vehicular", 1))
    for setting in (
        "probing.feature=product",
        "probing.feature=rssi",
        "keys.quantizer=gray",
        "keys.quantizer=two-threshold",
    ):
        row(*live("sim-office", 1, setting))
    # Last, since a command's peak memory is never reported below that of the process that starts it.
    from_python(1000)
    row("Samples at 20 dB", "From Python, once loaded", "A sample")
    for rows in (1000, USUAL_ROWS, 10 * USUAL_ROWS):
        row(*from_python(rows))


if __name__ == "__main__":
    main()
