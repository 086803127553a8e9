"""A listener's soft knowledge of one stage's symbols, narrowed one bit plane at a time."""

import math

import numpy as np

from ...base import Bits, Floats, Ints, kernel
from ..mixture import COMPONENTS, Mixtures, cumulative

_MOST_CANDIDATES = 24  # a component wider than this many says nothing about the plane


class Beliefs:
    def __init__(self, mixtures: Mixtures, edge_shifts: Floats, levels: int) -> None:
        self._mixtures, self._edge_shifts, self._levels = mixtures, edge_shifts, levels
        self._low_bits = np.zeros(len(mixtures.means), np.int64)
        self.plane = 0

    def llrs(self) -> Floats:
        """`log(P(0) / P(1))` for the next plane, given the planes below it: float32 (n,)."""
        return _plane_llrs(*self._mixtures, self._edge_shifts, self._levels, self._low_bits, self.plane)

    def fix(self, bits: Bits) -> None:
        self._low_bits |= bits.astype(np.int64) << self.plane
        self.plane += 1

    def guess(self) -> Ints:
        """The symbols nearest to the mean among those with the fixed planes."""
        mean = np.einsum("nk,nk->n", self._mixtures.weights, self._mixtures.means)
        stride = 1 << self.plane
        most = np.maximum(self._levels - 1 - self._low_bits, 0) // stride
        steps = np.clip(np.rint((mean - self._low_bits) / stride), 0, most)
        return np.asarray(self._low_bits + stride * steps.astype(np.int64))


@kernel
def entropy_bits(llrs: Floats) -> float:
    """The total entropy of bits with these log-likelihood ratios."""
    total = 0.0
    for llr in llrs:
        size = abs(llr)
        if size < 20:
            odds = math.exp(-size)
            total += math.log1p(odds) + size * odds / (1 + odds)
    return total / math.log(2)


@kernel
def _plane_llrs(
    weights: Floats, means: Floats, spreads: Floats, shifts: Floats, levels: int, low_bits: Ints, plane: int
) -> Floats:
    llrs = np.empty(len(low_bits), np.float32)
    stride = 1 << plane
    for i, low in enumerate(low_bits):
        # Candidate `step` is the symbol `low + step * stride`, and its bit in this plane is `step & 1`.
        last = max(levels - 1 - low, 0) // stride
        zeros = ones = 1e-30
        for k in range(COMPONENTS):
            weight, mean, spread, is_logistic = weights[i, k], means[i, k], spreads[i, k], k == COMPONENTS - 1
            reach = spread * (8.0 if is_logistic else 4.5) + 1
            first = int(min(max(np.ceil((mean - reach - low) / stride), 0), last))
            final = int(min(max(np.floor((mean + reach - low) / stride), 0), last))
            if is_logistic:  # its tails keep both values of the bit possible
                first, final = max(first - 1, 0), min(final + 1, last)
            # Even and odd candidates share a wide component equally, if it is clear of the ends.
            is_smooth = spread > stride * (2.0 if is_logistic else 1.2) and not len(shifts)
            if final - first > _MOST_CANDIDATES or (is_smooth and first > 0 and final < last):
                zeros, ones = zeros + weight / (2 * stride), ones + weight / (2 * stride)
                continue
            for step in range(first, final + 1):
                symbol = low + step * stride
                lower, upper = symbol - 0.5, symbol + 0.5
                if symbol + 1 < len(shifts):
                    lower, upper = lower + shifts[symbol], upper + shifts[symbol + 1]
                above = cumulative((upper - mean) / spread, is_logistic) if symbol < levels - 1 else 1.0
                below = cumulative((lower - mean) / spread, is_logistic) if symbol else 0.0
                mass = weight * (above - below)
                if is_logistic:
                    mass += 1e-4 * spread**2 / (spread + abs(symbol - mean)) ** 3
                zeros, ones = (zeros, ones + mass) if step & 1 else (zeros + mass, ones)
        llrs[i] = math.log(zeros / ones)
    return llrs
