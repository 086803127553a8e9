"""A uniform linear array, and the power that it sends and gets back. A direction is its bearing's cosine."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..base import Complexes, Floats, db_to_power
from .settings import SensingSettings


def steering(cosine: ArrayLike, antennas: int) -> Complexes:
    """(..., antennas) of unit norm."""
    return np.asarray(np.exp(np.multiply.outer(cosine, -1j * np.pi * np.arange(antennas))) / antennas**0.5)


def steered_cosine(weights: Complexes) -> float:
    """The inverse of `steering`."""
    return -float(np.angle(weights[1] / weights[0])) / math.pi


def beam_gain(cosine: ArrayLike, beam: ArrayLike, antennas: int) -> Complexes:
    """The amplitude that a beam sends towards `cosine`: `steering(cosine)^H steering(beam)`."""
    return np.asarray(steering(np.subtract(beam, cosine), antennas).sum(axis=-1) / antennas**0.5)


def echo_power(range_m: float | Floats, section_m2: float, wavelength_m: float) -> Floats:
    """The radar equation, between isotropic antennas."""
    return np.asarray(wavelength_m**2 * section_m2 / (64 * math.pi**3 * range_m**4))


def path_gain(range_m: float, section_m2: float, wavelength_m: float) -> complex:
    """The amplitude of an echo, with the phase of eq. 1."""
    power = echo_power(range_m, section_m2, wavelength_m)
    return complex(np.sqrt(power) * np.exp(4j * math.pi * range_m / wavelength_m))


def achievable_rate(range_m: Floats, cosine: Floats, beam: Floats, settings: SensingSettings) -> Floats:
    """Bit/s/Hz to a vehicle with one antenna, in free space. As in the paper, the noise is that of 1 Hz."""
    loss = (settings.wavelength_m / (4 * np.pi * range_m)) ** 2
    gain = settings.senders * np.abs(beam_gain(cosine, beam, settings.senders)) ** 2
    return np.asarray(np.log2(1 + db_to_power(settings.power_dbm - settings.noise_dbm_hz) * gain * loss))


def likeliest_bearing_deg(
    snapshots: Complexes, bearings_deg: Floats, known: tuple[complex, float] | None = None
) -> Floats:
    """The maximum-likelihood bearing on a grid, for each of (..., antennas).

    `known` gives the path gain and the beam, as eq. 18 assumes. That takes the range to within a
    millimetre, so by default the echo's amplitude and phase are left free.
    """
    cosines, antennas = np.cos(np.radians(bearings_deg)), snapshots.shape[-1]
    outputs = snapshots @ steering(cosines, antennas).conj().T
    if known is None:
        return np.asarray(bearings_deg[np.abs(outputs).argmax(axis=-1)])
    expected = known[0] * beam_gain(cosines, known[1], antennas)
    distances = np.abs(expected) ** 2 - 2 * (outputs * expected.conj()).real
    return np.asarray(bearings_deg[distances.argmin(axis=-1)])
