"""Running each part of the study, and gathering its claims and figures."""

import tempfile
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...air.road import (
    ATTACKERS,
    MODEL_FILES,
    Attacker,
    Pass,
    RoadScene,
    detector_for,
    drives,
    load_attacker,
    manoeuvres,
    simulate_passes,
    usable_recordings,
)
from ...experiments.train import train_model
from ...models.roadside import SHIPPED_DETECTOR, FusedDetector
from ..study import Findings, Study
from . import attack, detection, physics, slot

_QUICK_TRACKS, _FULL_TRACKS = 120, 600


def reproduce(study: Study) -> Findings:
    scene, rng = RoadScene(), np.random.default_rng([study.seed, 8])  # no trainer draws from this stream
    if study.data:
        usable_recordings(study.data, scene)  # a bad file should not cost the whole study
    detector, attackers = _models(study, scene)
    assert detector.logic
    study.advance("Spoofing one slot", 0, 1)
    claims = slot.spoofing_sets(study) + slot.spoofed_bearings(study, rng)

    count = _QUICK_TRACKS if study.is_quick else _FULL_TRACKS
    passes, spoofed = _drive_past(study, scene, attackers, count, rng)

    study.advance("Drawing the figures", 0, 1)
    claims += attack.learning(study, scene, attackers, rng)
    claims += attack.beam_tracking(study, scene, attackers, spoofed, rng)
    claims += detection.kinds_of_track(study, detector.logic, passes[physics.HONEST])
    detected = detection.confusion(study, scene, detector, passes[physics.HONEST], spoofed)
    figures = {
        **detected.figures,
        "honest_tracks": count,
        "spoofed_tracks": len(spoofed),
        "attackers": physics.each_attacker(study, scene, detector, passes),
        "recorded": study.data
        and physics.recorded_vehicles(study, study.data, scene, detector, attackers, rng),
        "doppler_radar": physics.doppler_radar(study, rng),
    }
    verdict = (
        "In simulation, on {} honest and {} spoofed tracks, STL is right on {stl_accuracy:.1%} and deep "
        "clustering on {benchmark_accuracy:.1%}. STL fused with physics is right on {fused_accuracy:.1%}."
    )
    return Findings(
        verdict.format(count, len(spoofed), **detected.figures), claims + detected.claims, figures
    )


def _drive_past(
    study: Study, scene: RoadScene, attackers: dict[str, Attacker], count: int, rng: np.random.Generator
) -> tuple[dict[str, list[Pass]], list[Pass]]:
    """The passes by attacker, and `count` that masked PPO succeeded in spoofing."""
    vehicles = manoeuvres(scene, rng)
    passes = {physics.HONEST: simulate_passes(scene, vehicles, rng, count=count)}
    for number, (name, attacker) in enumerate(attackers.items()):
        study.advance("Driving past each attacker", number, len(attackers))
        tries = count if name in ("ppo", "evader") else count // 4
        passes[name] = simulate_passes(scene, vehicles, rng, attacker, tries)
    more = (drive.finish(attackers["ppo"]) for drive in islice(drives(scene, vehicles, rng), 3 * count))
    return passes, list(islice((each for each in chain(passes["ppo"], more) if each.is_spoofed), count))


def _models(study: Study, scene: RoadScene) -> tuple[FusedDetector, dict[str, Attacker]]:
    """The shipped ones for a quick study, and else newly trained ones."""
    if study.is_quick:
        return detector_for(scene, SHIPPED_DETECTOR), {name: load_attacker(name) for name in ATTACKERS}
    with tempfile.TemporaryDirectory() as scratch:
        detecting, attacking = Path(scratch, "detector"), Path(scratch, "attackers")
        source = detecting / f"{SHIPPED_DETECTOR}.onnx"
        train_model("rsu-detector", detecting, seed=study.seed, advance=study.advance)
        train_model(
            "rsu-attacker",
            attacking,
            seed=study.seed,
            overrides=[f"detector={source}"],
            advance=study.advance,
        )
        files = {name: attacking / file for name, file in MODEL_FILES.items()}
        return detector_for(scene, source), {name: load_attacker(name, files.get(name)) for name in ATTACKERS}
