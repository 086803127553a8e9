"""Conditional min-entropy: minus the logarithm of how often Eve's best guess of Alice's levels is right."""

from .assess import MIXER_HITS, MODEL, MODEL_HITS, Assessment, Finding, Lowest, assess
from .estimate import Estimate
from .paper import paper_entropy, unbiased_entropy

__all__ = [
    "MIXER_HITS",
    "MODEL",
    "MODEL_HITS",
    "Assessment",
    "Estimate",
    "Finding",
    "Lowest",
    "assess",
    "paper_entropy",
    "unbiased_entropy",
]
