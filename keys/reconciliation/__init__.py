"""One-way reconciliation: Bob learns Alice's symbols, bit plane by bit plane, from polar syndromes."""

from .alice import Discloser, OverBudgetError
from .bob import reconcile_as_bob
from .eve import overhear
from .layout import Layout
from .model import BlockView, Estimate, ModelOfAlice

__all__ = [
    "BlockView",
    "Discloser",
    "Estimate",
    "Layout",
    "ModelOfAlice",
    "OverBudgetError",
    "overhear",
    "reconcile_as_bob",
]
