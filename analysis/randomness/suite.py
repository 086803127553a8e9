"""Running every test, and judging each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base import Bits, InputError
from . import algebra, patterns, walks
from .bits import MOST_BITS
from .common import TooFewError

FORMAT = 1
SIGNIFICANCE = 0.01


class _Test(NamedTuple):
    run: Callable[[Bits], list[float]]
    parameter: str = ""
    quoted: int = 0
    """Which of its p-values NIST's sample results quote."""


@dataclass(frozen=True)
class Outcome:
    parameter: str
    p_value: float | None = None
    """Of a test with several, the one that NIST's sample results quote."""
    p_values: tuple[float, ...] = ()
    lacks: str | None = None
    """Why it did not run."""

    @property
    def passes(self) -> bool | None:
        """A test's several p-values share the significance level, or good bits would nearly always fail."""
        return min(self.p_values) >= SIGNIFICANCE / len(self.p_values) if self.p_values else None

    @property
    def result(self) -> str:
        if self.lacks:
            return f"not run: {self.lacks}"
        lowest = f" (lowest of {len(self.p_values)}: {min(self.p_values):.2g})" * (len(self.p_values) > 1)
        return ("pass" if self.passes else "FAIL") + lowest


def run_tests(bits: ArrayLike) -> dict[str, Outcome]:
    """On zeros and ones, (n,). The cumulative sums test has an entry for each direction."""
    given = np.asarray(bits)
    if given.ndim != 1 or len(given) > MOST_BITS or not ((given == 0) | (given == 1)).all():
        raise InputError(f"the bits must be one row of at most {MOST_BITS:,} zeros and ones")
    sequence, tests, outcomes = np.ascontiguousarray(given, np.uint8), _tests(len(given)), {}
    for name, test in tests.items():
        try:
            p_values = test.run(sequence)
            outcomes[name] = Outcome(test.parameter, p_values[test.quoted], tuple(p_values))
        except TooFewError as error:
            outcomes[name] = Outcome("", lacks=str(error))
    return outcomes


def summarize(outcomes: Mapping[str, Outcome], bits: int) -> dict[str, Any]:
    """As plain data."""
    return {
        "randomness_format": FORMAT,
        "bits": bits,
        "significance": SIGNIFICANCE,
        "p_values": {name: outcome.p_value for name, outcome in outcomes.items()},
        "failed": [name for name, outcome in outcomes.items() if outcome.passes is False],
        "not_run": {name: outcome.lacks for name, outcome in outcomes.items() if outcome.lacks},
        "results": {name: outcome.result for name, outcome in outcomes.items()},
        "parameters": {name: outcome.parameter for name, outcome in outcomes.items() if outcome.parameter},
        "all_p_values": {name: list(o.p_values) for name, o in outcomes.items() if len(o.p_values) > 1},
    }


def _tests(count: int) -> dict[str, _Test]:
    return {
        "frequency": _Test(walks.frequency),
        "block_frequency": _Test(walks.block_frequency, "M=128"),
        "cusum_forward": _Test(walks.cusum_forward),
        "cusum_reverse": _Test(walks.cusum_reverse),
        "runs": _Test(walks.runs),
        "longest_run": _Test(patterns.longest_run),
        "rank": _Test(algebra.rank),
        "dft": _Test(walks.dft),
        "non_overlapping_template": _Test(patterns.non_overlapping_template, "m=9, first template"),
        "overlapping_template": _Test(patterns.overlapping_template, "m=9"),
        "universal": _Test(patterns.universal),
        "approximate_entropy": _Test(
            patterns.approximate_entropy, f"m={patterns.entropy_pattern_bits(count)}"
        ),
        "random_excursions": _Test(walks.random_excursions, "x=+1", 4),
        "random_excursions_variant": _Test(walks.random_excursions_variant, "x=-1", 8),
        "linear_complexity": _Test(algebra.linear_complexity, "M=500"),
        "serial": _Test(patterns.serial, f"m={patterns.serial_pattern_bits(count)}, first"),
    }
