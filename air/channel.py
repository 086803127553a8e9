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
from .settings import AirSettings, Placement, Position

_NEAREST_M = 1.0  # the path loss stops falling here
_OWN_SHARE = 1e-12  # of a link's fading, so that two links that are one can still be factored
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
        self._settings, self._placements = settings, dict(placements)
        links = [(sender, listener) for sender in senders for listener in placements if listener != sender]
        # Alice's and Bob's come first, so that moving anyone else leaves their channel as it is.
        links.sort(key=lambda link: set(link) != set(senders[:2]))
        self._index = {link: index for index, link in enumerate(links)}
        self._wavelength_m = SPEED_OF_LIGHT_M_S / frequency_hz
        self.delays_s, powers = settings.delay_profile()
        self._amplitudes = np.sqrt(powers / (1 + settings.rician_k)).astype(np.float32)
        self._fading = Fading(settings.doppler_hz, settings.doppler_spectrum, len(links) * len(powers), rng)
        self._lay_out()

    def move(self, name: str, position_m: Position) -> None:
        self._placements[name] = self._placements[name].model_copy(update={"position_m": position_m})
        self._lay_out()

    def _lay_out(self) -> None:
        places = self._placements
        sources = np.array([places[sender].position_m for sender, _ in self._index])
        sinks = np.array(
            [np.add(places[n].position_m, [places[n].antenna_spacing_m, 0]) for _, n in self._index]
        )
        self._distances_m = np.linalg.norm(sources - sinks, axis=1)

        def alike(first: Floats, second: Floats) -> Floats:
            apart_m = np.linalg.norm(first[:, None] - second[None], axis=2)
            return np.asarray(special.j0(2 * np.pi * apart_m / self._wavelength_m))

        covariance = alike(sources, sources) * alike(sinks, sinks)
        covariance += alike(sources, sinks) * alike(sinks, sources)
        spreads = np.sqrt(covariance.diagonal())
        correlation = covariance / np.outer(spreads, spreads) + _OWN_SHARE * np.eye(len(spreads))
        self._mixing = np.linalg.cholesky(correlation).astype(np.complex64)

    def path_gain(self, sender: str, listener: str) -> float:
        """Mean power, relative to that at the reference distance."""
        distance_m = max(self._distances_m[self._index[sender, listener]], _NEAREST_M)
        return float((self._settings.reference_distance_m / distance_m) ** self._settings.path_loss_exponent)

    def flight_s(self, sender: str, listener: str) -> float:
        return float(self._distances_m[self._index[sender, listener]] / SPEED_OF_LIGHT_M_S)

    def taps(self, sender: str, listener: str, times_s: Floats) -> Complexes:
        """complex64 (times, taps) at `delays_s`, with a mean total power of one."""
        index, settings = self._index[sender, listener], self._settings
        independent = self._fading.at(times_s).reshape(-1, len(self._mixing))
        taps = (independent @ self._mixing[index]).reshape(len(times_s), -1) * self._amplitudes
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
