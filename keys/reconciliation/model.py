"""Bob's model of Alice's symbols. He learns it from symbols that he has decoded, so it is never disclosed."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...base import Floats, Ints, kernel
from ..mixture import CATEGORIES, COMPONENTS, Examples, Network
from .beliefs import Beliefs
from .layout import Layout

_FEATURES = 23
_REACH_ROWS = 8
_REMEMBERED = 60_000
_MOST_DRAWS = 400_000


@dataclass(frozen=True)
class Estimate:
    """A listener's first guess at Alice's symbols."""

    position: Floats
    """(rows, components), on the scale of her symbols, with nothing missing."""
    spread: Floats
    """(components,): about how far off it is."""


class ModelOfAlice:
    """Keep one for a whole run, and it improves from block to block."""

    def __init__(self) -> None:
        self.network = Network(_FEATURES, hidden=16)
        self._examples: list[Examples] = []
        self._unlearned = 0

    def remember(self, examples: Examples) -> None:
        self._examples.append(examples)
        self._unlearned += len(examples)

    def refit(self) -> None:
        if not self._unlearned:
            return
        examples = Examples.join(self._examples)
        is_saturated = len(examples) - self._unlearned >= _REMEMBERED
        draws = min(self._unlearned * (1 if is_saturated else 15), _MOST_DRAWS)
        self._examples, self._unlearned = [examples[-_REMEMBERED:]], 0
        # Few examples get small steps, which keeps the model near its prior.
        self.network.train(examples, draws, rate=min(0.006, 0.00012 * np.sqrt(len(examples))))


class BlockView:
    """One block as a listener knows it so far. Symbols count from the offer's lowest."""

    def __init__(self, estimate: Estimate, layout: Layout, model: ModelOfAlice) -> None:
        self.layout, self._model = layout, model
        self._position = np.ascontiguousarray(estimate.position - layout.offer.lowest, float)
        self._spread = np.maximum(estimate.spread, 0.3).astype(float)
        self.symbols = np.full(layout.shape, -1, np.int32)
        variation = np.maximum(self._position.std(axis=0), 1e-3)
        self._level = (self._position - self._position.mean(axis=0)) / variation
        self._log_snr = np.log(variation / self._spread)
        steps = np.abs(np.diff(self._position, axis=0, prepend=self._position[:1])) / self._spread
        self._activity = ndimage.uniform_filter1d(steps, 2 * _REACH_ROWS, axis=0)
        self._smooth = np.array([ndimage.gaussian_filter1d(self._position, rows, axis=0) for rows in (2, 6)])
        # Whole-number readings have quirks of their own at each level, which the network can then learn.
        self._is_coarse = layout.levels <= CATEGORIES and all(
            len(np.unique(column[:4096])) <= min(CATEGORIES, len(column) / 4) for column in self._position.T
        )

    def beliefs(self, stage: Ints) -> Beliefs:
        self._model.refit()
        network = self._model.network
        shifts = network.edge_shifts if self._is_coarse else np.zeros(0, np.float32)
        return Beliefs(network.predict(*self._describe(stage, self.symbols)), shifts, self.layout.levels)

    def settle(self, stage: Ints, symbols: Ints) -> None:
        self.symbols.ravel()[stage] = symbols

    def learn(self, wave: list[Ints]) -> None:
        """Turn a decoded wave into examples, each with only the neighbours that its pass would have had."""
        indices = np.concatenate(wave)
        known = self.symbols.copy()
        known.ravel()[indices] = -1
        for part in self.layout.passes(indices):
            symbols = self.symbols.ravel()[part].astype(np.int64)
            bounds = symbols[:, None] + np.array([-0.5, 0.5])
            bounds[symbols == 0, 0], bounds[symbols == self.layout.levels - 1, 1] = -np.inf, np.inf
            edge = np.minimum(symbols, CATEGORIES - 1) if self._is_coarse else np.full(len(part), -1)
            self._model.remember(Examples(*self._describe(part, known), bounds, edge))
            known.ravel()[part] = symbols

    def _describe(self, indices: Ints, known: Ints) -> tuple[Floats, Ints, Floats, Floats]:
        features, anchors = _features(
            indices,
            self._position,
            known,
            self._spread,
            self._level,
            self._activity,
            self._smooth,
            self._log_snr,
        )
        category = np.clip(np.rint(anchors[:, 0]), 0, CATEGORIES - 1).astype(np.int64) * self._is_coarse
        return np.arcsinh(features), category, anchors, self._spread[indices % self.layout.shape[1]]


@kernel
def _features(
    indices: Ints,
    position: Floats,
    known: Ints,
    spread: Floats,
    level: Floats,
    activity: Floats,
    smooth: Floats,
    log_snr: Floats,
) -> tuple[Floats, Floats]:
    rows, components = position.shape
    features = np.zeros((len(indices), _FEATURES), np.float32)
    anchors = np.empty((len(indices), COMPONENTS))
    for i, index in enumerate(indices):
        row, column = divmod(index, components)
        own, noise = position[row, column], spread[column]
        features[i, 0] = level[row, column]
        features[i, 1] = level[row, 0] if components > 1 else 0.0
        features[i, 2] = log_snr[column] - 2
        features[i, 3] = np.log(activity[row, column] + 0.1) / 2
        features[i, 4] = column == 0
        seen, total_error, total_size = 0, 0.0, 0.0
        for other in range(max(row - _REACH_ROWS, 0), min(row + _REACH_ROWS + 1, rows)):
            is_known = known[other, column] >= 0
            error = (known[other, column] - position[other, column]) / noise if is_known else 0.0
            seen, total_error, total_size = seen + is_known, total_error + error, total_size + abs(error)
            distance = other - row
            if 0 < abs(distance) <= 2:
                slot = 5 + 3 * (distance + 2 - (distance > 0))
                change = (position[other, column] - own) / noise
                features[i, slot], features[i, slot + 1] = change / 2, error
                features[i, slot + 2] = is_known / (1 + change * change)
        features[i, 21], features[i, 22] = (
            (smooth[0, row, column] - own) / noise,
            (smooth[1, row, column] - own) / noise,
        )
        features[i, 17] = total_error / (seen + 1)
        features[i, 18] = np.log((total_size + 0.8) / (seen + 1) / 0.8)
        features[i, 19] = seen / _REACH_ROWS
        for other in range(components):
            features[i, 20] += (level[row, other] ** 2 - 1) / components
        for k in range(COMPONENTS):
            anchors[i, k] = own
    return features, anchors
