"""The dynamic Bayesian network: a tree of latent chains, with Alice's at the root (the paper's Fig. 7)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base import Floats, Ints
from .mixture import Mixture

ALICE, BOB = "alice", "bob"


@dataclass(frozen=True)
class Chain:
    """One receiver's latent component, and the levels that she measures."""

    parent: str | None
    table: Floats
    """(histories, parent's states, states). A history is the last `order` states, the oldest digit first.

    The paper's eq. 5 multiplies two conditionals for one node; this is one table with both parents.
    """
    start: Floats
    """(histories,): the distribution of the history before the first probe."""
    mixture: Mixture
    level_gains: Floats | float = 1.0
    """(levels,): how much more often each level occurs than the mixture says."""

    @property
    def states(self) -> int:
        return int(self.table.shape[2])

    @property
    def order(self) -> int:
        return round(np.log(len(self.table)) / np.log(self.states)) if self.states > 1 else 1

    @cached_property
    def emission(self) -> Floats:
        """(states, levels)"""
        return normalized(self.mixture.masses * self.level_gains)


Network = Mapping[str, Chain]
"""Alice comes first, and every parent before its children."""


def normalized(weights: Floats, axis: int = -1) -> Floats:
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))


def pruned(network: Network, heard: Iterable[str]) -> Network:
    """Only Alice, these chains and their ancestors. The others sum to one whatever happens."""
    kept = {ALICE, *heard}
    for name, chain in reversed(list(network.items())):
        if name in kept and chain.parent:
            kept.add(chain.parent)
    return {name: chain for name, chain in network.items() if name in kept}


def sample(network: Network, sequences: int, length: int, rng: np.random.Generator) -> dict[str, Ints]:
    """Each chain's levels, (sequences, length)."""

    def draw(distributions: Floats) -> Ints:
        below = distributions.cumsum(axis=-1)[..., :-1]
        return np.asarray(np.sum(below < rng.random((*below.shape[:-1], 1)), axis=-1))

    states: dict[str | None, Ints] = {None: np.zeros((sequences, length), int)}
    for name, chain in network.items():
        history, states[name] = draw(np.tile(chain.start, (sequences, 1))), np.empty((sequences, length), int)
        for t in range(length):
            states[name][:, t] = draw(chain.table[history, states[chain.parent][:, t]])
            history = (history * chain.states + states[name][:, t]) % len(chain.table)
    return {name: draw(chain.emission[states[name]]) for name, chain in network.items()}
