"""The planar array, and the plane waves that reach it (RIS paper, eq. 1)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from ...base import Complexes, Floats, db_to_power
from ...keys.ris_threat import Propagation

_SPACING_WAVELENGTHS = 0.25
_Side = Annotated[int, Field(ge=1, le=40)]


class Surface(Propagation):
    """The defaults are the paper's."""

    elements: tuple[_Side, _Side] = (40, 40)
    gain_db: float = Field(40.0, ge=0, le=80)
    """Of each element's amplifier, which adds no noise."""

    @property
    def element_count(self) -> int:
        return math.prod(self.elements)

    def link_power(self, alice_m: float, bob_m: float) -> float:
        """The mean power of the channel through the surface, while its phases are random."""
        scattered = self.element_count * self.paths**2 * self.path_power(alice_m) * self.path_power(bob_m)
        return float(db_to_power(self.gain_db) * scattered)

    def draw_waves(self, rng: np.random.Generator, *shape: int) -> tuple[Complexes, Complexes]:
        """Paths from random angles. Each is the outer product of (*shape, paths, side) for the two sides."""
        elevation, azimuth = rng.uniform(-np.pi / 2, np.pi / 2, (2, *shape, self.paths, 1))
        cosines = np.cos(elevation), np.sin(elevation) * np.sin(azimuth)
        down, across = (
            phasors(2 * np.pi * _SPACING_WAVELENGTHS * cosine * np.arange(side))
            for cosine, side in zip(cosines, self.elements, strict=True)
        )
        return down, across


def flatten_waves(down: Complexes, across: Complexes) -> Complexes:
    """(..., paths, elements)."""
    return np.asarray(down[..., None] * across[..., None, :]).reshape(*down.shape[:-1], -1)


def phasors(radians: Floats) -> Complexes:
    """complex64. Single-precision sines are many times quicker than a complex exponential."""
    angles = radians.astype(np.float32)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).view(np.complex64)[..., 0]


def complex_normal(rng: np.random.Generator, power: float, *shape: int) -> Complexes:
    parts = rng.standard_normal((*shape, 2), np.float32)
    parts *= np.float32(math.sqrt(power / 2))
    return parts.view(np.complex64)[..., 0]
