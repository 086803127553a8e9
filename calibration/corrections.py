"""What one node removes from its own samples and channel estimates."""

from dataclasses import dataclass

import numpy as np

from ..base import Complexes, db_to_power
from ..radio import Reception


@dataclass(frozen=True)
class Corrections:
    identity: str
    """Of the radio that they were measured on."""
    rx_gain_db: float
    dc: tuple[float, float]
    """I and Q, relative to full scale."""
    iq_image: tuple[float, float]
    """The receiver gives `y + image * conj(y)`."""
    response_db: tuple[float, ...]
    """For each subcarrier, this end's half of what the two directions' filters do not share."""
    noise_floor_dbfs: float
    full_scale_dbm: float
    """Add it to a level in dBFS to get the power at the antenna."""

    def clean_samples(self, windows: Complexes) -> Complexes:
        centred = windows - np.complex64(complex(*self.dc))
        return np.asarray(centred - np.complex64(complex(*self.iq_image)) * centred.conj())

    def flatten(self, heard: Reception) -> Reception:
        scale = np.sqrt(db_to_power(np.negative(self.response_db))).astype(np.float32)
        return heard.scaled(scale)
