"""The keyed-pilot test. It needs no path loss, fading model or noise level.

A user sends half of her power on her public pilot, and half on a secret direction that no public pilot uses.
Both halves meet the same channel, so their difference, the trap, holds only noise. Whoever sends the public
pilot without the secret half shows in it.

Each look's trap is weighed against that look's own noise, in the dimensions that are left. So the false
alarms hold even if the noise differs from look to look, as distortion does with fading.
"""

import numpy as np
from scipy.special import gammainccinv

from ...base import Complexes, Floats

_TINY = 1e-30


def keyed_pilots(basis: Complexes, secrets: Complexes, users: int) -> Complexes:
    """What the first of `users` users send, as unit vectors (..., keyed users, length).

    `basis`, (..., length, length), has orthonormal rows, of which the first `users` are the public pilots.
    `secrets`, (..., keyed users, length - users), are unit vectors in the coordinates of the other rows.
    """
    return np.asarray((basis[..., : secrets.shape[-2], :] + secrets @ basis[..., users:, :]) * 0.5**0.5)


def separate(received: Complexes, basis: Complexes, secrets: Complexes) -> tuple[Complexes, Floats, Floats]:
    """From looks (..., length): what each public pilot holds, each keyed user's trap power, and the noise.

    They are (..., users), (..., keyed users) and (...). Honest traps have the same mean as the noise.
    """
    keyed, unused = secrets.shape[-2:]
    coordinates = (basis.conj() @ received[..., None])[..., 0]
    public, rest = coordinates[..., :-unused], coordinates[..., -unused:]
    # Each user has a key of her own, so the secret directions are not orthogonal to one another.
    inverse = np.linalg.inv(secrets.conj() @ np.swapaxes(secrets, -1, -2))
    secret = (inverse @ (secrets.conj() @ rest[..., None]))[..., 0]
    left = rest - (secret[..., None, :] @ secrets)[..., 0, :]
    traps = np.abs(public[..., :keyed] - secret) ** 2 / (1 + np.einsum("...uu->...u", inverse).real)
    return public, traps, np.sum(np.abs(left) ** 2, axis=-1) / (unused - keyed)


def trap_evidence(traps: Floats, noise: Floats, secrets: Complexes) -> Floats:
    """Minus the log of the chance that noise alone gives such a trap: exponential, with mean 1."""
    dimensions = secrets.shape[-1] - secrets.shape[-2]
    return np.asarray(dimensions * np.log1p(traps / (dimensions * noise[..., None].astype(float) + _TINY)))


def keyed_evidence(received: Complexes, basis: Complexes, secrets: Complexes) -> Floats:
    """Of windows (..., looks, length), for each keyed user. Above `evidence_threshold` is an alarm."""
    _, traps, noise = separate(received, basis, secrets)
    return np.asarray(trap_evidence(traps, noise, secrets).sum(axis=-2))


def evidence_threshold(looks: int, false_alarm: float) -> float:
    """Honest evidence, summed over the looks, passes it with this probability."""
    return float(gammainccinv(looks, false_alarm))
