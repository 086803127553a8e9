"""Counting against an Eve who has a noisy view of each value, and counting a function of the values."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...base import Flags, Floats, Ints
from ..mixture import bin_surprisal
from .surprisal import Count, Source

_REACH_SPREADS = 5
_LONGEST_REACH = 128  # steps. Beyond it Eve is taken to know the value that well, which only helps her
_FEWEST_TRIALS, _TRIALS_A_VALUE = 2**16, 48
_STANDARD_ERRORS = 3


def with_eve(count: Count, name: str, bits: Floats) -> Count:
    """The count if this Eve, or this better predictor for her, joins the others."""
    rivals = [bits * count.used, *([count.by_eve[name]] if name in count.by_eve else [])]
    by_eve = {**count.by_eve, name: min(rivals, key=np.sum)}
    worst = min(by_eve, key=lambda eve: by_eve[eve][count.used].sum())
    return replace(count, surprisal=by_eve[worst], worst_eve=worst, by_eve=by_eve)


def view_surprisal(source: Source, view: Floats, doubt: Floats) -> Floats:
    """Bits (rows, 1) to an Eve who has `view` (rows,) of a single column, and knows when it is good.

    Her error is Gaussian, with a variance that is fitted as a straight line in `doubt` (rows,).
    """
    rows, bits = source.used[:, 0] & ~np.isnan(view + doubt), np.zeros(source.values.shape)
    if rows.any():
        values = source.values[rows, 0]
        means = _fitted_line(view[rows], values)
        squares = (values - means) ** 2
        spreads = np.sqrt(np.maximum(_fitted_line(doubt[rows], squares), 0.1 * squares.mean() + 1e-30))
        bits[rows, 0] = bin_surprisal(source.levels.bounds[rows, 0], means, spreads, False)
    return bits


def feature_surprisal(
    bits: Floats, is_same: Callable[[Ints, Floats], Flags], rng: np.random.Generator
) -> Floats:
    """The bits (n,) that are left when a function replaces values of which each held `bits` (n,).

    `is_same(rows, steps)` tells, (rows, steps), whether a value that many quantizer steps from Alice's would
    give her symbol. Eve's belief is the Gaussian of that many bits, and all such values add to her chance.
    """
    spreads = np.exp2(bits) / math.sqrt(2 * math.pi * math.e)
    reach = min(math.ceil(_REACH_SPREADS * float(np.median(spreads))) + 2, _LONGEST_REACH)
    steps = np.arange(-reach, reach + 1.0)
    tried = rng.permutation(len(bits))[: max(_FEWEST_TRIALS, _TRIALS_A_VALUE * len(bits)) // len(steps)]
    left = np.empty(len(bits))
    for rows in np.array_split(tried, -(-len(tried) * len(steps) // _FEWEST_TRIALS)):
        distances = steps / spreads[rows, None] - rng.standard_normal((len(rows), 1))
        weights = np.exp(-(distances**2) / 2) + 1e-300
        chance = (weights * (is_same(rows, steps) | (steps == 0))).sum(axis=1) / weights.sum(axis=1)
        left[rows] = -np.log2(chance)
    # Where trying every value would hold up the run, the others get the least that the sample vouches for.
    sample = left[tried]
    left[:] = max(sample.mean() - _STANDARD_ERRORS * sample.std() / math.sqrt(len(sample)), 0)
    left[tried] = sample
    return np.asarray(left * min(bits.sum() / max(left.sum(), 1e-30), 1))


def _fitted_line(inputs: Floats, targets: Floats) -> Floats:
    centred = inputs.astype(float) - inputs.mean(dtype=float)
    return np.asarray(targets.mean() + centred * (centred @ targets) / (centred @ centred + 1e-300))
