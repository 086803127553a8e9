"""Reduction: bring measurements down to no more numbers than the channel has degrees of freedom.

No predictor sees that an oversampled amplitude, or the fiftieth subcarrier of a four-tap channel, holds
nothing new. These limits are therefore part of the security, not an optimization.
"""

from typing import TYPE_CHECKING

from ..lazy import export_lazily

if TYPE_CHECKING:
    from .fading import PLAN_BITS, FadingPlan, Powers, Rows, filter_rows, plan_fading, row_period
    from .freedom import count_taps, measure_doppler
    from .measurements import Measurements
    from .offsets import Findings, find_offsets
    from .resample import HALF_WIDTH_ROWS
    from .trace import Reduced, reduce
else:
    __getattr__ = export_lazily(__name__, "measurements", "offsets", "fading", "freedom", "trace")

__all__ = [
    "HALF_WIDTH_ROWS",
    "PLAN_BITS",
    "FadingPlan",
    "Findings",
    "Measurements",
    "Powers",
    "Reduced",
    "Rows",
    "count_taps",
    "filter_rows",
    "find_offsets",
    "measure_doppler",
    "plan_fading",
    "reduce",
    "row_period",
]
