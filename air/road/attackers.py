"""Who drives the surface. An attacker looks at a slot's encounter, and spoofs or rests."""

import cmath
import math
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field, ValidationError

from ...base import Flags, Floats, InputError, Settings
from ...models.runtime import OnnxModel, shipped_path
from .encounter import SPOOFS, Encounter, Spoof
from .settings import AttackerName

Attacker: TypeAlias = Callable[[Encounter], Spoof | None]

REST = SPOOFS
"""The action after the frequencies."""
POLICY_INPUTS, POLICY_OUTPUTS = {"state": (6,)}, {"logits": (SPOOFS + 1,)}
MODEL_FILES = {"ppo": "rsu-ppo.onnx", "ppo-unmasked": "rsu-ppo-unmasked.onnx", "evader": "rsu-evader.json"}

_CENTRE = np.array([5, 21, 10] * 2, np.float32)
_SPREAD = np.array([10, 3, 5] * 2, np.float32)


def greedy(encounter: Encounter) -> Spoof | None:
    """Whenever she can, with the frequency that best keeps up the speed that the unit last sensed."""
    if not len(spoofs_hz := encounter.spoofs_hz[encounter.feasible]):
        return None
    steady_hz = encounter.sensed.speed_m_s * encounter.surface.cosine * encounter.scene.sensing.hertz_per_m_s
    return Spoof(float(spoofs_hz[np.abs(spoofs_hz - steady_hz).argmin()]))


def waiting(encounter: Encounter) -> Spoof | None:
    """Greedy from when the vehicle crosses her own bearing, so that the track never jumps."""
    return greedy(encounter) if encounter.vehicle.cosine >= encounter.surface.cosine else None


class Mimic(Settings):
    """Smooth phase, and the vehicle's own power and Doppler but for an offset that grows as it drives on.

    How far it has driven is the cosine of its bearing, less that of the surface's. By default she waits for
    the crossing, and then holds the beam with twice the vehicle's power.
    """

    format: Literal[1] = 1
    start: float = Field(0.0, ge=-2, le=2)
    length: float = Field(2.0, ge=0, le=2)
    power_db: float = Field(3.0, ge=-60, le=60)
    power_slope_db: float = Field(0.0, ge=-1e3, le=1e3)
    speed_m_s: float = Field(0.0, ge=-100, le=100)
    speed_slope_m_s: float = Field(0.0, ge=-1e3, le=1e3)
    phase_deg: float | None = None
    """Against the vehicle's echo, in the middle of the array and the slot. Holding it is a worst case: she
    would need the vehicle's range to a fraction of a millimetre."""

    def __call__(self, encounter: Encounter) -> Spoof | None:
        sensing, vehicle, surface = encounter.scene.sensing, encounter.vehicle, encounter.surface
        driven = vehicle.cosine - surface.cosine - self.start
        if not 0 <= driven <= self.length or not surface.amplitude:
            return None
        amplitude = encounter.aligned_amplitude * 10 ** ((self.power_db + self.power_slope_db * driven) / 20)
        offset_hz = (self.speed_m_s + self.speed_slope_m_s * driven) * sensing.hertz_per_m_s
        reflectance: complex = min(amplitude / abs(surface.amplitude), 1)
        if self.phase_deg is not None:
            across_array = (sensing.antennas - 1) * (surface.cosine - vehicle.cosine) / 4
            turns = across_array - offset_hz * sensing.slot_s / 2
            lead = cmath.phase(vehicle.amplitude / surface.amplitude) + 2 * math.pi * turns
            reflectance *= cmath.rect(1, lead + math.radians(self.phase_deg))
        return Spoof(vehicle.doppler_hz + offset_hz, True, reflectance)


def observation(encounter: Encounter) -> Floats:
    """The state of the paper's decision process, scaled: the last sensed state, and the true one."""
    return np.asarray((np.array([*encounter.sensed, *encounter.truth], np.float32) - _CENTRE) / _SPREAD)


def action_mask(encounter: Encounter) -> Flags:
    """Eq. 25, with an alpha of 0 in eq. 24. She may rest only when no frequency is feasible."""
    return np.append(encounter.feasible, not encounter.feasible.any())


def spoof_of(action: int, encounter: Encounter) -> Spoof | None:
    return None if action == REST else Spoof(float(encounter.spoofs_hz[action]))


class Policy:
    """A PPO policy in ONNX, which takes its likeliest action."""

    def __init__(self, source: str | Path, *, is_masked: bool) -> None:
        self.model, self._is_masked = OnnxModel(source, POLICY_INPUTS, POLICY_OUTPUTS), is_masked

    def __call__(self, encounter: Encounter) -> Spoof | None:
        logits = self.model(observation(encounter)[None])[0][0]
        if self._is_masked:
            logits = np.where(action_mask(encounter), logits, -np.inf)
        return spoof_of(int(logits.argmax()), encounter)


def load_attacker(name: AttackerName, model: str | Path | None = None) -> Attacker:
    if name not in MODEL_FILES:
        if model:
            raise InputError(
                f"the {name} attacker takes no model; those that do are {', '.join(MODEL_FILES)}"
            )
        return {"greedy": greedy, "waiting": waiting}.get(name) or Mimic()
    path = Path(model or shipped_path(MODEL_FILES[name]))
    if name != "evader":
        return Policy(path, is_masked=name == "ppo")
    try:
        with path.open("rb") as file:
            return Mimic.model_validate_json(file.read(2**16))
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"])
        raise InputError(f"{path} is not an evader's plan ({where}{fault['msg']})") from error
