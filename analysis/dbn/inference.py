"""Marginal inference: exact for a small network, and by belief propagation between chains for a large one.

Given Alice's and Bob's states the Eves' chains are independent. So each chain is solved exactly along time,
and only what it tells its parent is taken to factor over probes. A sweep is linear in the number of chains.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ...base import Floats
from .joint import Joint, is_small
from .network import ALICE, Network, normalized
from .passes import backward, emit, forward
from .sequences import LANES, Sequences

_FAINTEST_MESSAGE = 1e-7


@dataclass
class Beliefs:
    """About one block of sequences. Propagation goes on from them, so that EM needs one sweep a step."""

    posteriors: dict[str, Floats] = field(default_factory=dict)
    """(length, states, lanes)"""
    upward: dict[str, Floats] = field(default_factory=dict)
    """(length, parent's states, lanes): each chain's message to its parent."""
    counts: dict[str, Floats] = field(default_factory=dict)
    log_likelihood: Floats = field(default_factory=lambda: np.zeros(LANES))
    """(lanes,), in nepers. From propagation it is Bethe's approximation."""


@dataclass(frozen=True)
class Inference:
    log_likelihood: Floats
    """(sequences,), in nepers."""
    posteriors: dict[str, Floats]
    """(sequences, length, states) for each chain."""


class Solver:
    """By default it is exact where that is quick."""

    def __init__(self, network: Network, sequences: Sequences, exact: bool | None = None) -> None:
        self.network, self.sequences = network, sequences
        self.joint = Joint(network) if (is_small(network) if exact is None else exact) else None
        self._levels = {name: sequences.of_chain(name) for name in network}

    def emitted(self, block: int) -> dict[str, Floats]:
        return {name: emit(chain.emission, self._levels[name][block]) for name, chain in self.network.items()}

    def solve(
        self, block: int, sweeps: int, beliefs: Beliefs | None = None, *, count: bool = False
    ) -> Beliefs:
        emitted, weights = self.emitted(block), self.sequences.weights[block] if count else None
        if joint := self.joint:
            evidence, nothing = joint.evidence(emitted), no_parent(self.sequences.length)
            past, log_likelihood = forward(joint.start, joint.table, nothing, evidence)
            posterior, _, counts = backward(joint.table, nothing, evidence, past, weights)
            return Beliefs(joint.posteriors(posterior), {}, joint.counts(counts), log_likelihood)
        beliefs = beliefs or self.first_beliefs(emitted)
        for _ in range(sweeps):
            self.sweep(beliefs, emitted, reversed(list(self.network)), weights)
        return beliefs

    def first_beliefs(self, emitted: dict[str, Floats]) -> Beliefs:
        beliefs = Beliefs()
        for name, chain in self.network.items():
            prior = chain.start.reshape(-1, chain.states).sum(axis=0)
            beliefs.posteriors[name] = normalized(emitted[name] * prior[:, None], axis=1)
            beliefs.upward[name] = np.ones((self.sequences.length, chain.table.shape[1], LANES))
        return beliefs

    def sweep(
        self,
        beliefs: Beliefs,
        emitted: dict[str, Floats],
        names: Iterable[str],
        weights: Floats | None = None,
    ) -> None:
        """Solve each of these chains, given what the others last said."""
        beliefs.log_likelihood = np.zeros(LANES)
        for name in names:
            chain = self.network[name]
            evidence, log_scale = self.evidence(beliefs, emitted, name)
            downward = no_parent(self.sequences.length)
            if chain.parent:
                downward = normalized(beliefs.posteriors[chain.parent] / beliefs.upward[name], axis=1)
            past, log_likelihood = forward(chain.start, chain.table, downward, evidence)
            beliefs.posteriors[name], upward, beliefs.counts[name] = backward(
                chain.table, downward, evidence, past, weights
            )
            beliefs.log_likelihood += log_likelihood + log_scale
            if chain.parent:
                beliefs.upward[name] = np.maximum(upward * upward.shape[1], _FAINTEST_MESSAGE)
                beliefs.posteriors[chain.parent], shared = _rescaled(downward * beliefs.upward[name])
                beliefs.log_likelihood -= shared

    def evidence(
        self, beliefs: Beliefs, emitted: dict[str, Floats], name: str
    ) -> tuple[Floats, Floats | float]:
        """A chain's own evidence times its children's messages, and the log of the scale taken out of it."""
        children = [child for child, chain in self.network.items() if chain.parent == name]
        if not children:
            return emitted[name], 0.0
        evidence = emitted[name].copy()
        for child in children:
            evidence *= beliefs.upward[child]
        return _rescaled(evidence)

    @property
    def below_alice(self) -> list[str]:
        """Children before their parents."""
        return [name for name in reversed(list(self.network)) if name != ALICE]


def infer(network: Network, sequences: Sequences, *, exact: bool | None = None, sweeps: int = 4) -> Inference:
    """The likelihood of what was observed (the paper's eq. 10), and every latent state's posterior."""
    solver = Solver(network, sequences, exact)
    blocks = [solver.solve(block, sweeps) for block in range(len(sequences.weights))]
    return Inference(
        sequences.by_sequence(np.stack([block.log_likelihood for block in blocks])),
        {name: sequences.by_sequence(np.stack([b.posteriors[name] for b in blocks])) for name in network},
    )


def no_parent(length: int) -> Floats:
    return np.ones((length, 1, LANES))


def _rescaled(weights: Floats) -> tuple[Floats, Floats]:
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, np.log(totals).sum(axis=(0, 1))
