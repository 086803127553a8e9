"""Beyond the paper: each physics test against each attacker, on made-up traffic and on recorded vehicles."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...air.road import (
    Attacker,
    Pass,
    RoadScene,
    load_attacker,
    pass_alarms,
    pass_scores,
    passes_of,
    simulate_passes,
    usable_recordings,
)
from ...base import Flags, Floats, InputError
from ...models.roadside import TESTS, FusedDetector, alarmed, fit_limits, judge_replica
from ...models.runtime import shipped_path
from ...sensing import Reflection, SensingSettings, measure, noisy_pulses
from ..study import Study

HONEST = "honest"

_FOLDS = 5
_MOST_VEHICLES = 2000

Passes = Mapping[str, Sequence[Pass]]
"""By attacker, and under `HONEST`."""


def _tabulate(study: Study, passes: Passes, alarms: Mapping[str, Flags]) -> dict[str, Any]:
    """`alarms` is (passes, tests). An attacker is scored on the passes that she really spoofed."""
    rows = []
    figures: dict[str, Any] = {}
    for name, tried in passes.items():
        raised = alarms[name][[name == HONEST or each.is_spoofed for each in tried]]
        fused = float(raised.any(axis=1).mean()) if len(raised) else None
        shares = (
            [f"{share:.1%}" for share in (*raised.mean(axis=0), fused)]
            if len(raised)
            else ["-"] * (len(TESTS) + 1)
        )
        rows.append((name, f"{len(raised)}/{len(tried)}", *shares))
        figures[name] = {"passes": len(tried), "scored": len(raised), "alarms": fused}
    study.page.table(("Traffic", "Scored", *TESTS, "Fused"), rows)
    unseen = {
        name: _unseen(passes[name], alarms[name]) for name in passes if not alarms[name].any(axis=1).all()
    }
    cells = (
        "{share:.0%}",
        "{median_peak_deg:.1f}°, {largest_deg:.1f}°",
        "{median_peak_m_s:.2f}, {largest_m_s:.2f} m/s",
    )
    study.page.paragraph(
        "The largest error of a pass, among those that raised no alarm: the median, and the worst."
    )
    study.page.table(
        ("Traffic", "No alarm", "Bearing", "Radial speed"),
        [(name, *(cell.format(**found) for cell in cells)) for name, found in unseen.items()],
    )
    return figures | {"unseen": unseen}


def _unseen(passes: Sequence[Pass], alarms: Flags) -> dict[str, float]:
    is_unseen = ~alarms.any(axis=1)
    peaks = np.array([each.errors.max(axis=0) for each in passes])[is_unseen]
    figures = np.percentile(peaks, [50, 100], axis=0).ravel().tolist()
    names = ("median_peak_deg", "median_peak_m_s", "largest_deg", "largest_m_s")
    return {"share": float(np.mean(is_unseen)), **dict(zip(names, figures, strict=True))}


def each_attacker(study: Study, scene: RoadScene, detector: FusedDetector, passes: Passes) -> dict[str, Any]:
    study.page.heading("Physics")
    study.page.paragraph(
        "The share of passes on which each test raises an alarm. An attacker is scored where she put the "
        "track off by 1° or 1 m/s in a quarter of its slots. The evader was trained against the fusion."
    )
    alarms = {name: pass_alarms(tried, scene, detector) for name, tried in passes.items()}
    return _tabulate(study, passes, alarms)


def recorded_vehicles(
    study: Study,
    path: Path,
    scene: RoadScene,
    detector: FusedDetector,
    attackers: Mapping[str, Attacker],
    rng: np.random.Generator,
) -> dict[str, Any]:
    """Each pass is judged by thresholds from the honest passes of other vehicles."""
    recordings = usable_recordings(path, scene)
    names = rng.permutation(sorted({each.vehicle for each in recordings})).tolist()[:_MOST_VEHICLES]
    if len(names) < _FOLDS:
        raise InputError(
            f"{path} has {len(names)} usable vehicles, and cross-validation needs {_FOLDS} or more"
        )
    fold_of = {name: number % _FOLDS for number, name in enumerate(names)}
    by_recording = [list(passes_of(each, scene, rng)) for each in recordings if each.vehicle in fold_of]
    passes, evader = {}, load_attacker("evader", shipped_path("rsu-evader-ngsim.json"))
    for number, (name, attacker) in enumerate({HONEST: None, **attackers, "evader": evader}.items()):
        study.advance("Driving recorded vehicles", number, len(attackers) + 1)
        most = (1 if attacker else 4) * (1 if study.is_quick else 3)
        vehicles = [theirs[index] for theirs in by_recording for index in rng.permutation(len(theirs))[:most]]
        passes[name] = simulate_passes(scene, vehicles, rng, attacker)
    scores: dict[str, Floats] = {
        name: pass_scores(tried, scene, detector.logic) for name, tried in passes.items()
    }
    folds = {name: np.array([fold_of[each.name] for each in tried]) for name, tried in passes.items()}
    alarms = {name: np.zeros(found.shape, bool) for name, found in scores.items()}
    for fold in range(_FOLDS):
        limits = fit_limits(scores[HONEST][folds[HONEST] != fold])
        for name, raised in alarms.items():
            raised[folds[name] == fold] = alarmed(scores[name][folds[name] == fold], limits)
    study.page.heading("Recorded vehicles")
    study.page.paragraph(
        f"{len(names)} vehicles from {path.name}, in {_FOLDS} folds by vehicle. Their echoes are "
        "simulated. The formulas are still those of the made-up traffic, with only their threshold set anew. "
        "The evader here was trained on NGSIM's US-101, against thresholds from all of its vehicles."
    )
    return {"vehicles": len(names), **_tabulate(study, passes, alarms)}


def doppler_radar(study: Study, rng: np.random.Generator) -> dict[str, float]:
    settings = SensingSettings(antennas=1, frequency_hz=2.475e9, slot_s=0.1, pulses=250, period_s=0.2)
    amplitude, slots, shares = (1e3 * settings.noise_power) ** 0.5, 1000 if study.is_quick else 10_000, {}
    cases = {HONEST: (100.0, 0.0), **{f"{hertz} Hz": (hertz, 1e-3) for hertz in (50, 100, 150, 200, 400)}}
    for name, (doppler_hz, step_s) in cases.items():
        echo = Reflection(amplitude, 0.0, 0.0, doppler_hz, step_s)
        sightings = (measure(noisy_pulses([echo], settings, rng), 0.0, settings) for _ in range(slots))
        shares[name] = sum(bool(judge_replica(each, settings).alarms) for each in sightings) / slots
    study.page.heading("One antenna at 2.475 GHz")
    study.page.paragraph(
        f"The share of {slots:,} slots of 100 ms that show a replica, at 30 dB SNR, for a surface "
        "with 1 ms steps. The nearer its spoof is to 0 Hz, the smaller are its steps."
    )
    study.page.table(list(shares), [[f"{share:.1%}" for share in shares.values()]])
    return shares
