"""From measurements to a secret key, and its ledger.

`distill` runs all five steps on arrays. Stage by stage they are `reduce`, `quantize`, `count_surprisal`,
and `agree`, which does what `reconcile`, `toeplitz_hash` and a confirmation do in turn. Live nodes drive
the same `AliceEnd` and `BobEnd` over a link.
"""

from typing import TYPE_CHECKING

from .lazy import export_lazily

if TYPE_CHECKING:
    from .amplify import raw_bits, toeplitz_hash
    from .count import Count, Source, count_surprisal
    from .figures import Likeness
    from .ledger import Ledger
    from .offline import Agreement, Distilled, Quantized, agree, distill, quantize, reconcile
    from .protocol import AliceEnd, BobEnd, discuss
    from .quantizers import Gray, Levels, Quantizer, TwoThreshold, Uniform, at_thresholds
    from .reconciliation import Estimate
    from .reduction import Measurements, Reduced, reduce
    from .settings import KeySettings
else:
    __getattr__ = export_lazily(
        __name__, "ledger", "settings", "quantizers", "figures", "amplify", "count", "protocol", "offline"
    )

__all__ = [
    "Agreement",
    "AliceEnd",
    "BobEnd",
    "Count",
    "Distilled",
    "Estimate",
    "Gray",
    "KeySettings",
    "Ledger",
    "Levels",
    "Likeness",
    "Measurements",
    "Quantized",
    "Quantizer",
    "Reduced",
    "Source",
    "TwoThreshold",
    "Uniform",
    "agree",
    "at_thresholds",
    "count_surprisal",
    "discuss",
    "distill",
    "quantize",
    "raw_bits",
    "reconcile",
    "reduce",
    "toeplitz_hash",
]
