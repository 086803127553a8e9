"""Tables of conditional probabilities from counts, without crediting Eve with the counts' own noise."""

import numpy as np
from scipy import ndimage, special

from ...base import Floats
from .network import normalized

_CONCENTRATIONS = 4.0 ** np.arange(-1, 10)[:, None]
_LEAST_COUNT = 1e-3
_WIDTHS = (0.1, 0.3, 0.4, 0.6, 1, 2, 4, 8, 16, 64)  # in levels


def frequencies(counts: Floats) -> Floats:
    return normalized(counts + 0.01)


def smooth_histogram(histogram: Floats) -> Floats:
    """A distribution, by the Gaussian kernel under which each value is likeliest given all the others."""
    kernels = [ndimage.gaussian_filter1d(np.eye(len(histogram)), width) for width in _WIDTHS]
    best = max(kernels, key=lambda k: histogram @ np.log(np.maximum(k @ histogram - k.diagonal(), 0) + 0.01))
    return frequencies(best @ histogram)


def _concentration(counts: Floats, prior: Floats) -> float:
    """How many counts the prior is worth: the Dirichlet under which the rows (..., states) are likeliest."""
    is_seen, totals = counts > _LEAST_COUNT, counts.sum(axis=-1)
    expected = _CONCENTRATIONS * np.broadcast_to(prior, counts.shape)[is_seen]
    cells = special.gammaln(expected + counts[is_seen]) - special.gammaln(expected)
    rows = special.gammaln(_CONCENTRATIONS + totals[totals > _LEAST_COUNT]) - special.gammaln(_CONCENTRATIONS)
    return float(_CONCENTRATIONS[np.argmax(cells.sum(axis=1) - rows.sum(axis=1)), 0])


def shrink(counts: Floats, prior: Floats) -> Floats:
    """Each row stays near the prior unless the table as a whole shows that it differs."""
    return normalized(counts + _concentration(counts, prior) * prior + 1e-9)


def estimate_table(counts: Floats, order: int) -> Floats:
    """From (histories, parent's states, states), one lag at a time.

    The prior for each lag is the shorter table times what that lag alone adds, which is the paper's eq. 5.
    """
    _, parents, states = counts.shape
    own = frequencies(counts.sum(axis=(0, 1), keepdims=True))
    table = shrink(counts.sum(axis=0, keepdims=True), own) if parents > 1 else own
    for lags in range(1, order + 1):
        recent = counts.reshape(-1, states**lags, parents, states).sum(axis=0)
        shorter = np.tile(own, (states, 1, 1))
        own = shrink(recent.sum(axis=1, keepdims=True), shorter)
        table = (
            shrink(recent, normalized(np.tile(table, (states, 1, 1)) * own / shorter)) if parents > 1 else own
        )
    return table
