"""The figures that papers report. They describe a run, and play no part in the length of its key."""

from dataclasses import dataclass

import numpy as np

from ..base import Flags, Floats, Ints
from .series import standardize


@dataclass(frozen=True)
class Likeness:
    """How close a listener's view is to Alice's. Likenesses add, as means weighted by `symbols`."""

    symbols: int = 0
    correlation: float = 0.0
    """The mean over the components."""
    sign_disagreement: float = 0.0
    """The share of differing bits, were each value cut at its median."""
    bit_disagreement: float = 0.0
    """The share of the quantizer's Gray-coded bits that differ."""

    def __add__(self, other: "Likeness") -> "Likeness":
        total = self.symbols + other.symbols
        share = other.symbols / max(total, 1)
        return Likeness(
            total,
            self.correlation + share * (other.correlation - self.correlation),
            self.sign_disagreement + share * (other.sign_disagreement - self.sign_disagreement),
            self.bit_disagreement + share * (other.bit_disagreement - self.bit_disagreement),
        )


def compare(symbols: Ints, estimate: Floats, used: Flags) -> Likeness:
    """Alice's symbols against an estimate on their scale, all (rows, components)."""
    total = Likeness()
    for column, rows in enumerate(used.T):
        if not rows.any():
            continue
        own, other = symbols[rows, column], estimate[rows, column]
        lowest, span = own.min(), int(np.ptp(own))
        first, second = own - lowest, np.clip(np.rint(other - lowest), 0, span).astype(own.dtype)
        differing = np.bitwise_count(first ^ first >> 1 ^ second ^ second >> 1)
        cut = np.floor(np.median(own)) + (0.5 if np.median(own) < own.max() else -0.5)
        total += Likeness(
            len(own),
            float(np.mean(standardize(own.astype(float)) * standardize(other))),
            float(np.mean((own > cut) != (other > cut))),
            float(differing.mean()) / max(span.bit_length(), 1),
        )
    return total
