"""Unit conversions."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats

SPEED_OF_LIGHT_M_S = 299_792_458.0


def db_to_power(level_db: ArrayLike) -> Floats:
    return np.asarray(10.0 ** (np.asarray(level_db, float) / 10))


def power_to_db(power: ArrayLike) -> Floats:
    return np.asarray(10 * np.log10(power))
