"""The simulated road, and the surface beside it. The defaults are the paper's where it gives any."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from ...base import InputError, Settings
from ...sensing import SensingSettings

AttackerName = Literal["ppo", "ppo-unmasked", "greedy", "waiting", "smooth", "evader"]
ATTACKERS: tuple[AttackerName, ...] = get_args(AttackerName)


class RoadSettings(Settings):
    lanes_m: tuple[float, float, float] = (17.5, 21.0, 24.5)
    """How far each lane's middle is from the unit."""
    speeds_m_s: tuple[float, float] = (8.0, 11.0)
    section_dbsm: float = Field(7.0, ge=-30, le=40)
    """A car's radar cross section. A recorded vehicle's grows with the ground that it covers."""
    scintillation_db: float = Field(1.0, ge=0, le=10)
    """The deviation of the section from slot to slot."""
    tracks: Path | None = None
    """A table of recorded tracks, to drive in place of the six manoeuvres."""
    paced: bool = False
    """Keep to the wall clock, as a run with a dashboard always does."""

    @model_validator(mode="after")
    def _must_ascend(self) -> Self:
        if not 2 <= self.lanes_m[0] < self.lanes_m[1] < self.lanes_m[2] <= 50:
            raise ValueError("lanes_m should be three rising distances, within 2 to 50 m")
        if not 0.5 <= self.speeds_m_s[0] <= self.speeds_m_s[1] <= 60:
            raise ValueError("speeds_m_s should be the lowest and the highest speed, within 0.5 to 60 m/s")
        return self


class SpooferSettings(Settings):
    attacker: AttackerName = "ppo"
    model: str | None = None
    """A file from `plsbench train rsu-attacker`, in place of the shipped one."""
    schedule_s: tuple[tuple[float, float], ...] = Field((), max_length=10_000)
    """She is on from the first time of each pair until the second."""
    position_m: tuple[float, float] = (5.0, 15.0)
    area_m2: float = Field(0.05, gt=0, le=100)
    efficiency: float = Field(0.8, gt=0, le=1)
    gain: float = Field(1.0, gt=0, le=1e4)
    """On the echo's amplitude. The paper has 32, its number of elements, which counts the area twice."""
    step_s: float = Field(1e-3, ge=1e-5, le=0.1)
    """How long the surface holds a phase."""
    longest_delay_s: float = Field(0.32e-6, ge=0, le=1e-3)

    @field_validator("position_m")
    @classmethod
    def _must_face_the_unit(cls, position: tuple[float, float]) -> tuple[float, float]:
        if not (1 <= position[1] <= 1000 and abs(position[0]) <= 1000):
            raise ValueError("should be on the road's side of the unit, 1 to 1,000 m across")
        return position

    @field_validator("schedule_s")
    @classmethod
    def _must_run_forwards(cls, pairs: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        if not all(0 <= start < end for start, end in pairs):
            raise ValueError("should be pairs of a start and a later end, such as [[10, 20]]")
        return pairs

    @property
    def range_m(self) -> float:
        return math.hypot(*self.position_m)

    @property
    def cosine(self) -> float:
        return self.position_m[0] / self.range_m

    def section_m2(self, wavelength_m: float) -> float:
        return 4 * math.pi * self.efficiency * (self.gain * self.area_m2 / wavelength_m) ** 2


@dataclass(frozen=True)
class RoadScene:
    sensing: SensingSettings = field(default_factory=SensingSettings)
    road: RoadSettings = field(default_factory=RoadSettings)
    spoofer: SpooferSettings = field(default_factory=SpooferSettings)

    def __post_init__(self) -> None:
        steps = self.sensing.slot_s / self.spoofer.step_s
        if not math.isclose(steps, round(steps)):
            raise InputError("a slot should hold a whole number of spoofer.step_s; change either")
