"""The roadside unit: STL robustness beside rtamt's, and the time to sense and judge one slot."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time

import numpy as np
import rtamt

from plsbench.air.road import Encounter, RoadScene, detector_for, manoeuvres, simulate_passes
from plsbench.air.road.server import render
from plsbench.models.roadside import SHIPPED_DETECTOR
from plsbench.nodes.roadside import RoadsideUnit
from plsbench.radio import FFT_SIZE, Illumination
from plsbench.sensing import SIGNALS, signals
from plsbench.sensing.stl import Monitor, parse

from timing import best_seconds, command

# From the paper's Table I, spelt so that both read it alike: to rtamt, a - b + c is a - (b + c).
TABLE_I = "always[1,15](0.2649*x - 0.3085*y >= -5.9170) and always[5,53](1.0237*y - 0.7463*x >= 10.4846)"


def stl(tracks):
    monitor, peer = Monitor(parse(TABLE_I, SIGNALS), SIGNALS), rtamt.StlDiscreteTimeOfflineSpecification()
    for name in SIGNALS:
        peer.declare_var(name, "float")
    peer.spec = TABLE_I
    peer.parse()
    print("STL robustness, microseconds a track (parsing, and making rtamt's lists, are not timed)")
    cases = {
        "one track of 67 slots": (tracks[:1], monitor.robustness, 200),
        "one track, at every slot": (tracks[:1], monitor.over_time, 200),
        "1,000 tracks": (np.resize(tracks, (1000, *tracks.shape[1:])), monitor.robustness, 1),
        "1,000 tracks, at every slot": (np.resize(tracks, (1000, *tracks.shape[1:])), monitor.over_time, 1),
        "one track of 67,000 slots, at every slot": (np.resize(tracks, (1, 67_000, 3)), monitor.over_time, 1),
    }
    for name, (batch, ours, calls) in cases.items():
        given = batch if len(batch) > 1 else batch[0]
        tables = [
            {"time": list(range(len(t))), **dict(zip(SIGNALS, t.T.tolist(), strict=True))} for t in batch
        ]
        assert np.allclose([peer.evaluate(table)[0][1] for table in tables], monitor.robustness(batch))
        ours_s = best_seconds(lambda f=ours, x=given, n=calls: [f(x) for _ in range(n)], 15)
        peer_s = best_seconds(lambda x=tables * calls: [peer.evaluate(table) for table in x])
        scale = 1e6 / calls / len(batch)
        print(f"  {name}: {ours_s * scale:,.2f}, rtamt {peer_s * scale:,.0f}: {peer_s / ours_s:.0f} times")


def slots(scene, rng):
    unit = RoadsideUnit(scene.sensing, detector_for(scene, SHIPPED_DETECTOR))
    unit.warm_up()
    times_s, reads_s, vehicles = (
        {"waiting": [], "tracking": [], "last of a track, with STL": []},
        [],
        manoeuvres(scene, rng),
    )
    for _ in range(10):
        vehicle = next(vehicles)
        for slot in range(len(vehicle.states)):
            beam = -np.angle(unit.weights[1] / unit.weights[0]) / np.pi
            work = Illumination(
                unit.weights, unit.send_ticks(slot), unit.bursts(slot), unit.listen_ticks(slot), FFT_SIZE
            )
            windows = render(
                [Encounter.at(scene, vehicle, slot, beam, None).vehicle], work, scene.sensing, rng
            )
            started = time.thread_time()
            count = unit.sense(slot, windows)[0].track_slots
            middle = time.thread_time()
            windows.copy()
            reads_s.append(time.thread_time() - middle)
            is_last = count == scene.sensing.track_slots
            times_s[list(times_s)[(count > 1) + is_last]].append(middle - started)
            if is_last:
                break
    print(f"One 10 ms slot of {windows.size:,} samples, sensed and judged, CPU milliseconds")
    for name, taken in times_s.items():
        median_ms, slow_ms = 1e3 * np.percentile(taken, [50, 99])
        print(f"  {name}: median {median_ms:.2f}, 99th percentile {slow_ms:.2f}")
    print(f"  copying the samples once: {1e3 * np.median(reads_s):.2f}")


def main():
    scene, rng = RoadScene(), np.random.default_rng(0)
    stl(
        np.array(
            [signals(each.track) for each in simulate_passes(scene, manoeuvres(scene, rng), rng, count=20)]
        )
    )
    slots(scene, rng)
    with tempfile.TemporaryDirectory() as folder:
        summary, seconds, _ = command("run", "sim-rsu", "--seed", 1, "--out", f"{folder}/run")
    median_ms = summary["slot_compute_ms"]["median"]
    print(
        f"run sim-rsu: {summary['air_seconds']:g} s of air in {seconds:.1f} s; a slot in {median_ms:.2f} ms"
    )


if __name__ == "__main__":
    main()
