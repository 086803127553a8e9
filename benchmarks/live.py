"""The live loop: rate and memory up to a million probes, what logging costs, IQ, and latency."""

import multiprocessing
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from plsbench.air.server import Pace
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.run import run_experiment
from plsbench.radio import TappedRadio
from plsbench.traces.run import Captured, IqSettings, Recorder, read_run

from timing import command


def free_running(duration_s, *options):
    """Two-way probes a wall-clock second, and the largest process's MB."""
    with tempfile.TemporaryDirectory() as folder:
        summary, seconds, megabytes = command(
            "run", "sim-office", "--duration", duration_s, "--out", folder, *options
        )
    assert not summary["unwritten"]
    return summary["probes"] / seconds, megabytes


def logging_cost():
    cases = {
        "without logs": ["--set=record.probes=false"],
        "by default": [],
        "with IQ": ["--set=record.iq=probes"],
        "without keyed probes": ["--set=guard.detectors=[]"],
    }
    rounds = [{name: free_running(300, *options)[0] for name, options in cases.items()} for _ in range(2)]
    best = {name: max(rates[name] for rates in rounds) for name in cases}
    for name, rate in best.items():
        print(f"sim-office {name}: {rate:,.0f} probes a second, {rate / best['without logs']:.0%}")


def from_the_command():
    for duration_s in (60, 500, 5000):
        rate, megabytes = free_running(duration_s)
        print(f"{200 * duration_s:,} probes: {rate:,.0f} a second, {megabytes:.0f} MB in the largest process")


def from_python():
    for duration_s in (14, 60, 500):  # the first loads what all later calls share
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            summary = run_experiment(
                load_experiment("sim-office", [f"duration_s={duration_s}"]), Path(folder)
            )
            rate = summary["probes"] / (time.perf_counter() - started)
        print(f"from Python, {200 * duration_s:,} probes: {rate:,.0f} a second")


class Noise:
    identity, is_live, faults = "noise", False, None
    _samples = (0.1 * np.random.default_rng(0).standard_normal((1, 2**21), np.float32)).view(np.complex64)

    def listen(self, ticks, samples):
        return self._samples[:, :samples].copy()


def continuous_iq(rate_hz=20e6, frame_s=0.04, frames=250):
    """As fast as the recorder takes it without a loss, from the tap to the finished files."""
    span = round(frame_s * rate_hz)
    with tempfile.TemporaryDirectory() as folder:
        tap, recorder = (
            TappedRadio(Noise(), rate_hz),
            Recorder(Path(folder), "bob", IqSettings(rate_hz, rate_hz, "")),
        )
        started = time.perf_counter()
        for frame in range(frames):
            tap.listen(frame * span + np.linspace(0, span - 1200, 20).astype(int), 1200)
            for capture in tap.take()[0]:
                recorder.add_iq(Captured(*capture, 2.4e9))
        recorder.close()
        ours = (frames * span - recorder.losses.samples) / (time.perf_counter() - started)
        shutil.rmtree(Path(folder, "iq"))
        started, counts = time.perf_counter(), bytes(4 * span)
        with Path(folder, "plain").open("wb") as file:
            for _ in range(frames):
                file.write(counts)
        plain = frames * span / (time.perf_counter() - started)
    print(f"continuous IQ: {ours / 1e6:.0f} MS/s, where plain writes of as many bytes make {plain / 1e6:.0f}")


def paced(name, *overrides):
    """From the last sample that Alice needs for a window, on the air's clock, to her verdicts on it."""
    air_began_s, start = multiprocessing.Value("d"), Pace.start

    def note_start(pace):
        air_began_s.value = time.time()
        return start(pace)

    experiment, Pace.start = load_experiment(name, ["air.paced=true", *overrides]), note_start
    with tempfile.TemporaryDirectory() as folder:
        run_experiment(experiment, Path(folder))
        verdicts = read_run(folder).table("alice", "verdicts").to_pandas().query("detector == 'keyed probes'")
    schedule, Pace.start = experiment.schedule, start
    slots = range(len(verdicts))
    last_ticks = schedule.ticks("bob", schedule.window * (np.array(slots) + 1) - 1) + schedule.burst_ticks
    if schedule.uplink:
        last_ticks = schedule.uplink_ticks(slots) + schedule.uplink_burst_ticks
    late_ms = 1e3 * (verdicts["unix_s"] - air_began_s.value - last_ticks / experiment.radio.sample_rate_hz)
    first_ms, late_ms = late_ms[verdicts["time_s"] <= 5].max(), late_ms[verdicts["time_s"] > 5]
    print(
        f"{name} {' '.join(overrides)}, paced: verdicts take {late_ms.median():.1f} ms, "
        f"and {late_ms.quantile(0.99):.1f} ms at the 99th percentile; "
        f"{np.mean(late_ms > 1e3 * schedule.frame_s):.2%} come after the next frame's end. "
        f"In the first 5 s, while kernels load, the slowest takes {first_ms:.0f} ms"
    )


if __name__ == "__main__":
    free_running(14)  # which warms the caches
    from_the_command()  # first, since a child's peak is never below that of this process
    from_python()
    logging_cost()
    continuous_iq()
    paced("sim-pilot-attack", "duration_s=60")
    paced("sim-office", "probing.rate_hz=2000", "duration_s=45")
