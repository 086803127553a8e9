"""What Bob and Eve do alike: follow Alice's plan with their own measurements."""

import numpy as np

from ..base import Flags, Floats
from ..keys import Estimate, KeySettings, Levels
from ..keys.messages import unpack
from ..keys.quantizers import quantize_columns
from ..keys.reduction import filter_rows
from .messages import Plan
from .probe_log import ProbeLog


def follow_plan(
    log: ProbeLog, sender: str, plan: Plan, keys: KeySettings, bob_covered: Flags | bool = True
) -> tuple[Estimate, Levels, Floats]:
    """Alice's symbols as one sender's probes suggest them, their levels, and each row's coverage."""
    fading = plan.fading
    log.wait_for(fading.probes.stop)
    rows = filter_rows(log.powers(sender, fading.probes), fading)
    values = rows.components(fading, unpack(plan.covered, fading.rows).astype(bool) & bob_covered)
    levels = quantize_columns(keys.build_quantizer(), values, np.full(values.shape[1], fading.noise))
    # The noise in symbols: how far the positions move for each unit of the values.
    is_good = ~np.isnan(values[:, 0])
    scale = (
        levels.position[is_good].std(axis=0) / (values[is_good].std(axis=0) + 1e-12) if is_good.any() else 0
    )
    return Estimate(levels.position, fading.noise * scale + np.zeros(values.shape[1])), levels, rows.coverage
