"""Raw phase is not reciprocal: oscillator phase and timing enter the two directions with opposite signs."""

import numpy as np

from ..base import Complexes
from ..radio import SUBCARRIERS

_REFERENCE = np.abs(SUBCARRIERS) <= 4
_ADJACENT = np.diff(SUBCARRIERS) == 1


def phase_correction(csi: Complexes) -> Complexes:
    """Unit phasors (probes, 52) that take the common phase and the slope out of each channel estimate.

    Both are measured on the estimate itself, the phase on its central subcarriers. So each end also removes
    the same part of the channel, and what remains agrees.
    """
    slope = np.angle((csi[:, 1:] * csi[:, :-1].conj())[:, _ADJACENT].sum(axis=1))
    unsloped = np.exp(-1j * np.outer(slope, SUBCARRIERS).astype(np.float32))
    phase = np.angle((csi * unsloped)[:, _REFERENCE].sum(axis=1))
    return np.asarray(unsloped * np.exp(-1j * phase)[:, None])
