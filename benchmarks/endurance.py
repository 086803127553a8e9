"""The long runs: the weakest Eve, an honest hour's false alarms, and a million probes with faults."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from plsbench.base import power_to_db
from plsbench.experiments.experiment import load_experiment
from plsbench.models.pilots import evidence_threshold
from plsbench.traces.run import read_run

from soak import soak
from timing import command

HONEST_HOUR = (
    "duration_s=3600",
    "attack.during_s=[]",
    "record.probes=false",
    "air.front_end.power_wander_db=10",
    "air.front_end.distortion_db=-25",
    "guard.false_alarms_per_hour=100",
)


def honest_hour():
    """One run. Its logged margins also show what the uplink would have flagged at other settings."""
    experiment = load_experiment("sim-pilot-attack", HONEST_HOUR)
    with tempfile.TemporaryDirectory() as folder:
        summary, _, _ = command(
            "run", "sim-pilot-attack", "--out", folder, *(f"--set={s}" for s in HONEST_HOUR)
        )
        verdicts = read_run(folder).table("alice", "verdicts").to_pandas()
    print(f"set to 100 an hour: {len(summary['alarms'])} alarms")
    for name, score in summary["detectors"].items():
        print(f"  {name}: {score['false_alarms']:,} of {score['honest']:,} windows")
    margin_db, chance = (
        verdicts.query("detector == 'keyed uplink'")["margin_db"],
        experiment.guard.window_s / 3600 / 6,
    )
    for per_hour in (0.1, 1, 10, 100, 1000):
        shift_db = power_to_db(
            evidence_threshold(52, per_hour * chance) / evidence_threshold(52, 100 * chance)
        )
        flagged, bound = int(np.sum(margin_db > shift_db)), stats.poisson.ppf(0.99, per_hour)
        print(f"  at {per_hour:g} an hour the uplink flags {flagged}; the 99% Poisson bound is {bound:.0f}")


def sensitivity():
    """Eve stands as far from Alice as Bob does. Each share is of the windows in 20 s of her attack."""
    for power_db in (0, -5, -10, -15, -20, -25, -30):
        with tempfile.TemporaryDirectory() as folder:
            settings = (f"attack.power_db={power_db}", "attack.during_s=[[4, 24]]", "duration_s=24")
            summary, _, _ = command(
                "run", "sim-pilot-attack", "--out", folder, *(f"--set={s}" for s in settings)
            )
        shares = (f"{name} {s['detected'] / s['attacked']:.0%}" for name, s in summary["detectors"].items())
        delay = f"{summary['alarms'][0]['start_s'] - 4:.2f} s" if summary["alarms"] else "never"
        print(f"Eve at {power_db} dB: alarm after {delay}; {', '.join(shares)}")


def faults():
    with tempfile.TemporaryDirectory() as folder:
        summary, dealt, memory_mb = soak(Path(folder), probes=10**6, fault_every_s=2, seed=1)
        keys = {Path(folder, name, f"{name}.key").read_bytes() for name in ("alice", "bob")}
    verdict = "matching" if len(keys) == 1 else "DIFFERENT"
    early, late = (np.median(part) for part in np.array_split(memory_mb, 4)[::3])
    print(
        f"soak: {summary['probes_sent']:,} probes, {dict(dealt)}, {summary['restarts']} restarts, "
        f"{summary['dropped_messages']}; {summary['secret_bits']:,} bits, {verdict}; "
        f"the hosts held {early:.0f} MB in the first quarter and {late:.0f} MB in the last"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("sensitivity", "honest_hour", "faults"):
        globals()[name]()
