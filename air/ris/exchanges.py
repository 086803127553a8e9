"""Two-way exchanges of one symbol each way through the surface, with ideal radios (RIS paper, eqs. 2-4)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from ...base import Complexes, db_to_power, power_to_db
from .surface import Surface, complex_normal, phasors


@dataclass(frozen=True)
class Exchanges:
    """complex64, in units of the transmitted amplitude. An axis of two is Alice, then Bob."""

    sent: Complexes
    """(2, n), of unit modulus."""
    received: Complexes
    """(2, n): what each end hears of the other."""
    snapshots: Complexes
    """(2, n, down, across): what the elements' receivers hear of each end."""
    weights: Complexes
    """(n, down, across): each element's gain and phase."""
    channel: Complexes
    """(n,): the way through the surface, without noise."""
    waves: tuple[Complexes, Complexes]
    """The true paths, as `Surface.draw_waves` gives them."""


class RisModel(Surface):
    """Each exchange has its own angles, path gains and phases."""

    distance_m: float = Field(25.0, ge=1, le=1e4)
    """From the surface to Alice, and to Bob."""
    transmit_power_dbw: float = Field(-10.0, ge=-100, le=30)
    noise_dbw: float = Field(-100.0, ge=-200, le=0)
    """Of every receiver, the surface's too."""
    direct_path_db: float | None = Field(None, ge=-100, le=40)
    """The power of a Rayleigh path that bypasses the surface, over that of the way through it."""

    @property
    def noise_power(self) -> float:
        return float(db_to_power(self.noise_dbw - self.transmit_power_dbw))

    @property
    def channel_power(self) -> float:
        return self.link_power(self.distance_m, self.distance_m)

    @property
    def received_power(self) -> float:
        """With the direct path, and without noise."""
        direct = 0.0 if self.direct_path_db is None else float(db_to_power(self.direct_path_db))
        return self.channel_power * (1 + direct)

    @property
    def snr_db(self) -> float:
        """At Alice and at Bob, through the surface."""
        return float(power_to_db(self.channel_power / self.noise_power))

    @property
    def noise_ratio(self) -> float:
        """Of an Eve who knows the angles, over Alice's."""
        return self.noise_ratio_at(self.gain_db, self.distance_m)

    def at_snr(self, snr_db: float) -> Self:
        return self.model_copy(update={"noise_dbw": self.noise_dbw + self.snr_db - snr_db})

    def draw(self, count: int, rng: np.random.Generator) -> Exchanges:
        down, across = self.draw_waves(rng, 2, count)
        gains = complex_normal(rng, self.path_power(self.distance_m), 2, count, self.paths, 1)
        fields = (gains * down).swapaxes(-1, -2) @ across
        weights = phasors(2 * np.pi * rng.random(fields.shape[1:], np.float32))
        weights *= math.sqrt(db_to_power(self.gain_db))
        channel = link = (fields[0] * weights * fields[1]).sum(axis=(1, 2))
        if self.direct_path_db is not None:
            link = channel + complex_normal(rng, self.received_power - self.channel_power, count)
        sent = phasors(2 * np.pi * rng.random((2, count)))
        received = link * sent[::-1] + complex_normal(rng, self.noise_power, 2, count)
        snapshots = fields * sent[..., None, None] + complex_normal(rng, self.noise_power, *fields.shape)
        return Exchanges(sent, received, snapshots, weights, channel, (down, across))
