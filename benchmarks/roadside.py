"""The roadside unit: STL robustness beside rtamt's, one slot, whole runs, and the study."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
import rtamt

from plsbench.air.road import Encounter, RoadScene, detector_for, manoeuvres, simulate_passes
from plsbench.air.road.echoes import render
from plsbench.experiments.roadside import RoadsideExperiment, run_roadside
from plsbench.experiments.toml_files import read_experiment
from plsbench.models.roadside import SHIPPED_DETECTOR
from plsbench.nodes.roadside_unit import RoadsideUnit
from plsbench.radio import FFT_SIZE, Illumination
from plsbench.sensing import SIGNALS, signals, steered_cosine
from plsbench.sensing.stl import Monitor, parse

from timing import best_seconds, command

# From the paper's Table I, spelt so that both read it alike: to rtamt, a - b + c is a - (b + c).
TABLE_I = "always[1,15](0.2649*x - 0.3085*y >= -5.9170) and always[5,53](1.0237*y - 0.7463*x >= 10.4846)"


def stl(tracks):
    """Parsing, and making rtamt's lists, are not timed."""
    monitor, peer = Monitor(parse(TABLE_I, SIGNALS), SIGNALS), rtamt.StlDiscreteTimeOfflineSpecification()
    for name in SIGNALS:
        peer.declare_var(name, "float")
    peer.spec = TABLE_I
    peer.parse()
    print("| What | plsbench | Peer | Ratio |")
    cases = {
        "one track of 67 slots": (tracks[0], monitor.robustness, 100),
        "each of 100 tracks": (np.resize(tracks, (100, 67, 3)), monitor.robustness, 1),
        "each of 1,000 tracks": (np.resize(tracks, (1000, 67, 3)), monitor.robustness, 1),
        "every slot of a track of 6,700": (np.resize(tracks, (6700, 3)), monitor.over_time, 1),
        "every slot of a track of 67,000": (np.resize(tracks, (67_000, 3)), monitor.over_time, 1),
    }
    for name, (given, ours, calls) in cases.items():
        batch = given.reshape(-1, *given.shape[-2:])
        tables = [
            {"time": list(range(len(t))), **dict(zip(SIGNALS, t.T.tolist(), strict=True))} for t in batch
        ]
        assert np.allclose([peer.evaluate(table)[0][1] for table in tables], monitor.robustness(batch))
        ours_s = best_seconds(lambda f=ours, x=given, n=calls: [f(x) for _ in range(n)], 15)
        peer_s = best_seconds(lambda x=tables * calls: [peer.evaluate(table) for table in x], 2)
        scale = 1e6 / calls / len(batch)
        print(
            f"| STL robustness, {name} | {ours_s * scale:,.2f} µs | rtamt, {peer_s * scale:,.0f} µs "
            f"| {peer_s / ours_s:,.0f} |"
        )


def slots(scene, rng):
    """The limit is one copy of a slot's samples."""
    unit = RoadsideUnit(scene.sensing, detector_for(scene, SHIPPED_DETECTOR))
    unit.warm_up()
    times_s, copies_s = {"waiting for a vehicle": [], "tracking": [], "ending a track, with STL": []}, []
    for vehicle in itertools.islice(manoeuvres(scene, rng), 6):
        for slot in range(len(vehicle.states)):
            work = Illumination(
                unit.weights, unit.send_ticks(slot), unit.bursts(slot), unit.listen_ticks(slot), FFT_SIZE
            )
            echo = Encounter.at(scene, vehicle, slot, steered_cosine(unit.weights), None).vehicle
            windows = render([echo], work, scene.sensing, rng)
            started = time.thread_time()
            count = unit.sense(slot, windows)[0].track_slots
            middle = time.thread_time()
            windows.copy()
            copies_s.append(time.thread_time() - middle)
            is_last = count == scene.sensing.track_slots
            times_s[list(times_s)[(count > 1) + is_last]].append(middle - started)
            if is_last:
                break
    print(f"\n| A 10 ms slot of {windows.size:,} samples | CPU, median | 99th percentile | Over one copy |")
    for name, taken in times_s.items():
        median_s, slow_s = np.percentile(taken, [50, 99])
        print(
            f"| While {name} | {1e3 * median_s:.2f} ms | {1e3 * slow_s:.2f} ms "
            f"| {median_s / np.median(copies_s):.0f} |"
        )


def runs(scratch):
    """The limit is the air's own time, which a live run must keep up with."""
    print("\n| What | Command | Memory | From Python | Air time over that |")
    for duration_s in (3, 30):
        options = "--seed", 1, "--duration", duration_s, "--out", scratch / f"{duration_s}"
        _, command_s, peak_mb = command("run", "sim-rsu", *options)
        experiment = RoadsideExperiment(**read_experiment("sim-rsu", [f"duration_s={duration_s}"]))
        started = time.perf_counter()
        run_roadside(experiment, scratch / f"python-{duration_s}", seed=1)
        python_s = time.perf_counter() - started
        print(
            f"| `run sim-rsu`, {duration_s} s of air | {command_s:.1f} s | {peak_mb:.0f} MB "
            f"| {python_s:.1f} s | {duration_s / python_s:.1f} |"
        )
    _, command_s, peak_mb = command("reproduce", "rsu-spoofing", "--quick", "--out", scratch / "study")
    print(f"| `reproduce rsu-spoofing --quick` | {command_s:.0f} s | {peak_mb:.0f} MB | | |")


def main():
    scene, rng = RoadScene(), np.random.default_rng(0)
    passes = simulate_passes(scene, manoeuvres(scene, rng), rng, count=20)
    stl(np.array([signals(each.track) for each in passes]))
    slots(scene, rng)
    with tempfile.TemporaryDirectory() as folder:
        runs(Path(folder))


if __name__ == "__main__":
    main()
