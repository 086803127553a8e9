"""Eves who compute the channel from what the surface hears, and need no training.

A snapshot is complex (..., down, across): one sample at each element. Only a few plane waves make it up,
so she can strip most of its noise before she multiplies.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg

from ...base import Complexes

_PATCH_SIDE = 14


def two_way_estimate(snapshots: Complexes, weights: Complexes) -> Complexes:
    """`g * x_alice * x_bob` (RIS paper, eq. 8) from both ends' snapshots, (2, n, down, across)."""
    return np.asarray((snapshots[0] * weights * snapshots[1]).sum(axis=(1, 2)))


def csi_estimate(snapshots: Complexes, weights: Complexes, pilots: Complexes) -> Complexes:
    """`g` (eq. 6), where the ends send known `pilots`, (2, n)."""
    return np.asarray(two_way_estimate(snapshots, weights) / pilots.prod(axis=0))


def project_on_patches(snapshots: Complexes, paths: int) -> Complexes:
    """The subspace Eve. All patches of a snapshot lie in one space, of as many dimensions as it has paths."""
    down, across = snapshots.shape[-2:]
    patch = min(_PATCH_SIDE, (down + 1) // 2), min(_PATCH_SIDE, (across + 1) // 2)
    size, shifts = patch[0] * patch[1], (down - patch[0] + 1, across - patch[1] + 1)
    if size <= paths:
        return snapshots
    cells = sliding_window_view(np.arange(down * across).reshape(down, across), patch).ravel()
    overlaps = np.bincount(cells)
    cleaned = np.empty(snapshots.shape, snapshots.dtype).reshape(-1, down * across)
    for snapshot, result in zip(snapshots.reshape(cleaned.shape), cleaned, strict=True):
        scale = np.abs(snapshot).max()
        patches = (snapshot / scale)[cells].reshape(shifts[0] * shifts[1], size)
        _, basis = linalg.eigh(patches.conj().T @ patches, subset_by_index=(size - paths, size - 1))
        kept = (patches @ basis @ basis.conj().T).ravel()
        result[:] = (np.bincount(cells, kept.real) + 1j * np.bincount(cells, kept.imag)) * scale / overlaps
    return cleaned.reshape(snapshots.shape)


def project_on_waves(
    snapshots: Complexes, down: Complexes, across: Complexes, noise_ratio: float
) -> Complexes:
    """The least-mean-square estimate of an Eve who knows the angles, and so the limit for all others.

    The waves are (..., paths, side). `noise_ratio` is an element's noise over one path's mean power.
    """
    down, across = down.astype(complex), across.astype(complex)
    gram = (down.conj() @ down.swapaxes(-1, -2)) * (across.conj() @ across.swapaxes(-1, -2))
    matches = ((down.conj() @ snapshots) * across.conj()).sum(axis=-1, keepdims=True)
    gains = np.linalg.solve(gram + noise_ratio * np.eye(gram.shape[-1]), matches)
    return np.asarray((gains * down).swapaxes(-1, -2) @ across)
