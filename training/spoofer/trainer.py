"""Training each attacker in turn, and trying her against the detector."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from ...air.road import (
    MODEL_FILES,
    RoadScene,
    RoadSettings,
    SpooferSettings,
    detector_for,
    draw_traffic,
    load_attacker,
    pass_alarms,
    simulate_passes,
    with_tracks,
)
from ...base import Settings
from ...models.roadside import SHIPPED_DETECTOR
from ...sensing import SensingSettings
from ..job import Job
from .evasion import train_evader
from .ppo import train_policy


class SpooferTraining(Settings):
    attackers: tuple[Literal["ppo", "ppo-unmasked", "evader"], ...] = ("ppo", "ppo-unmasked", "evader")
    roadside: SensingSettings = SensingSettings()
    road: RoadSettings = RoadSettings()
    spoofer: SpooferSettings = SpooferSettings()
    detector: str = SHIPPED_DETECTOR
    episodes: int = Field(1600, ge=1, le=10**7)
    generations: int = Field(12, ge=1, le=10_000)
    plans: int = Field(25, ge=4, le=10_000)
    """In one of the evader's generations. Each is tried on `passes` vehicles."""
    passes: int = Field(18, ge=1, le=10_000)
    test_passes: int = Field(60, ge=1, le=100_000)


PRESETS = {
    "quick": SpooferTraining(),
    "paper": SpooferTraining(episodes=8000, generations=30, plans=60, passes=36),
}


def train(settings: SpooferTraining, job: Job) -> dict[str, Any]:
    """An attacker whose file is already there is not trained again."""
    scene = RoadScene(settings.roadside, with_tracks(settings.road, job.data), settings.spoofer)
    detector, rng = detector_for(scene, settings.detector), np.random.default_rng([job.seed, 3])
    figures: dict[str, Any] = {}
    for name in settings.attackers:
        path = job.out / MODEL_FILES[name]
        if not path.exists():
            draft = path.with_name(f"unfinished-{path.name}")
            if name == "evader":
                sizes = settings.generations, settings.plans, settings.passes
                plan = train_evader(scene, detector, *sizes, job.seed, job.advance)
                draft.write_text(plan.model_dump_json(indent=2) + "\n", "utf-8")
            else:
                train_policy(scene, settings.episodes, job, draft, is_masked=name == "ppo")
            draft.rename(path)
        passes = simulate_passes(
            scene, draw_traffic(scene, rng), rng, load_attacker(name, path), settings.test_passes
        )
        is_caught = pass_alarms(passes, scene, detector).any(axis=1)
        figures[name] = {
            "spoofed": float(np.mean([each.is_spoofed for each in passes])),
            "alarms": float(is_caught.mean()),
            "median_peak_error_deg": float(np.median([each.errors[:, 0].max() for each in passes])),
            "median_peak_error_m_s": float(np.median([each.errors[:, 1].max() for each in passes])),
        }
    return figures
