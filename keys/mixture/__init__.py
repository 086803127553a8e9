"""A small mixture density network over quantizer bins. Bob's model of Alice is one, and so is Eve's."""

from .bins import COMPONENTS, Mixtures, bin_surprisal, cumulative
from .layers import CATEGORIES, quick_exp
from .network import Examples, Network

__all__ = [
    "CATEGORIES",
    "COMPONENTS",
    "Examples",
    "Mixtures",
    "Network",
    "bin_surprisal",
    "cumulative",
    "quick_exp",
]
