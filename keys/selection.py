"""Leaving out the calm stretches of a trace, which cost more to reconcile than they earn."""

import math

import numpy as np

from ..base import Flags, Floats

_TILE_ROWS = (16, 64, 256)
_RECONCILIATION_LOSS = 0.17  # bits a symbol that Bob needs beyond the panel's figure for him
_THRESHOLDS = 16


def is_uneven(entropy: Floats, used: Flags) -> bool:
    """Whether some stretches are much calmer than others."""
    sums, counts = _tile_sums(entropy), _tile_sums(used)
    mean, variance = entropy[used].mean(), entropy[used].var()
    return bool(np.sum((sums - mean * counts) ** 2) > 3 * variance * counts.sum())


def select_busy(entropy: Floats, secret: Floats, noise: Floats, used: Flags) -> tuple[Flags, float]:
    """The symbols worth reconciling, and the bits that it costs to say which they are.

    All arrays are (rows, components): bits given the past, given Eve and given Bob. A stretch is chosen by
    Alice's own entropy alone. Choosing where Bob happens to beat Eve would take a discussion of its own.
    """
    gains = (secret - noise - _RECONCILIATION_LOSS) * used
    best_gain, best = max(gains.sum(), 0), (used, 0.0)
    for tile_rows in _TILE_ROWS:
        activity = _tile_sums(entropy, tile_rows) / np.maximum(_tile_sums(used, tile_rows), 1)
        tile_gains = _tile_sums(gains, tile_rows)
        for threshold in np.quantile(activity, 1 - np.geomspace(0.95, 0.02, _THRESHOLDS)):
            is_busy = activity >= threshold
            cost = _description_bits(is_busy)
            if (gain := tile_gains[is_busy].sum() - cost) > best_gain:
                best_gain, best = gain, (used & is_busy.repeat(tile_rows)[: len(used), None], cost)
    return best


def _description_bits(is_busy: Flags) -> float:
    """The size of the tiles, the first tile's kind, the number of changes, and where they fall."""
    tiles, changes = len(is_busy), np.count_nonzero(np.diff(is_busy))
    ways = math.lgamma(tiles) - math.lgamma(changes + 1) - math.lgamma(tiles - changes)
    return 3 + math.log2(tiles) + ways / math.log(2)


def _tile_sums(values: Floats | Flags, tile_rows: int = 32) -> Floats:
    return np.asarray(np.add.reduceat(values.sum(axis=1), np.arange(0, len(values), tile_rows)), float)
