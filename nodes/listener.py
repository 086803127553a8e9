"""What Bob and Eve do alike: follow Alice's plan with their own measurements."""

import numpy as np

from ..base import Floats
from ..keys import Estimate, KeySettings, Levels
from ..keys.quantizers import quantize_columns
from ..keys.reduction import FadingPlan, reduce_fading
from .probe_log import ProbeLog


def follow_plan(
    log: ProbeLog, sender: str, plan: FadingPlan, keys: KeySettings
) -> tuple[Estimate, Levels, Floats]:
    """Alice's symbols as one sender's probes suggest them, their levels, and each row's share heard."""
    log.wait_for(plan.probes.stop)
    values, coverage = reduce_fading(log.powers(sender, plan.probes), plan)
    quantizer, noise = keys.build_quantizer(), np.full(values.shape[1], plan.noise)
    levels = quantize_columns(quantizer, values, noise)
    # The noise in symbols: how far the positions move for each unit of the values.
    spread = noise * levels.position.std(axis=0) / (values.std(axis=0) + 1e-300)
    return Estimate(levels.position, spread), levels, coverage
