"""The Markov order, by a test on conditional characteristic functions, as the paper uses.

If the order is k, then given k values in a row, what comes after them is independent of what came before.
So the errors in forecasting `exp(i w x)` forward and backward from those values are uncorrelated. The test
needs only one of the two forecasts to be good.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from ..base import Floats

HIGHEST_ORDER = 6
SIGNIFICANCE = 0.01
_FEWEST_VALUES = 400
_MOST_VALUES = 50_000
_FREQUENCIES = np.array([0.5, 1.5])  # radians a standard deviation of the normal scores
_GAPS = 4
_BLOCK_ROWS = 100
_RESAMPLES = 2000


@dataclass(frozen=True)
class MarkovTest:
    p_values: list[float]
    """For the orders 0, 1, ..., up to the first that is not rejected."""

    @property
    def order(self) -> int | None:
        """None if it is above `HIGHEST_ORDER`."""
        return len(self.p_values) - 1 if self.p_values[-1] >= SIGNIFICANCE else None


def find_markov_order(values: Floats) -> MarkovTest | None:
    """For (n,) without gaps. None if they are too few, or constant."""
    if len(values) < _FEWEST_VALUES or not np.ptp(values):
        return None
    values = values[:_MOST_VALUES]
    scores = stats.norm.ppf(stats.rankdata(values) / (len(values) + 1))
    rng, p_values = np.random.default_rng(0), list[float]()
    while len(p_values) <= HIGHEST_ORDER and (not p_values or p_values[-1] < SIGNIFICANCE):
        p_values.append(_p_value(scores, len(p_values), rng))
    return MarkovTest(p_values)


def _p_value(scores: Floats, order: int, rng: np.random.Generator) -> float:
    windows = sliding_window_view(scores, order + 2)
    waves = _waves(windows[:, [0, -1], None] * _FREQUENCIES).reshape(len(windows), -1)
    backward, forward = np.split(_errors(_features(windows[:, 1:-1], rng), waves), 2, axis=1)
    blocks = (len(windows) - _GAPS) // min(_BLOCK_ROWS, len(windows) // 30)
    rows = (len(windows) - _GAPS) // blocks * blocks

    def in_blocks(errors: Floats, gap: int) -> Floats:
        return errors[gap : gap + rows].reshape(blocks, -1, errors.shape[1])

    sums = np.hstack(
        [
            (in_blocks(backward, 0).swapaxes(1, 2) @ in_blocks(forward, gap)).reshape(blocks, -1)
            for gap in range(_GAPS)
        ]
    )
    sums /= np.linalg.norm(sums, axis=0) + 1e-9
    resampled = np.abs(rng.choice([-1.0, 1.0], (_RESAMPLES, blocks)) @ sums).max(axis=1)
    return float((1 + np.sum(resampled >= np.abs(sums.sum(axis=0)).max() - 1e-9)) / (1 + _RESAMPLES))


def _features(given: Floats, rng: np.random.Generator) -> Floats:
    """Waves along random directions, and along each value alone."""
    order, count = given.shape[1], min(20 * given.shape[1], len(given) // 60)
    directions = rng.normal(size=(order, count)) / np.sqrt(max(order, 1))
    if order:
        directions = np.hstack([directions, np.kron(np.eye(order), [0.5, 1, 2, 3])])
    return np.hstack([np.ones((len(given), 1)), given, _waves(given @ directions)])


def _waves(angles: Floats) -> Floats:
    single = angles.astype(np.float32)
    return np.concatenate([np.cos(single), np.sin(single)], axis=-1, dtype=float)


def _errors(features: Floats, targets: Floats) -> Floats:
    """Of a ridge regression."""
    gram = features.T @ features + 0.1 * np.eye(features.shape[1])
    return np.asarray(targets - features @ np.linalg.solve(gram, features.T @ targets))
