"""The powers that keys are made from, out of a node's `probes` table."""

import numpy as np
import pyarrow as pa

from ...base import Floats
from .tables import complex_values


def logged_powers(probes: pa.Table) -> Floats:
    """(rows, 52), without the noise, which an Eve could raise and lower alike at both ends.

    They can dip below zero in a fade. Cutting them off there would let her envelope back in.
    """
    if keyed := [name for name in probes.column_names if name.startswith("power_")]:
        return np.array([probes[name].to_numpy() for name in keyed]).T
    csi = complex_values(probes, "csi")
    return np.asarray(csi.real**2 + csi.imag**2 - probes["noise"].to_numpy()[:, None])
