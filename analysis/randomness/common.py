"""What the tests share."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...base import Bits, Ints


class TooFewError(Exception):
    """A test lacks the data. The message says what it needs."""


def require(bits: Bits, fewest: int) -> None:
    if len(bits) < fewest:
        raise TooFewError(f"needs {fewest:,} bits")


def blocks(bits: Bits, size: int) -> Bits:
    return bits[: len(bits) // size * size].reshape(-1, size)


def windows(bits: Bits, size: int) -> Ints:
    """Every run of `size` bits along the last axis, as a number of at most 16 bits."""
    count = bits.shape[-1] - size + 1
    values = np.zeros((*bits.shape[:-1], count), np.uint16)
    for place in range(size):
        values += values
        values += bits[..., place : place + count]
    return values


def chi_square_tail(statistic: ArrayLike, freedom: float) -> float:
    return float(special.gammaincc(freedom / 2, np.maximum(statistic, 0) / 2))


def goodness_of_fit(classes: Ints, shares: ArrayLike) -> float:
    """Pearson's test of class numbers. Those beyond either end count in the class at that end."""
    expected = np.multiply(shares, len(classes))
    counts = np.bincount(np.clip(classes, 0, len(expected) - 1), minlength=len(expected))
    return chi_square_tail(np.sum((counts - expected) ** 2 / expected), len(expected) - 1)


def normal_tail(deviations: float) -> float:
    """Two-sided."""
    return float(2 * special.ndtr(-abs(deviations)))
