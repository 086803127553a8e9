"""The Eve who owns the surface in a run. She knows the angles, tracks what persists, and can aim."""

import numpy as np
from scipy import fft

from ...base import Complexes, Floats, Ints
from ...radio.surface import PHASE_LEVELS, Snapshots

PHASORS = np.exp(2j * np.pi * np.arange(PHASE_LEVELS) / PHASE_LEVELS).astype(np.complex64)
"""By the level of an element's phase."""

_AIMING_ROUNDS = 200
_LEAST_INNOVATION = 1e-9


def estimate_channel(heard: Snapshots, phases: Ints) -> tuple[Complexes, Floats]:
    """The least-mean-square estimate of each probe's channel at unit gain, and the variance of its error."""
    weights, fields, doubts = PHASORS[phases], [], []
    _, strengths, bases = np.linalg.svd(heard.waves, full_matrices=False)
    for samples, basis, strength, power in zip(
        heard.samples, bases, strengths, heard.path_powers, strict=True
    ):
        modes, doubt = _smooth(samples @ basis.conj().T, power * strength**2, heard.noise_power)
        fields.append(modes.astype(np.complex64) @ basis)
        doubts.append(doubt)
    reflected = [weights * field for field in fields]
    variance = sum(np.abs(reflected[1 - end] @ bases[end].T) ** 2 @ doubts[end] for end in range(2))
    return np.einsum("pe,pe->p", reflected[0], fields[1]), np.asarray(variance)


def aim(waves: Complexes, modes: int, rng: np.random.Generator) -> Ints:
    """Phases (elements,) that join the ends through only their strongest `modes`, and null the rest.

    The link keeps about the power of random phases, but it now runs where she hears best.
    """
    _, strengths, bases = np.linalg.svd(waves.astype(complex), full_matrices=False)
    _, paths, elements = waves.shape
    couplings = (bases[0][:, None] * bases[1]).reshape(-1, elements)
    wanted = np.zeros(strengths.shape[1])
    wanted[:modes] = paths * np.sqrt(elements / modes) / strengths.prod(axis=0)[:modes]
    correction, weights = np.linalg.pinv(couplings, rcond=1e-3), rng.choice(PHASORS, elements)
    for _ in range(_AIMING_ROUNDS):  # project in turn onto the couplings and onto unit moduli
        angles = np.angle(weights - correction @ (couplings @ weights - np.diag(wanted).ravel()))
        weights = np.exp(1j * angles)
    return np.asarray(np.rint(angles * PHASE_LEVELS / (2 * np.pi)) % PHASE_LEVELS, np.uint8)


def _smooth(modes: Complexes, powers: Floats, noise_power: float) -> tuple[Complexes, Floats]:
    """A Wiener filter down (probes, modes) for the memory that they show, and each mode's error variance."""
    change = np.mean(np.abs(np.diff(modes, axis=0)) ** 2) if len(modes) > 1 else np.inf
    memory = 1 - np.clip((change / 2 - noise_power) / powers.mean(), _LEAST_INNOVATION, 1, dtype=float)
    # The cosine transform all but diagonalises a first-order process.
    sines = np.sin(np.pi * np.arange(len(modes)) / (2 * len(modes)))[:, None]
    spectra = powers * (1 - memory**2) / ((1 - memory) ** 2 + 4 * memory * sines**2)
    gains = spectra / (spectra + noise_power)
    return fft.idct(gains * fft.dct(modes, axis=0), axis=0), noise_power * gains.mean(axis=0)
