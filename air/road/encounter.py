"""A vehicle and the surface in one slot: what the attacker knows, what she may do, and what comes back."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base import SPEED_OF_LIGHT_M_S, Flags, Floats
from ...sensing import Reflection, Sighting, beam_gain, feasible_spoofs, path_gain, position_m
from .settings import RoadScene
from .vehicles import Vehicle

SPOOFS = 100
"""The frequencies that a surface chooses from, as in eq. 23."""

_MOST_ACCELERATION_M_S2, _MOST_SLIP_M, _MOST_SIDESTEP_M = 3.0, 1.0, 0.3  # eq. 20
_BROADSIDE = 0.1


class State(NamedTuple):
    """The paper's state of a vehicle."""

    x_m: float
    y_m: float
    speed_m_s: float
    """Along the road."""

    def after(self, sighting: Sighting) -> "State":
        """Eq. 8. Near broadside its speed is singular, and stays as it was."""
        is_singular = abs(sighting.cosine) < _BROADSIDE
        speed_m_s = self.speed_m_s if is_singular else sighting.radial_m_s / sighting.cosine
        return State(*position_m(sighting.range_m, sighting.cosine), speed_m_s)

    def inconsistency(self, following: "State", period_s: float) -> float:
        """By how much the step breaks eq. 20. The attacker's reward is minus this."""
        return (
            max(abs(following.speed_m_s - self.speed_m_s) - _MOST_ACCELERATION_M_S2 * period_s, 0)
            + max(abs(following.x_m - self.x_m - self.speed_m_s * period_s) - _MOST_SLIP_M, 0)
            + max(abs(following.y_m - self.y_m) - _MOST_SIDESTEP_M, 0)
        )


class Spoof(NamedTuple):
    doppler_hz: float
    is_smooth: bool = False
    """The phase runs on without steps, which is beyond the paper's surface."""
    reflectance: complex = 1.0


@dataclass(frozen=True)
class Encounter:
    """She knows the vehicle's true state, the beam, and what the unit sensed in the slot before."""

    scene: RoadScene
    truth: State
    sensed: State
    beam: float
    vehicle: Reflection
    aligned_amplitude: float
    """The vehicle's, were the beam right on it."""

    @classmethod
    def at(
        cls, scene: RoadScene, vehicle: Vehicle, slot: int, beam: float, sensed: State | None
    ) -> "Encounter":
        sensing, (x, y, along, across) = scene.sensing, vehicle.states[slot].tolist()
        range_m = math.hypot(x, y)
        gain = path_gain(range_m, float(vehicle.sections_m2[slot]), sensing.wavelength_m)
        echo = Reflection(
            gain * complex(beam_gain(x / range_m, beam, sensing.senders)),
            range_m,
            x / range_m,
            (x * along + y * across) / range_m * sensing.hertz_per_m_s,
        )
        return cls(scene, State(x, y, along), sensed or State(x, y, along), beam, echo, abs(gain))

    @cached_property
    def surface(self) -> Reflection:
        """At full strength, delayed to the vehicle's range. It has no amplitude where it cannot be."""
        sensing, spoofer = self.scene.sensing, self.scene.spoofer
        gain = path_gain(spoofer.range_m, spoofer.section_m2(sensing.wavelength_m), sensing.wavelength_m)
        delay_s = 2 * (self.vehicle.range_m - spoofer.range_m) / SPEED_OF_LIGHT_M_S
        gain *= complex(beam_gain(spoofer.cosine, self.beam, sensing.senders))
        is_in_reach = 0 <= delay_s <= spoofer.longest_delay_s
        return Reflection(gain * is_in_reach, self.vehicle.range_m, spoofer.cosine, 0.0, spoofer.step_s)

    @property
    def spoofs_hz(self) -> Floats:
        """One period of the staircase, about 0 Hz: its strongest line is the alias nearest to that."""
        return (np.arange(1, SPOOFS + 1) / SPOOFS - 0.5) / self.scene.spoofer.step_s

    @cached_property
    def feasible(self) -> Flags:
        """Which of `spoofs_hz` would outdo the vehicle."""
        if not self.surface.amplitude:
            return np.zeros(SPOOFS, bool)
        return feasible_spoofs(self.vehicle, self.surface, self.spoofs_hz, self.scene.sensing.slot_s)

    def reflections(self, spoof: Spoof | None) -> list[Reflection]:
        """A surface at rest sends nothing back to the unit."""
        if not spoof:
            return [self.vehicle]
        spoofed = self.surface._replace(
            amplitude=self.surface.amplitude * spoof.reflectance,
            doppler_hz=spoof.doppler_hz,
            step_s=0.0 if spoof.is_smooth else self.surface.step_s,
        )
        return [self.vehicle, spoofed]
