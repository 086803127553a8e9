"""The probability of a bin under a mixture of three Gaussians and, widest of all, a logistic."""

from typing import NamedTuple

import numpy as np

from ...base import Floats, Ints, kernel

COMPONENTS = 4
SLOPE = 1.5976
CUBIC = 0.0443  # with it, the logistic function is the normal distribution's to within 1.4e-4
FLOOR = 1e-7  # no bin is less likely than this


class Mixtures(NamedTuple):
    """Each (n, COMPONENTS)."""

    weights: Floats
    means: Floats
    spreads: Floats


@kernel
def cumulative(z: float, is_logistic: bool) -> float:
    """The distribution function of a component with mean 0 and spread 1."""
    exponent = SLOPE * z * (1.0 if is_logistic else 1.0 + CUBIC * z * z)
    return float(1.0 / (1.0 + np.exp(-min(max(exponent, -60.0), 60.0))))


@kernel
def bin_surprisal(bounds: Floats, means: Floats, spreads: Floats, is_logistic: bool) -> Floats:
    """The bits of each bin in `bounds` (n, 2) under one component."""
    bits = np.empty(len(means))
    for i in range(len(means)):
        upper = cumulative((bounds[i, 1] - means[i]) / spreads[i], is_logistic)
        lower = cumulative((bounds[i, 0] - means[i]) / spreads[i], is_logistic)
        bits[i] = -np.log2(min(upper - lower + FLOOR, 1.0))
    return bits


@kernel
def mixture_surprisal(
    weights: Floats, means: Floats, spreads: Floats, bounds: Floats, edge: Ints, shifts: Floats
) -> Floats:
    bits = np.empty(len(edge))
    for row in range(len(edge)):
        lower, upper = bounds[row, 0], bounds[row, 1]
        if edge[row] >= 0:
            lower, upper = lower + shifts[edge[row]], upper + shifts[edge[row] + 1]
        mass = FLOOR
        for k in range(COMPONENTS):
            mean, spread, is_logistic = means[row, k], spreads[row, k], k == COMPONENTS - 1
            below = cumulative((lower - mean) / spread, is_logistic)
            mass += weights[row, k] * (cumulative((upper - mean) / spread, is_logistic) - below)
        bits[row] = -np.log2(min(mass, 1.0))
    return bits
