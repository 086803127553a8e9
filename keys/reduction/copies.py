"""Finding rows that were logged twice."""

import numpy as np

from ...base import Flags, Floats, Ints


def is_copy(alice: Floats, bob: Floats) -> Flags:
    """The rows that equal an earlier one, where the values are too fine for that to be chance."""
    weights = np.sqrt(np.arange(2, alice.shape[1] + 2))
    own, difference = (alice * weights).sum(axis=1), ((bob - alice) * weights).sum(axis=1)
    rows = np.flatnonzero(~np.isnan(difference))
    copies = np.zeros(len(alice), bool)
    pairs = _fingerprints(own[rows], difference[rows])
    if _distinct(pairs) == len(rows):
        return copies
    _, firsts = np.unique(pairs, return_index=True)
    copies[rows] = True
    copies[rows[firsts]] = False
    originals = rows[firsts]
    # Among distinct rows, how often would two meet if Bob's noise were dealt out afresh?
    dealt = _fingerprints(own[originals], np.random.default_rng(0).permutation(difference[originals]))
    chance = 1 - _distinct(dealt) / len(originals)
    is_fine = _distinct(own[originals]) > np.clip(0.8 * len(originals), 16, 256)
    return copies & (is_fine and chance < 0.02 and copies[rows].mean() > 5 * chance)


def _fingerprints(first: Floats, second: Floats) -> Ints:
    bits = (first + 0.0).view(np.uint64)
    mixed = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed ^ mixed >> np.uint64(29)) + (second + 0.0).view(np.uint64))


def _distinct(values: Floats | Ints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(values)))) + 1
