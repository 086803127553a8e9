"""What Bob and Eve do alike: follow Alice's plan with their own measurements."""

import numpy as np

from ..base import Flags, Floats
from ..keys import Estimate, KeySettings, Levels
from ..keys.messages import unpack
from ..keys.quantizers import quantize_columns
from ..keys.reduction import filter_rows
from .generated import GeneratedBlock
from .messages import Plan
from .probe_log import ProbeLog


def follow_plan(
    log: ProbeLog, sender: str, plan: Plan, keys: KeySettings, bob_covered: Flags | bool = True, end: int = 1
) -> tuple[Estimate, Levels, Floats]:
    """Alice's symbols as one sender's probes suggest them, their levels, and each row's coverage.

    `end` chooses a generator: 0 is Alice's, and 1 is Bob's.
    """
    fading = plan.fading
    log.wait_for(fading.probes.stop)
    rows = filter_rows(log.powers(sender, fading.probes), fading)
    values = rows.components(fading, unpack(plan.covered, fading.rows).astype(bool) & bob_covered)
    if keys.generator:
        return *GeneratedBlock(values, fading, keys).quantize(end), rows.coverage
    noise = np.full(values.shape[1], fading.noise)
    levels = quantize_columns(keys.build_quantizer(), values, noise)
    return Estimate.of(levels, values, noise), levels, rows.coverage
