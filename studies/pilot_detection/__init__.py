"""Active eavesdropping detection: the paper's three classifiers, beside the optimum and the keyed pilot."""

from .findings import reproduce

TITLE = "Active eavesdropping detection, reproduced in simulation"

__all__ = ["TITLE", "reproduce"]
