"""One slot's echoes: in time, and in closed form after the matched filter (eqs. 10 to 15)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base import Complexes, Flags, Floats
from .array import steering
from .settings import SensingSettings


class Reflection(NamedTuple):
    amplitude: complex
    """The path gain, times the beam's gain in its direction."""
    range_m: float
    """As its delay makes it seem."""
    cosine: float
    doppler_hz: float
    step_s: float = 0.0
    """A surface holds its phase for this long. At 0 the phase is smooth, as a vehicle's is."""

    def modulation(self, times_s: Floats) -> Complexes:
        held_s = np.ceil(times_s / self.step_s) * self.step_s if self.step_s else times_s
        return np.asarray(self.amplitude * np.exp(2j * np.pi * self.doppler_hz * held_s))

    def response(self, dopplers_hz: Floats, slot_s: float) -> Complexes:
        """The mean over the slot of `modulation(t) exp(-2j pi f t)`. A slot holds a whole number of steps."""
        offsets_hz = dopplers_hz - self.doppler_hz
        turned = self.amplitude * np.exp(-1j * np.pi * (offsets_hz * slot_s - self.doppler_hz * self.step_s))
        if not self.step_s:
            return np.asarray(turned * np.sinc(offsets_hz * slot_s))
        return np.asarray(turned * _staircase(dopplers_hz, offsets_hz, self.step_s, slot_s))


def _staircase(dopplers_hz: ArrayLike, offsets_hz: Floats, step_s: float, slot_s: float) -> Floats:
    """A comb with a tooth every `1 / step_s`, under the envelope of one step."""
    steps, teeth = round(slot_s / step_s), np.rint(offsets_hz * step_s)
    rest = offsets_hz * step_s - teeth
    comb = (1 - 2 * (teeth * (steps - 1) % 2)) * np.sinc(steps * rest) / np.sinc(rest)
    return np.asarray(np.sinc(np.multiply(dopplers_hz, step_s)) * comb)


def matched_output(
    reflections: Sequence[Reflection], dopplers_hz: Floats, settings: SensingSettings
) -> Complexes:
    """(dopplers, antennas) at the echoes' common delay, without noise."""
    parts = [
        np.outer(each.response(dopplers_hz, settings.slot_s), steering(each.cosine, settings.antennas))
        for each in reflections
    ]
    return np.asarray(np.sum(parts, axis=0))


def feasible_spoofs(vehicle: Reflection, surface: Reflection, spoofs_hz: Floats, slot_s: float) -> Flags:
    """Eq. 13: the spoofs at which the matched filter gives more than at the vehicle's Doppler."""
    offsets_hz = vehicle.doppler_hz - spoofs_hz
    at_spoof = np.sinc(spoofs_hz * surface.step_s) ** 2
    at_vehicle = _staircase(vehicle.doppler_hz, offsets_hz, surface.step_s, slot_s) ** 2
    lead = abs(vehicle.amplitude) ** 2 * (1 - np.sinc(offsets_hz * slot_s) ** 2)
    return np.asarray(abs(surface.amplitude) ** 2 * (at_spoof - at_vehicle) >= lead)


def pulse_times_s(settings: SensingSettings) -> Floats:
    return (np.arange(settings.pulses) + 0.5) / settings.pulse_rate_hz


def noisy_pulses(
    reflections: Sequence[Reflection], settings: SensingSettings, rng: np.random.Generator
) -> Complexes:
    """complex64 (pulses, antennas): what the samples come to in the echoes' range cell, up to a scale."""
    pulses = rng.standard_normal((settings.pulses, 2 * settings.antennas), np.float32).view(np.complex64)
    scale, times_s = (settings.noise_power * settings.pulses / 2) ** -0.5, pulse_times_s(settings)
    for each in reflections:
        across = (scale * steering(each.cosine, settings.antennas)).astype(np.complex64)
        pulses += each.modulation(times_s).astype(np.complex64)[:, None] * across
    return pulses
