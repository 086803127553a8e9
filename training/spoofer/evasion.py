"""An attacker trained against the fused detector, to cause the largest error that raises no alarm.

A policy that explores at random is caught in every episode, and so learns nothing. She searches over whole
plans instead, by the cross-entropy method, and has a better surface than the paper's: see `Mimic`.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from ...air.road import Mimic, RoadScene, Vehicle, draw_traffic, pass_alarms, simulate_passes
from ...base import Advance, Floats
from ...models.roadside import FusedDetector

# Each number of a plan: where the search starts, how widely, and its bounds.
_SEARCH = {
    "start": (-0.03, 0.025, -1, 1),
    "length": (0.07, 0.03, 0, 2),
    "power_db": (-2, 3, -30, 30),
    "power_slope_db": (0, 30, -1e3, 1e3),
    "speed_m_s": (0, 0.3, -30, 30),
    "speed_slope_m_s": (0, 8, -1e3, 1e3),
    "phase_deg": (120, 40, -360, 360),
}
_ELITE = 0.2
_MEMORY = 0.3


def unseen_error(
    plan: Mimic, scene: RoadScene, detector: FusedDetector, vehicles: Sequence[Vehicle], seed: list[int]
) -> float:
    """The mean over passes of the largest error, in degrees or m/s, cubed. A pass with an alarm counts as 0.

    Without the cube her best plan is to rest, and to collect the error that noise alone makes.
    """
    if not (tried := simulate_passes(scene, vehicles, np.random.default_rng(seed), plan)):
        return 0.0
    is_unseen = ~pass_alarms(tried, scene, detector).any(axis=1)
    return float(np.mean(is_unseen * np.array([each.errors.max() ** 3 for each in tried])))


def train_evader(
    scene: RoadScene,
    detector: FusedDetector,
    generations: int,
    plans: int,
    passes: int,
    seed: int,
    advance: Advance,
) -> Mimic:
    rng = np.random.default_rng(seed)
    vehicles = draw_traffic(scene, rng)
    mean, spread, lowest, highest = np.array(list(_SEARCH.values()), float).T

    def plan(numbers: Floats) -> Mimic:
        return Mimic.model_validate(dict(zip(_SEARCH, numbers.round(4).tolist(), strict=True)))

    for generation in range(generations):
        drawn = np.clip(rng.normal(mean, spread, (plans, len(mean))), lowest, highest)
        # All plans of a generation meet the same vehicles, so that luck does not rank them.
        met = list(itertools.islice(vehicles, passes))
        errors = [unseen_error(plan(each), scene, detector, met, [seed, 2, generation]) for each in drawn]
        elite = drawn[np.argsort(errors)[-max(round(_ELITE * plans), 2) :]]
        spread = np.sqrt(_MEMORY * spread**2 + (1 - _MEMORY) * np.mean((elite - mean) ** 2, axis=0))
        mean = elite.mean(axis=0)
        advance("Searching for an unseen attack", generation + 1, generations)
    return plan(mean)
