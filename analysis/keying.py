"""What the key pipeline makes of the trace, for the report."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base import Advance, Bits
from ..keys import Distilled, agree, raw_bits

_CORRELATIONS = (0.0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.99)
_MOST_TESTED_BITS = 1_000_000


def key_by_correlation(
    length_at: Callable[[float], int], assumed: float, assumed_bits: int, advance: Advance
) -> dict[float, int]:
    """The key's length against the declared Eve's correlation, of which one point is known already."""
    lengths = {assumed: assumed_bits}
    for done, correlation in enumerate(_CORRELATIONS):
        advance("distilling against other Eves", done, len(_CORRELATIONS))
        if correlation not in lengths:
            is_hopeless = any(weaker < correlation and not bits for weaker, bits in lengths.items())
            lengths[correlation] = 0 if is_hopeless else length_at(correlation)
    return dict(sorted(lengths.items()))


def key_length(distilled: Distilled, correlation: float) -> int:
    """Reconcile and hash again against another declared Eve, without counting again."""
    if not distilled.quantized or not distilled.count:
        return 0
    count = distilled.count.declaring(correlation)
    if np.array_equal(count.surprisal, distilled.count.surprisal):  # a recorded Eve is worse than both
        return distilled.secret_bits
    return agree(distilled.quantized, count).ledger.key


def without_keys(distilled: Distilled) -> Distilled:
    return replace(distilled, alice_key=b"", bob_key=b"", transcripts=[])


def bits_before_hashing(distilled: Distilled) -> dict[str, Bits]:
    """Alice's symbols as the hash gets them, and cut at each component's median, as most papers test them."""
    if not distilled.quantized:
        return {}
    symbols, used = distilled.quantized.symbols, distilled.quantized.source.used
    columns = np.where(used, symbols, np.nan)[:, used.any(axis=0)]
    is_used, median = ~np.isnan(columns), np.nanmedian(columns, axis=0)
    counted = (columns - np.nanmin(columns, axis=0))[is_used].astype(int)
    planes = max(int(counted.max()).bit_length(), 1)
    # Values at the median go to whichever side leaves the halves more even.
    above, from_on = columns > median, columns >= median
    halves = np.where(above.sum(axis=0) + from_on.sum(axis=0) < is_used.sum(axis=0), from_on, above)
    return {
        "raw": raw_bits(counted[: _MOST_TESTED_BITS // planes], planes),
        "median_cut": halves[is_used][:_MOST_TESTED_BITS].astype(np.uint8),
    }
