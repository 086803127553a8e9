"""From how often a guess is right to min-entropy, with its confidence interval."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...base import Flags, Floats, Ints

_BATCHES = 20
_CRITICAL = 2.093  # Student's t at 95%, for that many batches
_FEWEST_HEARD = 24


@dataclass(frozen=True)
class Estimate:
    bits: float
    low_bits: float
    high_bits: float
    """These two bound the 95% confidence interval."""

    @property
    def probability(self) -> float:
        return float(2**-self.bits)

    def granting(self, share: float) -> "Estimate":
        """If Eve is also sure to be right on this share of her guesses."""
        bounds = (self.bits, self.low_bits, self.high_bits)
        return (
            Estimate(*(max(0.0, -math.log2(share + (1 - share) * 2**-bits)) for bits in bounds))
            if share
            else self
        )

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.bits + other.bits, self.low_bits + other.low_bits, self.high_bits + other.high_bits
        )

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.bits * factor, self.low_bits * factor, self.high_bits * factor)


def estimate_entropy(successes: Floats | Flags, coverage: Ints | None = None) -> Estimate | None:
    """`successes` (n,) holds hits, or their chances, in order of time. None if there is not one.

    A gap in Eve's log must not make Alice look safer. So Eve is taken to do everywhere as well as she does
    on the probes of any `coverage` and above.
    """
    if coverage is not None:
        parts = [successes[coverage >= least] for least in np.unique(coverage)[1:]]
        successes = max([successes, *(part for part in parts if len(part) >= _FEWEST_HEARD)], key=np.mean)
    if not successes.any():
        return None
    # Neighbours are not independent, so the spread of long batches gives the effective number of trials.
    rate = min(float(successes.mean()), 1.0)
    batches = np.array([batch.mean() for batch in np.array_split(successes, min(_BATCHES, len(successes)))])
    trials = rate * (1 - rate) * (len(batches) - 1) / max(float(batches.var()), 1e-30)
    if successes.dtype == bool or not trials:
        trials = min(trials or math.inf, len(successes))
    slack = _CRITICAL**2 / trials
    highest = (rate + slack / 2 + math.sqrt(slack * rate * (1 - rate) + slack**2 / 4)) / (
        1 + slack
    )  # Wilson's
    lowest = rate**2 / (1 + slack) / highest
    return Estimate(*(max(0.0, -math.log2(share)) for share in (rate, highest, lowest)))


def in_a_row(values: NDArray[Any], length: int) -> NDArray[Any]:
    """The least of each window. Eve can guess a chunk probe by probe, assuming that she was right so far."""
    return np.asarray(sliding_window_view(values, min(length, len(values))).min(axis=1))
