"""A vehicle's pass on the slot model, in closed loop: the unit's own estimator and tracker steer the beam."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...base import Floats, InputError
from ...sensing import Sighting, Track, Tracker, measure, noisy_pulses
from .attackers import Attacker
from .encounter import Encounter, Spoof, State
from .settings import RoadScene
from .vehicles import Vehicle

TRUTH = np.dtype([(name, float) for name in ("range_m", "cosine", "radial_m_s", "aligned_snr")])
_MOST_UNSEEN = 200


@dataclass(frozen=True)
class Pass:
    name: str
    track: Track
    truth: Track
    """A record a slot, with the fields of `TRUTH`."""
    errors: Floats
    """(slots, 2), as from `sensing_errors`."""

    @property
    def is_spoofed(self) -> bool:
        return is_spoofed(self.errors)


def truth_of(encounter: Encounter) -> tuple[float, float, float, float]:
    sensing, (_, range_m, cosine, doppler_hz, _) = encounter.scene.sensing, encounter.vehicle
    return (
        range_m,
        cosine,
        doppler_hz / sensing.hertz_per_m_s,
        encounter.aligned_amplitude**2 / sensing.noise_power,
    )


def sensing_errors(track: Track, truth: Track, detection_snr: float) -> Floats:
    """(slots, 2): degrees of bearing and m/s of radial speed. None where the vehicle is out of reach."""
    bearing_deg = np.degrees(np.arccos(track["cosine"]) - np.arccos(truth["cosine"]))
    errors = np.abs(np.stack([bearing_deg, track["radial_m_s"] - truth["radial_m_s"]], axis=1))
    return np.asarray(errors * (track["is_seen"] | (truth["aligned_snr"] > 2 * detection_snr))[:, None])


def is_spoofed(errors: Floats) -> bool:
    """Off by more than 1 degree or 1 m/s in at least a quarter of the slots."""
    return bool(np.mean(errors.max(axis=1) > 1) >= 0.25)


def sight(encounter: Encounter, spoof: Spoof | None, rng: np.random.Generator) -> Sighting:
    """Both echoes have the vehicle's delay, so the range is true but for an efficient estimator's noise."""
    sensing = encounter.scene.sensing
    sighting = measure(noisy_pulses(encounter.reflections(spoof), sensing, rng), 0.0, sensing)
    return sighting._replace(
        range_m=rng.normal(encounter.vehicle.range_m, sensing.deviations(sighting.snr)[0])
    )


class Drive:
    """It begins with the slot in which the unit finds the vehicle. Until then the surface rests."""

    def __init__(self, scene: RoadScene, vehicle: Vehicle, rng: np.random.Generator) -> None:
        self._scene, self._vehicle, self._rng, self._slot = scene, vehicle, rng, 0
        self.tracker, self._truth = Tracker(scene.sensing), np.zeros(scene.sensing.track_slots, TRUTH)
        self.encounter = Encounter.at(scene, vehicle, 0, self.tracker.beam, None)
        while not self.is_found and self._slot + scene.sensing.track_slots < len(vehicle.states):
            self.step(None)

    @property
    def is_found(self) -> bool:
        return len(self.tracker.track) > 0

    def step(self, spoof: Spoof | None) -> float:
        """Sense one slot, and give by how much the track then breaks eq. 20."""
        (near_m, far_m), spill_m = self.tracker.gate_m, self._scene.sensing.metres_per_sample / 2
        sighting = sight(self.encounter, spoof, self._rng)
        is_in_gate = near_m - spill_m <= self.encounter.vehicle.range_m <= far_m + spill_m
        self.tracker.update(sighting if is_in_gate else sighting._replace(snr=1.0))
        sensed: State | None = None
        if slots := len(self.tracker.track):
            self._truth[slots - 1] = truth_of(self.encounter)
            sensed = self.encounter.sensed.after(self.tracker.latest)
        breach = self.encounter.sensed.inconsistency(sensed, self._scene.sensing.period_s) if sensed else 0.0
        self._slot += 1
        self.encounter = Encounter.at(self._scene, self._vehicle, self._slot, self.tracker.beam, sensed)
        return breach

    def finish(self, attacker: Attacker | None) -> Pass:
        while not self.tracker.is_done:
            self.step(attacker(self.encounter) if attacker else None)
        errors = sensing_errors(self.tracker.track, self._truth, self._scene.sensing.detection_snr)
        return Pass(self._vehicle.name, self.tracker.track, self._truth, errors)


def drives(scene: RoadScene, vehicles: Iterable[Vehicle], rng: np.random.Generator) -> Iterator[Drive]:
    """Of the vehicles that the unit finds."""
    unseen = 0
    for vehicle in vehicles:
        drive = Drive(scene, vehicle, rng)
        unseen = 0 if drive.is_found else unseen + 1
        if drive.is_found:
            yield drive
        elif unseen == _MOST_UNSEEN:
            raise InputError(
                f"the unit found none of {unseen} vehicles in a row; they should move, pass within its "
                "entry_range_m, and be near enough for its power_dbm"
            )


def simulate_passes(
    scene: RoadScene,
    vehicles: Iterable[Vehicle],
    rng: np.random.Generator,
    attacker: Attacker | None = None,
    count: int | None = None,
) -> list[Pass]:
    return [drive.finish(attacker) for drive in itertools.islice(drives(scene, vehicles, rng), count)]
