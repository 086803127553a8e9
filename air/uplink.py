"""The pilot-attack paper's uplink (eq. 1), symbol by symbol, for training and for the study.

Each look has its own Rayleigh fading, the noise has unit power, and the radios have no flaws.
"""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ..base import Complexes, Flags, Settings, db_to_power, power_to_db


class UplinkModel(Settings):
    """The defaults are the paper's."""

    users: int = Field(4, ge=1)
    pilot_length: int = Field(10, ge=2, le=128)
    looks: int = Field(10, ge=1, le=256)
    """The pilots that each user sends in one window, the paper's T."""
    snr_db: float = Field(float(power_to_db(5)), ge=-40, le=60)
    """Of one user, in one symbol."""
    eve_db: float = Field(0.0, ge=-40, le=40)
    """Eve's power over a user's."""

    @model_validator(mode="after")
    def _leave_room_for_noise(self) -> Self:
        if self.users >= self.pilot_length:
            raise ValueError("pilot_length should be above users, so that the noise can be measured")
        return self

    @property
    def basis(self) -> Complexes:
        """The unitary Fourier matrix, whose first rows are the users' pilots."""
        return np.fft.fft(np.eye(self.pilot_length), norm="ortho")

    @property
    def pilots(self) -> Complexes:
        return self.basis[: self.users]

    @property
    def user_energy(self) -> float:
        """Of one pilot, over the noise."""
        return float(self.pilot_length * db_to_power(self.snr_db))

    @property
    def eve_energy(self) -> float:
        return float(self.user_energy * db_to_power(self.eve_db))

    @property
    def honest_mean(self) -> float:
        """The expectation of the feature MEAN."""
        return 1 + self.user_energy

    @property
    def attacked_mean(self) -> float:
        return self.honest_mean + self.eve_energy

    def receive(
        self,
        is_attacked: Flags,
        rng: np.random.Generator,
        *,
        sent: Complexes | None = None,
    ) -> Complexes:
        """What the access point hears, (windows, looks, pilot_length). Eve sends the first user's pilot.

        `sent`, (windows, looks, users, pilot_length), takes the place of the users' public pilots.
        """
        shape = (len(is_attacked), self.looks)
        users = np.sqrt(self.user_energy) * _rayleigh(rng, *shape, self.users)
        eve = np.sqrt(self.eve_energy) * is_attacked[:, None, None] * _rayleigh(rng, *shape, 1)
        honest = np.einsum("...u,...ul->...l", users, self.pilots if sent is None else sent)
        return np.asarray(honest + eve * self.pilots[0] + _rayleigh(rng, *shape, self.pilot_length))


def _rayleigh(rng: np.random.Generator, *shape: int) -> Complexes:
    return np.asarray(rng.normal(0, np.sqrt(0.5), (*shape, 2)).view(complex)[..., 0])
