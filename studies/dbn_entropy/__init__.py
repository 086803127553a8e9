"""The DBN paper's Tables 1 and 2, on a simulated network of its size."""

from .findings import reproduce

TITLE = "Dynamic Bayesian Network Based Security Analysis for Physical Layer Key Extraction"

__all__ = ["TITLE", "reproduce"]
