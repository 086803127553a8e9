"""What the dashboard costs a simulated run, and how its page keeps to the wall clock in Chromium."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from plsbench.console.dashboard import open_dashboard
from plsbench.experiments.playback import recorded_snapshots

from timing import PLSBENCH, best_seconds, command

AIR_S, SETTLED_S, SNAPSHOTS = 8, 3, 1000
PACED = {"sim-pilot-attack": "air.paced=true", "sim-rsu": "road.paced=true"}
QUIET = [f"--disable-{name}" for name in ("background-networking", "component-update", "sync", "quic")]
NOTE_EACH_DRAWING = """() => {
    const clock = document.getElementById("clock");
    window.drawn = [];
    const note = () => drawn.push([performance.now() / 1000, parseFloat(clock.textContent)]);
    new MutationObserver(note).observe(clock, { childList: true });
}"""


def show_microseconds(stage, snapshots):
    seconds = []
    for snapshot in islice(cycle(snapshots), SNAPSHOTS):
        started = time.perf_counter()
        stage.show(snapshot)
        stage.requests()
        seconds.append(time.perf_counter() - started)
        time.sleep(0.001)
    return "{:.0f} µs, and {:.0f} µs at the 99th percentile".format(*1e6 * np.percentile(seconds, [50, 99]))


def costs(out):
    command("run", "sim-pilot-attack", "--duration", AIR_S, "--out", out)
    snapshots = list(recorded_snapshots(out))
    print("| Dashboard | Cost |\n|---|---|")
    with open_dashboard() as stage:
        time.sleep(2)  # while the server starts
        print(f"| Showing a snapshot | {show_microseconds(stage, snapshots)} |")
        (server,) = multiprocessing.active_children()
        os.kill(server.pid, signal.SIGSTOP)
        print(f"| The same, with the server frozen | {show_microseconds(stage, snapshots)} |")
        os.kill(server.pid, signal.SIGCONT)
    read_s = best_seconds(lambda: list(recorded_snapshots(out)), 2)
    print(f"| Reading a run for playback | {AIR_S / read_s:.0f} s of air time a second |\n", flush=True)


def cpu_seconds(name, out, page=None):
    """Of the run and its processes, the dashboard's among them, but not of the browser."""
    options = ["--dashboard"] if page else ["--set", PACED[name]]
    line = [PLSBENCH, "run", name, "--duration", str(AIR_S), "--seed", "1", "--out", out, *options]
    run = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if page:
        page.goto(next(said for said in run.stderr if said.startswith("Dashboard: ")).split()[1])
        page.evaluate(NOTE_EACH_DRAWING)
    said = run.stderr.read()
    _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, said
    return usage.ru_utime + usage.ru_stime


def paces(browser, scratch):
    print(f"| {AIR_S} s of | CPU, paced alone | With the dashboard | Air time a second | Drawings a second |")
    print("|---|---|---|---|---|")
    for name in PACED:
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        alone_s, shown_s = (
            cpu_seconds(name, scratch / name),
            cpu_seconds(name, scratch / f"{name}-shown", page),
        )
        drawn = np.reshape(page.evaluate("drawn"), (-1, 2))
        page.close()
        wall_s, air_s = drawn[(drawn[:, 1] >= SETTLED_S) & (drawn[:, 1] < AIR_S)].T
        pace = "too few drawings | -"
        if len(wall_s) > 2:
            pace = f"{np.polyfit(wall_s, air_s, 1)[0]:.2f} s | {(len(wall_s) - 1) / np.ptp(wall_s):.1f}"
        print(f"| `{name}` | {alone_s:.1f} s | {shown_s:.1f} s | {pace} |", flush=True)


with tempfile.TemporaryDirectory() as temporary:
    costs(Path(temporary, "recorded"))
    if not (chromium := shutil.which("chromium")):
        print("The page's pace needs Chromium on PATH.")
    else:
        command("run", "sim-rsu", "--duration", 1, "--out", Path(temporary, "warm"))
        with sync_playwright() as playwright:
            flags = ["--no-first-run", *QUIET]
            paces(playwright.chromium.launch(executable_path=chromium, args=flags), Path(temporary))
