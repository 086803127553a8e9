"""What the dashboard costs a run's loop, with a server that keeps up and with one that is frozen."""

import multiprocessing
import os
import signal
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from plsbench.console.dashboard import open_dashboard
from plsbench.console.dashboard.feed import encode
from plsbench.experiments.playback import recorded_snapshots

from timing import best_seconds, command


def report(name, call, snapshots):
    seconds = []
    for snapshot in islice(cycle(snapshots), 3000):
        started = time.perf_counter()
        call(snapshot)
        seconds.append(time.perf_counter() - started)
        time.sleep(0.001)
    median, high = 1e6 * np.percentile(seconds, [50, 99])
    print(f"{name}: {median:.0f} us a snapshot, and {high:.0f} us at the 99th percentile")


with tempfile.TemporaryDirectory() as scratch:
    command("run", "sim-pilot-attack", "--duration", 10, "--out", scratch)
    snapshots = list(recorded_snapshots(Path(scratch)))
    seconds = best_seconds(lambda: list(recorded_snapshots(Path(scratch))), 2)
    print(f"reading a run for playback: {10 / seconds:.0f} s of air time a second")
report("encoding alone", encode, snapshots)
with open_dashboard() as stage:
    time.sleep(2)  # while the server starts

    def attend(snapshot):
        stage.show(snapshot)
        stage.requests()

    report("showing", attend, snapshots)
    (server,) = multiprocessing.active_children()
    os.kill(server.pid, signal.SIGSTOP)
    report("showing to a frozen server", attend, snapshots)
    os.kill(server.pid, signal.SIGCONT)
