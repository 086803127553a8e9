"""The real back ends on emulated radios, paced by the wall clock, and what calibration gains."""

import contextlib
import json
import tempfile
from pathlib import Path

from emulators.bench import Bench, missing_package
from simulation import IDEAL, scene
from timing import command


def emulated(kind, rate_hz, loss):
    """Oscillators 50 ppm apart, 10 Hz of Doppler, 2 MS/s, and for Plutos 10 to 30 ms of USB latency."""
    if package := missing_package(kind):
        print(f"emulated {kind}: needs {package}")
        return
    world, kinds = scene(1, 2e6, probe_loss=loss), {"alice": kind, "bob": kind}
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Bench(world, kinds, folder, {"alice": 25e-6, "bob": -25e-6})) as bench,
    ):
        bench.write_experiment(rate_hz)
        summary = json.loads(bench.start("run", "--duration", 25).communicate()[0])
    faults = sum(count for radio in summary["radios"].values() for count in list(radio.values())[1:])
    print(
        f"emulated {kind} at {rate_hz} a second, {loss:.0%} lost: "
        f"{summary['probes'] / summary['air_seconds']:.0f} two-way probes a second, "
        f"{summary['bits_per_second']:.0f} bit/s, {faults} faults"
    )


def calibration(seed):
    flawed = [
        f"--set=air.front_end.{flaw}" for flaw in ("filter_ripple_db=4", "iq_image_db=-25", "dc_dbfs=-30")
    ]
    ideal = [f"--set=air.front_end.{key}={value}" for key, value in IDEAL]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "calibration.json")
        command("calibrate", "sim-office", "--seed", seed, "--out", file, *flawed)
        rates = [
            command("run", "sim-office", "--seed", seed, "--out", Path(folder, str(n)), *options)[0][
                "bits_per_second"
            ]
            for n, options in enumerate([ideal, flawed, [*flawed, f"--set=calibration={file}"]])
        ]
    print(f"flawed radios: {rates[1] / rates[0]:.0%} of ideal, {rates[2] / rates[0]:.0%} calibrated")


if __name__ == "__main__":
    for case in [
        ("pluto", 500, 0.1),
        ("soapy", 500, 0.1),
        ("pluto", 1800, 0),
        ("soapy", 1200, 0),
        ("uhd", 1200, 0),
    ]:
        emulated(*case)
    for world_seed in range(5):
        calibration(world_seed)
