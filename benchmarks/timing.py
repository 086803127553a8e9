"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

PLSBENCH = str(Path(sys.executable).with_name("plsbench"))


def best_seconds(function, repeats=5):
    """The shortest of several calls, after one that warms the caches."""
    function()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def command(*arguments):
    """Run plsbench: its summary, its wall-clock seconds, and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [PLSBENCH, *map(str, arguments), "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    summary = json.loads(process.stdout.read())
    _, _, usage = os.wait4(process.pid, 0)
    return (
        summary,
        time.perf_counter() - started,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )


def row(*cells):
    """Print a row of a table in docs/benchmarks.md."""
    print("| " + " | ".join(cells) + " |", flush=True)
