"""Importing a long table beside pyarrow reading it, and exporting it again. A row a line."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from timing import PLSBENCH, row

REPEATS = 3
# Arrow sizes its pool of threads by this.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
LOADED = """
import shutil, sys, timeit
from pathlib import Path
from pyarrow import csv
from plsbench.experiments.importing import import_files
table, out = Path(sys.argv[1]), Path(sys.argv[2], "loaded")
def best(function):
    return min(timeit.repeat(function, lambda: shutil.rmtree(out, True), repeat=3, number=1))
print(best(lambda: import_files(table, out=out)), best(lambda: csv.read_csv(table)))
"""
PYARROW = """
import sys
from pyarrow import csv
csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(delimiter=sys.argv[2]),
             convert_options=csv.ConvertOptions(decimal_point=sys.argv[3]))
"""


def write_table(path, rows):
    """A probe number, a time to the microsecond, and four levels to a thousandth of a dB."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, 10**6):
            probes = np.arange(start, min(start + 10**6, rows))
            channel = rng.normal(-60, 5, len(probes))
            noises = {"alice": 0.5, "bob": 0.5, "eve1_from_alice": 9, "eve1_from_bob": 9}
            columns = {"probe": probes, "time": np.round(probes / 200 + rng.random(len(probes)) / 1e4, 6)}
            columns |= {name: np.round(rng.normal(channel, noise), 3) for name, noise in noises.items()}
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=not start))


def with_decimal_commas(source, target):
    with source.open("rb") as old, target.open("wb") as new:
        while block := old.read(2**24):
            new.write(block.translate(bytes.maketrans(b",.", b";,")))


def best(line, out=None):
    """Of a whole process: the least wall-clock seconds and peak megabytes."""
    runs = []
    for _ in range(REPEATS):
        if out:
            shutil.rmtree(out, ignore_errors=True)
        started = time.perf_counter()
        process = subprocess.Popen([*map(str, line)], stdout=subprocess.DEVNULL, env=ENVIRONMENT)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        runs.append((time.perf_counter() - started, usage.ru_maxrss / 1e3))
    return np.min(runs, axis=0)


def show(label, ours, theirs=None):
    beside = "" if theirs is None else f", or {ours[0] / theirs[0]:.2f} times pyarrow's {theirs[0]:.3g} s"
    row(label, f"{ours[0]:.3g} s{beside}", f"{ours[1]:,.0f} MB" if len(ours) > 1 else "")


def main(sizes=(10**4, 10**6, 10**7)):
    row("What", "Time", "Memory")
    with tempfile.TemporaryDirectory() as folder:
        table, european, imported, out = (
            Path(folder, name) for name in ("a.csv", "b.csv", "imported", "out")
        )
        for rows in sizes:
            write_table(table, rows)
            ours = best([PLSBENCH, "import", table, "--out", imported], imported)
            show(
                f"`import`, {rows:,} rows of 6 columns",
                ours,
                best([sys.executable, "-c", PYARROW, table, ",", "."]),
            )
            loaded = subprocess.check_output([sys.executable, "-c", LOADED, table, folder], env=ENVIRONMENT)
            show("The same from Python, once loaded", *([float(seconds)] for seconds in loaded.split()))
            for to in ("csv", "mat") if rows == sizes[1] else ():
                show(
                    f"`export` of those as {to}",
                    best([PLSBENCH, "export", imported, "--to", to, "--out", out], out),
                )
        with_decimal_commas(table, european)
        ours = best([PLSBENCH, "import", european, "--out", imported], imported)
        show(
            "`import` of those with semicolons and decimal commas",
            ours,
            best([sys.executable, "-c", PYARROW, european, ";", ","]),
        )


if __name__ == "__main__":
    main()
