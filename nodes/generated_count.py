"""Counting a function of values that have already been counted, against the Eve of that count."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from ..base import Flags, Floats, Ints
from ..keys import Levels

Outcomes = Callable[[Ints, Ints], tuple[Flags, Floats]]
"""Takes indices of used values, and a number of quantizer steps from each. Tells whether a value there would
give Alice's symbol, and the chance that both ends would keep it."""

_GAUSSIAN_WIDTH = math.sqrt(2 * math.pi * math.e)  # 2 to the entropy, over the standard deviation
_REACH_SPREADS = 5
_LONGEST_REACH = 128  # steps. Beyond it Eve is taken to know the value that well, which only helps her
_FEWEST_TRIALS, _TRIALS_A_VALUE = 2**16, 48
_STANDARD_ERRORS = 3
_VALUES_A_BIN = 16


def feature_surprisal(
    bits: Floats, plain: Levels, used: Flags, outcomes: Outcomes, rng: np.random.Generator
) -> Floats:
    """The bits (n,) that are left when a function replaces the `used` values, of which each held `bits` (n,).

    `plain` is all the values in uniform steps, (rows, columns). Eve knows each column's distribution, which
    values were kept, and each value through just enough noise to leave its bits. Every value that would give
    Alice's symbol adds to her chance.
    """
    spreads = np.exp2(bits) / _GAUSSIAN_WIDTH
    reach = min(math.ceil(_REACH_SPREADS * float(np.median(spreads))) + 2, _LONGEST_REACH)
    steps, grid = np.arange(-reach, reach + 1), plain.symbols - plain.symbols.min() + reach
    present, columns = np.unique(np.nonzero(used)[1], return_inverse=True)
    places, size = grid[used], grid.max() + reach + 1
    priors = np.array([_distribution(grid[plain.keep[:, column], column], size, rng) for column in present])
    prior_spreads = np.exp(special.entr(priors).sum(axis=1))[columns] / _GAUSSIAN_WIDTH
    sharpness = np.sqrt(np.maximum(spreads**-2 - prior_spreads**-2, 0))  # one over her view's noise

    tried = rng.permutation(len(bits))[: max(_FEWEST_TRIALS, _TRIALS_A_VALUE * len(bits)) // len(steps)]
    left = np.empty(len(bits))
    for rows in np.array_split(tried, -(-len(tried) * len(steps) // _FEWEST_TRIALS)):
        distances = steps * sharpness[rows, None] - rng.standard_normal((len(rows), 1))
        beliefs = priors[columns[rows, None], places[rows, None] + steps] * np.exp(-(distances**2) / 2)
        row, step = np.nonzero(beliefs * steps)
        is_same, kept = outcomes(rows[row], steps[step])
        others, own = beliefs[row, step] * kept, beliefs[:, reach]
        right, wrong = (np.bincount(row, others * part, len(rows)) for part in (is_same, ~is_same))
        left[rows] = np.log2(1 + wrong / (own + right))
    # Where trying every value would hold up the run, the others get the least that the sample vouches for.
    sample = left[tried]
    left[:] = max(sample.mean() - _STANDARD_ERRORS * sample.std() / math.sqrt(len(sample)), 0)
    left[tried] = sample
    return np.asarray(left * min(bits.sum() / max(left.sum(), 1e-30), 1))


def _distribution(places: Ints, size: int, rng: np.random.Generator) -> Floats:
    """(size,), from bins of equal count. Unlike a fitted curve, it ends where the values do."""
    shares = np.linspace(0, 1, len(places) // _VALUES_A_BIN + 2)
    edges = np.quantile(places + rng.random(len(places)), shares)
    return np.diff(np.interp(np.arange(size + 1), edges, shares))
