"""Complex arithmetic that the air's and the receiver's kernels share."""

import numpy as np

from ..base import Complexes, kernel


@kernel
def fill_phasors(phasors: Complexes, first_cycles: float, step_cycles: float) -> None:
    """complex64 `phasors[i] = exp(2j pi (first + i step))`, by doubling, which can use SIMD."""
    phasors[0], jump = np.exp(2j * np.pi * first_cycles), np.exp(2j * np.pi * step_cycles)
    filled = 1
    while filled < len(phasors):
        factor = np.complex64(jump)
        for i in range(min(filled, len(phasors) - filled)):
            phasors[np.uint64(filled + i)] = phasors[np.uint64(i)] * factor
        filled, jump = 2 * filled, jump * jump


@kernel
def power_of(value: np.complex64) -> np.float32:
    return value.real**2 + value.imag**2
