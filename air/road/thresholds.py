"""Setting a detector's thresholds on the honest traffic of a scene."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ...base import Advance, Flags, Floats, InputError, ignore_progress
from ...models.roadside import FusedDetector, Limit, TrackLogic, alarmed, fit_limits, track_scores
from .passes import Pass, simulate_passes
from .settings import RoadScene
from .traffic import draw_traffic

_HONEST_PASSES = 240


def pass_scores(passes: Sequence[Pass], scene: RoadScene, logic: TrackLogic | None) -> Floats:
    """(passes, tests)."""
    return np.array([track_scores(each.track, scene.sensing, logic) for each in passes])


def pass_alarms(passes: Sequence[Pass], scene: RoadScene, detector: FusedDetector) -> Flags:
    """(passes, tests)."""
    return alarmed(pass_scores(passes, scene, detector.logic), detector.limits)


def honest_limits(
    scene: RoadScene, logic: TrackLogic | None, rng: np.random.Generator, count: int = _HONEST_PASSES
) -> dict[str, Limit]:
    passes = simulate_passes(scene, draw_traffic(scene, rng), rng, count=count)
    return fit_limits(pass_scores(passes, scene, logic))


def honest_conditions(scene: RoadScene) -> dict[str, Any]:
    """All that honest scores depend on, as a detector's file records it. A table is not named there."""
    road = scene.road.model_dump(mode="json", exclude={"paced", "tracks"})
    return {**scene.sensing.model_dump(mode="json"), **road, "is_recorded": bool(scene.road.tracks)}


def detector_for(scene: RoadScene, source: str | Path, advance: Advance = ignore_progress) -> FusedDetector:
    """The file's thresholds if they were set for this scene, and else new ones, which takes a few seconds.

    The formulas are left out if they were learned on tracks of another length.
    """
    logic = TrackLogic(source)
    if not scene.road.tracks and logic.about.get("conditions") == honest_conditions(scene):
        try:
            limits = TypeAdapter(dict[str, Limit]).validate_python(logic.about.get("limits"))
        except ValidationError as error:
            raise InputError(f"the model {source} has malformed thresholds; train it again") from error
        return FusedDetector(scene.sensing, logic, limits)
    advance("Setting thresholds on honest passes", 0, 1)
    fitting = logic if logic.slots == scene.sensing.track_slots else None
    return FusedDetector(scene.sensing, fitting, honest_limits(scene, fitting, np.random.default_rng(0)))
