"""From a block and Bob's answer to Alice's symbols, their count, and the most key that they may give."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ..base import Flags, Ints
from ..keys import AliceEnd, Count, KeySettings, Ledger, count_surprisal, reasons
from ..keys.ris_threat import gap_bits
from .account import NOISE_BITS, explain_failure
from .evidence import gather
from .generated import GeneratedBlock
from .messages import Heard
from .planner import Block
from .probe_log import ProbeLog
from .ris_blocks import RisBlock, count_against_surface

_FEWEST_KEY_BITS = 8
_GENERATOR = (
    "the measurements hold about {bits:.0f} secret bits, but too few of them are left in the generator's "
    "feature; remove keys.generator, or use one that keeps their fine detail"
)


@dataclass(frozen=True)
class Appraisal:
    symbols: Ints
    used: Flags
    """Both are (rows, components), without the history."""
    count: Count | None = None
    reason: str | None = None
    """Why there is no count."""
    most_key_bits: float = math.inf
    shortfall: str | None = None
    """Why there would be no key, where the count does not show it."""

    def alice_end(self, credit: Ledger, *, is_training: bool) -> AliceEnd:
        return AliceEnd(
            self.symbols, self.used, credit, is_training=is_training, most_key_bits=self.most_key_bits
        )

    def explain(self, failure: Exception | None) -> str | None:
        assert self.count
        return explain_failure(failure, self.count, self.shortfall)


def appraise(block: Block, heard: Heard, eve_logs: Mapping[str, ProbeLog], keys: KeySettings) -> Appraisal:
    """The measurements are counted first, so that nothing made from them can earn more than they hold."""
    plain = keys.plain().model_copy(update={"quantizer": "uniform"} if keys.generator else {})
    source, reason = gather(block, heard, eve_logs, plain)
    fresh = slice(source.history_rows, None)
    symbols, used = source.levels.symbols[fresh], source.used[fresh]
    if reason:
        return Appraisal(symbols, used, reason=reason)
    count, most_key_bits, shortfall = count_surprisal(source, plain), math.inf, None
    if keys.ris:
        assert isinstance(block, RisBlock)
        count = count_against_surface(count, source, block, eve_logs)
        most_key_bits = float(used.sum() * gap_bits(keys.ris.noise_ratio))
        shortfall = block.explain_shortfall(count)
    if not keys.generator:
        return Appraisal(symbols, used, count, None, most_key_bits, shortfall)

    generated = GeneratedBlock(source.values[fresh], block.plan, keys)
    _, levels = generated.quantize(0)
    held_bits = count.credit().balance - NOISE_BITS * used.sum()
    if held_bits < _FEWEST_KEY_BITS:
        reason = shortfall or reasons.explain_overdraft(count, count.credit(), NOISE_BITS * used.sum())
    elif not (used & levels.keep).any():
        reason = reasons.NOTHING_KEPT
    if reason:
        return Appraisal(levels.symbols, used & levels.keep, reason=reason)
    count = generated.count(count, source, levels)
    shortfall = _GENERATOR.format(bits=held_bits)
    return Appraisal(levels.symbols, count.used, count, None, min(most_key_bits, held_bits), shortfall)
