"""The network as its users see it.

Each of four components starts at an anchor (a forecast that the caller supplies) and a common scale. One
hidden layer, a linear path and an offset for each category of example then move its weight, mean and
spread. The edges of the bins can be learned too, since the steps of a radio's RSSI are far from even.
"""

from dataclasses import dataclass, fields

import numpy as np

from ...base import Floats, Ints
from .bins import COMPONENTS, Mixtures, mixture_surprisal
from .layers import BATCH, CATEGORIES, count_parameters, predict, split_parameters, train

_START_LOGITS = (1.5, 1.0, 0.0, -1.5)
_START_LOG_SPREADS = (-0.2, 0.0, 0.1, 0.6)


@dataclass(frozen=True)
class Examples:
    """One row a symbol. All lengths are in the units of the value that was quantized."""

    features: Floats
    """float32 (n, features), each of about unit size."""
    category: Ints
    """(n,) below CATEGORIES."""
    anchors: Floats
    """(n, COMPONENTS)"""
    scale: Floats
    """(n,)"""
    bounds: Floats
    """(n, 2): the lower and upper edge of the bin that the value fell in."""
    edge: Ints
    """(n,): the number of that lower edge, below CATEGORIES; -1 keeps the bin as it is."""

    def __len__(self) -> int:
        return len(self.scale)

    def __getitem__(self, rows: Ints | slice) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(parts: "list[Examples]") -> "Examples":
        return Examples(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Examples)))


class Network:
    def __init__(self, features: int, hidden: int) -> None:
        self.hidden = hidden
        self._rng = np.random.default_rng(0)
        self.parameters = np.zeros(count_parameters(features, hidden), np.float32)
        first, last, _, _ = split_parameters(self.parameters, features, hidden)
        first[:] = self._rng.normal(size=first.shape) / np.sqrt(features)
        last[:COMPONENTS, -1] = _START_LOGITS
        last[2 * COMPONENTS :, -1] = _START_LOG_SPREADS

    @property
    def edge_shifts(self) -> Floats:
        """How far each numbered edge has moved."""
        return self.parameters[-CATEGORIES - 1 :]

    def train(self, examples: Examples, draws: int, rate: float = 0.01) -> None:
        """Maximize the likelihood with Adam, over this many randomly drawn examples."""
        order = self._rng.integers(len(examples), size=draws // BATCH * BATCH)
        train(
            self.parameters,
            self.hidden,
            examples.features,
            examples.category,
            examples.anchors,
            examples.scale,
            examples.bounds,
            examples.edge,
            order,
            rate,
        )

    def predict(self, features: Floats, category: Ints, anchors: Floats, scale: Floats) -> Mixtures:
        return Mixtures(*predict(self.parameters, self.hidden, features, category, anchors, scale))

    def surprisal(self, examples: Examples) -> Floats:
        """Bits, (n,)."""
        mixtures = self.predict(examples.features, examples.category, examples.anchors, examples.scale)
        return mixture_surprisal(*mixtures, examples.bounds, examples.edge, self.edge_shifts)
