"""The count: how surprising Alice's symbols are to the best of a panel of eavesdropping predictors."""

from .surprisal import DECLARED_EVE, Count, Source, count_surprisal

__all__ = ["DECLARED_EVE", "Count", "Source", "count_surprisal"]
