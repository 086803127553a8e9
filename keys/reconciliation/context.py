"""What a listener can say about one of Alice's symbols before decoding it: the features of his model."""

import numpy as np
from scipy import ndimage

from ...base import Floats, Ints, kernel

LINEAR_FEATURES = 13
"""The first features, in units of the noise. Alice's symbol is about linear in them."""
HAS_NEIGHBOURS = 13
FEATURES = 23

_NEAREST = 12  # decoded symbols to each side
_NEAR = 3


class Context:
    """`position` is the listener's estimate, (rows, components), and `spread` its noise in each component."""

    def __init__(self, position: Floats, spread: Floats) -> None:
        self.position, self.spread = np.ascontiguousarray(position, float), spread.astype(float)
        variation = np.maximum(position.std(axis=0), 1e-3)
        self._level = np.ascontiguousarray((position - position.mean(axis=0)) / variation)
        self._log_snr = np.log(variation / spread)
        steps = np.abs(np.diff(self.position, axis=0, prepend=self.position[:1])) / spread
        activity = np.log(ndimage.uniform_filter1d(steps, 16, axis=0) + 0.1) / 2
        smooth = [
            (ndimage.gaussian_filter1d(self.position, rows, axis=0) - position) / spread for rows in (2, 6)
        ]
        self._local = np.array([activity, *smooth], np.float32)
        self._energy = np.mean(self._level**2, axis=1) - 1

    def features(self, indices: Ints, known: Ints) -> Floats:
        """float32 (symbols, FEATURES) for flat indices. `known` holds -1 where a symbol is not decoded."""
        features = np.zeros((len(indices), FEATURES), np.float32)
        _describe_own(
            indices,
            self.position,
            self.spread,
            self._level,
            self._local,
            self._log_snr,
            self._energy,
            features,
        )
        _describe_neighbours(indices, self.position, self.spread, known, features)
        return features


@kernel
def _describe_own(
    indices: Ints,
    position: Floats,
    spread: Floats,
    level: Floats,
    local: Floats,
    log_snr: Floats,
    energy: Floats,
    features: Floats,
) -> None:
    rows, components = position.shape
    for i, index in enumerate(indices):
        row, column = divmod(index, components)
        for slot, distance in enumerate((-2, -1, 1, 2)):
            other = min(max(row + distance, 0), rows - 1)
            features[i, slot] = (position[other, column] - position[row, column]) / spread[column] / 2
        features[i, 4], features[i, 5] = local[1, row, column], local[2, row, column]
        features[i, 14], features[i, 15] = level[row, column], level[row, 0] * (components > 1)
        features[i, 16], features[i, 17] = log_snr[column] - 2, local[0, row, column]
        features[i, 18], features[i, 19] = column == 0, energy[row]


@kernel
def _describe_neighbours(
    indices: Ints, position: Floats, spread: Floats, known: Ints, features: Floats
) -> None:
    """How far off the estimate was at the nearest decoded rows, and how it has changed since."""
    rows, components = position.shape
    decoded = np.empty((components, rows), np.int32)
    before = np.zeros((components, rows + 1), np.int32)  # how many decoded rows precede each
    for row in range(rows):
        for column in range(components):
            decoded[column, before[column, row]] = row
            before[column, row + 1] = before[column, row] + (known[row, column] >= 0)
    for i, index in enumerate(indices):
        row, column = divmod(index, components)
        own, noise = position[row, column], spread[column]
        count = near_count = 0
        errors = changes = squares = near_errors = near_changes = 0.0
        for side in range(2):
            for rank in range(_NEAREST):
                place = before[column, row + 1] + rank if side else before[column, row] - 1 - rank
                if not 0 <= place < before[column, rows]:
                    break
                other = decoded[column, place]
                error = min(max((known[other, column] - position[other, column]) / noise, -5.0), 5.0)
                change = (position[other, column] - own) / noise
                count, errors, changes, squares = (
                    count + 1,
                    errors + error,
                    changes + change,
                    squares + error**2,
                )
                if rank < _NEAR:
                    near_count, near_errors, near_changes = (
                        near_count + 1,
                        near_errors + error,
                        near_changes + change,
                    )
                if rank == 0:
                    features[i, 6 + side] = error
                    features[i, 8] += error / (1 + change * change)  # where nothing moved, the error persists
                    features[i, 20] += 1 / abs(other - row)
                    features[i, 21] += 1 / (1 + change * change)
        if count:
            features[i, 9], features[i, 10] = errors / count, changes / count
            features[i, 11], features[i, 12] = near_errors / near_count, near_changes / near_count
            features[i, HAS_NEIGHBOURS] = 1
            features[i, 22] = np.log((squares - errors**2 / count + 0.5) / count) / 2
