"""What a block of fading is charged beyond its count, live and when a run is distilled again."""

from dataclasses import dataclass

from ..keys import Count, Ledger, reasons
from ..keys.reconciliation import OverBudgetError
from ..keys.reduction import PLAN_BITS

NOISE_BITS = 3.0  # what reconciling a symbol takes when the channel is reciprocal


@dataclass
class Account:
    """One for all the blocks of a channel, in order."""

    owed_bits: float = 0.0

    def open(self, count: Count | None = None) -> Ledger:
        """A block's ledger before reconciliation. Without a count, only its plan was said."""
        ledger = Ledger(parameters=PLAN_BITS, finite_length_margin=self.owed_bits)
        if not count:
            return ledger
        credit = count.credit()
        # Dividing by the block's mean ties its rows together, which costs one of them.
        return ledger + credit + Ledger(finite_length_margin=credit.entropy / count.used.any(axis=1).sum())

    def close(self, ledger: Ledger) -> None:
        """A block that disclosed more than it held has leaked about its neighbours, and the next one pays."""
        self.owed_bits = max(self.owed_bits + ledger.disclosed - (ledger.entropy - ledger.eve_share), 0)


def explain_failure(failure: Exception | None, count: Count, shortfall: str | None = None) -> str | None:
    if isinstance(failure, OverBudgetError):
        return shortfall or reasons.explain_overdraft(count, count.credit(), NOISE_BITS * count.used.sum())
    return reasons.UNCONFIRMED.format(cause=failure) if failure else None
