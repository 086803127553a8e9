"""The taps of every link, correlated through the geometry.

Under Clarke's model, moving one antenna of a link by `d` leaves the correlation `J0(2 pi d / wavelength)`.
Two links correlate by the product for their two ends, summed over both ways of matching the ends up.
That one rule gives reciprocity, its loss with separate antennas, and what each Eve shares with everyone.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from ..base import SPEED_OF_LIGHT_M_S, Complexes, Floats
from .fading import Fading
from .settings import AirSettings, Placement

_NEAREST_M = 1.0  # the path loss stops falling here
_LINE_OF_SIGHT_COSINE = 0.7  # of its angle to the direction of motion


class Channel:
    """Links are `(sender, listener)`."""

    def __init__(
        self,
        settings: AirSettings,
        placements: Mapping[str, Placement],
        senders: Sequence[str],
        frequency_hz: float,
        rng: np.random.Generator,
    ) -> None:
        self._settings = settings
        links = [(sender, listener) for sender in senders for listener in placements if listener != sender]
        self._index = {link: index for index, link in enumerate(links)}
        sources = np.array([placements[sender].position_m for sender, _ in links])
        sinks = np.array(
            [np.add(placements[n].position_m, [placements[n].antenna_spacing_m, 0]) for _, n in links]
        )
        self._wavelength_m = SPEED_OF_LIGHT_M_S / frequency_hz
        self._distances_m = np.linalg.norm(sources - sinks, axis=1)

        def alike(first: Floats, second: Floats) -> Floats:
            apart_m = np.linalg.norm(first[:, None] - second[None], axis=2)
            return np.asarray(special.j0(2 * np.pi * apart_m / self._wavelength_m))

        covariance = alike(sources, sources) * alike(sinks, sinks) + alike(sources, sinks) * alike(
            sinks, sources
        )
        spreads = np.sqrt(covariance.diagonal())
        variances, directions = np.linalg.eigh(covariance / np.outer(spreads, spreads))
        is_real = variances > 1e-9
        self._mixing = (directions[:, is_real] * np.sqrt(variances[is_real])).astype(np.complex64)
        self.delays_s, powers = settings.delay_profile()
        self._amplitudes = np.sqrt(powers / (1 + settings.rician_k)).astype(np.float32)
        self._fading = Fading(
            settings.doppler_hz, settings.doppler_spectrum, is_real.sum() * len(powers), rng
        )

    def path_gain(self, sender: str, listener: str) -> float:
        """Mean power, relative to that at the reference distance."""
        distance_m = max(self._distances_m[self._index[sender, listener]], _NEAREST_M)
        return float((self._settings.reference_distance_m / distance_m) ** self._settings.path_loss_exponent)

    def flight_s(self, sender: str, listener: str) -> float:
        return float(self._distances_m[self._index[sender, listener]] / SPEED_OF_LIGHT_M_S)

    def taps(self, sender: str, listener: str, times_s: Floats) -> Complexes:
        """complex64 (times, taps) at `delays_s`, with a mean total power of one."""
        index, settings = self._index[sender, listener], self._settings
        independent = self._fading.at(times_s).reshape(len(times_s), len(self.delays_s), -1)
        taps = (independent @ self._mixing[index]) * self._amplitudes
        if settings.rician_k:
            cycles = (
                _LINE_OF_SIGHT_COSINE * settings.doppler_hz * times_s
                - self._distances_m[index] / self._wavelength_m
            )
            direct = np.sqrt(settings.rician_k / (1 + settings.rician_k)) * np.exp(2j * np.pi * cycles)
            taps[:, self.delays_s.argmin()] += direct
        return np.asarray(taps)

    def forget_before(self, time_s: float) -> None:
        self._fading.forget_before(time_s)
