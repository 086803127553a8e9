"""Vehicles that drive past the unit: straight on, across one lane, or across two."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base import Floats, db_to_power
from ...sensing import SensingSettings
from .settings import RoadScene

MANOEUVRES = {
    "near lane": (0, 0),
    "middle lane": (1, 1),
    "far lane": (2, 2),
    "change outwards": (0, 1),
    "change inwards": (2, 1),
    "double change": (0, 2),
}
"""The lane that each starts in, and the one that it ends in."""

_LEAD_M, _LEAD_S = 1.0, 0.25
_LANE_KEEPING_M = 0.2
_ACCELERATION_M_S2 = 0.3
_SPARE_S = 1.65


@dataclass(frozen=True)
class Vehicle:
    name: str
    """Its manoeuvre, or its name in a recording."""
    states: Floats
    """(slots, 4): metres along the road and across it, then the two speeds."""
    sections_m2: Floats
    """(slots,)."""


def slots_on_the_road(settings: SensingSettings) -> int:
    """A track, and time to reach the entry before it."""
    return settings.track_slots + round(_SPARE_S / settings.period_s)


def arriving(
    name: str, states: Floats, size_db: float, scene: RoadScene, rng: np.random.Generator
) -> Vehicle:
    """Move a path along the road, so that it starts just short of the entry."""
    entry_m = states[0, 1] / math.tan(math.radians(scene.sensing.entry_deg))
    start_m = entry_m - _LEAD_M - _LEAD_S * states[0, 2] * rng.uniform(0.8, 1.2)
    sections_db = rng.normal(scene.road.section_dbsm + size_db, scene.road.scintillation_db, len(states))
    return Vehicle(name, states + np.array([start_m - states[0, 0], 0, 0, 0]), db_to_power(sections_db))


def manoeuvring(name: str, scene: RoadScene, rng: np.random.Generator) -> Vehicle:
    times_s = np.arange(slots_on_the_road(scene.sensing)) * scene.sensing.period_s
    speed, push = rng.uniform(*scene.road.speeds_m_s), rng.uniform(-1, 1) * _ACCELERATION_M_S2
    pushed_s = np.minimum(times_s, speed / -push) if push < 0 else times_s
    first_m, last_m = (scene.road.lanes_m[lane] + rng.normal(0, _LANE_KEEPING_M) for lane in MANOEUVRES[name])
    start_s, length_s = rng.uniform(0.3, 0.8), rng.uniform(2.4, 3.0)
    turn = np.pi * np.clip((times_s - start_s) / length_s, 0, 1)
    states = [
        speed * pushed_s + push * pushed_s**2 / 2,
        first_m + (last_m - first_m) * (1 - np.cos(turn)) / 2,
        speed + push * pushed_s,
        (last_m - first_m) * np.sin(turn) * np.pi / (2 * length_s),
    ]
    return arriving(name, np.stack(states, axis=1), 0.0, scene, rng)


def manoeuvres(scene: RoadScene, rng: np.random.Generator) -> Iterator[Vehicle]:
    """Without end, and each of the six once in every six."""
    while True:
        for name in rng.permutation(list(MANOEUVRES)).tolist():
            yield manoeuvring(name, scene, rng)
