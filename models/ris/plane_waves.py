"""The plane-wave Eve: she fits each path's angles and gain to a single snapshot.

That leaves noise in four real numbers a path, twice what an Eve who knew the angles would have. She adds
one wave at a time, at the peak of what is still unexplained, and refits them all by Gauss-Newton steps.
"""

import numpy as np
from scipy import fft

from ...base import Complexes, Floats

_SPARE_WAVES = 5  # to mend two close paths that were first taken for one
_STEPS_A_WAVE, _LAST_STEPS = 2, 6
_PEAK_OVER_NOISE = 3.0  # nepers above the logarithm of the element count, where noise alone peaks
_DAMPING = 1e-3
_BATCH = 128


def fit_plane_waves(snapshots: Complexes, paths: int, noise_power: float) -> Complexes:
    """Snapshots (..., down, across) as sums of about `paths` waves. `noise_power` is one element's."""
    scale = np.sqrt(noise_power)
    flat = snapshots.reshape(-1, *snapshots.shape[-2:]).astype(complex) / scale
    if flat[0].size <= 2 * (paths + _SPARE_WAVES):
        return snapshots
    fitted = [
        _fit(flat[start : start + _BATCH], paths + _SPARE_WAVES) for start in range(0, len(flat), _BATCH)
    ]
    return np.asarray(np.concatenate(fitted).reshape(snapshots.shape) * scale)


def _fit(snapshots: Complexes, most_waves: int) -> Complexes:
    """For noise of unit power. A snapshot leaves the batch once nothing in it stands above the noise."""
    count, *sides = snapshots.shape
    grid, elements = (2 * sides[0], 2 * sides[1]), sides[0] * sides[1]
    fitted, rows = np.zeros_like(snapshots), np.arange(count)
    slopes: Floats = np.zeros((2, count, 0))
    for _ in range(most_waves):
        spectra = np.abs(fft.fft2((snapshots[rows] - fitted[rows]).astype(np.complex64), grid))
        spectra = spectra.reshape(len(rows), -1)
        peaks = np.array(np.unravel_index(spectra.argmax(axis=1), grid)) * 2 * np.pi / np.array(grid)[:, None]
        has_more = spectra.max(axis=1) ** 2 / elements > np.log(elements) + _PEAK_OVER_NOISE
        if slopes.shape[2] and not has_more.all():
            done = rows[~has_more]
            _, fitted[done] = _refine(snapshots[done], slopes[:, ~has_more], _LAST_STEPS)
        rows, slopes = rows[has_more], np.concatenate([slopes, peaks[..., None]], axis=2)[:, has_more]
        if not len(rows):
            return fitted
        slopes, fitted[rows] = _refine(snapshots[rows], slopes, _STEPS_A_WAVE)
    _, fitted[rows] = _refine(snapshots[rows], slopes, _LAST_STEPS)
    return fitted


def _refine(snapshots: Complexes, slopes: Floats, steps: int) -> tuple[Floats, Complexes]:
    """`slopes` is (2, n, waves), in radians an element. Returns better ones, and the sum of their waves."""
    waves = slopes.shape[2]
    offsets = [np.arange(side) - (side - 1) / 2 for side in snapshots.shape[1:]]
    longest_step = np.array([1.5 / len(offset) for offset in offsets])[:, None, None]
    for step in range(steps + 1):
        down, across = (np.exp(1j * s[..., None] * offset) for s, offset in zip(slopes, offsets, strict=True))
        # Each wave, then its derivative by each slope. All three are outer products.
        downs = np.concatenate([down, 1j * offsets[0] * down, down], axis=1)
        acrosses = np.concatenate([across, across, 1j * offsets[1] * across], axis=1)
        gram = (downs.conj() @ downs.swapaxes(1, 2)) * (acrosses.conj() @ acrosses.swapaxes(1, 2))
        matches = ((downs.conj() @ snapshots) * acrosses.conj()).sum(axis=2, keepdims=True)
        cross = gram[:, :waves, waves:]
        ridge = _DAMPING * np.eye(waves)
        solved = np.linalg.solve(gram[:, :waves, :waves] + ridge, np.dstack([matches[:, :waves], cross]))
        gains = solved[..., :1]
        if step == steps:
            break
        # With the gains eliminated, what remains is a real least-squares problem in the slopes.
        both, back = np.concatenate([gains, gains], axis=1), cross.conj().swapaxes(1, 2)
        curvature = (
            both.conj() * (gram[:, waves:, waves:] - back @ solved[..., 1:]) * both.swapaxes(1, 2)
        ).real
        gradient = (both.conj() * (matches[:, waves:] - back @ gains)).real
        curvature += np.eye(2 * waves) * (_DAMPING * curvature + 1 / longest_step.min() ** 2)
        moves = np.linalg.solve(curvature, gradient).reshape(-1, 2, waves).swapaxes(0, 1)
        slopes = slopes + np.clip(moves, -longest_step, longest_step)
    return slopes, (gains * down).swapaxes(1, 2) @ across
