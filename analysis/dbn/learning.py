"""Learning a network by EM, and choosing its size by BIC."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...base import Floats
from .inference import Beliefs, Solver
from .mixture import MOST_COMPONENTS, choose_mixture, fit_mixture
from .network import ALICE, Chain, Network
from .passes import count_levels
from .sequences import Sequences
from .smoothing import estimate_table, frequencies, smooth_histogram

MOST_STEPS = 25
_CONVERGED = 2e-4  # nepers gained a value
_TRIAL_STEPS = 6
_FLOORS = (1, 3, 5, 7)


@dataclass(frozen=True)
class Node:
    """A chain before it is learned."""

    parent: str | None
    levels: int
    components: int


Structure = Mapping[str, Node]


class Learner:
    """EM. It keeps the messages between chains from one step to the next."""

    def __init__(self, network: Network, sequences: Sequences, exact: bool | None = None) -> None:
        self.network, self._sequences, self._exact = network, sequences, exact
        self._beliefs: list[Beliefs | None] = [None] * len(sequences.weights)
        self.log_likelihood = -np.inf
        """Of the network before the last step."""

    def step(self) -> None:
        network, sequences = self.network, self._sequences
        solver = Solver(network, sequences, self._exact)
        cells = {name: np.zeros(chain.table.shape) for name, chain in network.items()}
        levels = {name: np.zeros(chain.emission.shape) for name, chain in network.items()}
        self.log_likelihood = 0.0
        for block, weights in enumerate(sequences.weights):
            beliefs = self._beliefs[block] = solver.solve(block, 1, self._beliefs[block], count=True)
            self.log_likelihood += float(beliefs.log_likelihood @ weights)
            for name in network:
                cells[name] += beliefs.counts[name]
                count_levels(beliefs.posteriors[name], sequences.of_chain(name)[block], levels[name])
        self.network = {name: _maximized(chain, cells[name], levels[name]) for name, chain in network.items()}

    def run(self, steps: int = MOST_STEPS) -> Network:
        enough = _CONVERGED * self._sequences.count * self._sequences.length * len(self.network)
        for _ in range(steps):
            before = self.log_likelihood
            self.step()
            if abs(self.log_likelihood - before) < enough:
                break
        return self.network


def learn(structure: Structure, sequences: Sequences, steps: int = MOST_STEPS) -> Network:
    """A network of order one."""
    return Learner(first_network(structure, sequences), sequences).run(steps)


def first_network(structure: Structure, sequences: Sequences) -> Network:
    """Independent chains without memory. Their components are still narrow, from which EM is quickest."""
    network: dict[str, Chain] = {}
    for name, node in structure.items():
        histogram = sequences.histogram(name, node.levels)
        mixture = fit_mixture(histogram if histogram.any() else histogram + 1, node.components, iterations=3)
        parents = network[node.parent].states if node.parent else 1
        table = np.tile(mixture.weights, (len(mixture.weights), parents, 1))
        network[name] = Chain(node.parent, table, mixture.weights, mixture)
    return network


def deepened(network: Network, name: str = ALICE) -> Network:
    """The same distribution, with one more lag for EM to use in this chain's table."""
    chain = network[name]
    start = (chain.start[:, None] * chain.table.mean(axis=1)).ravel()
    return {**network, name: replace(chain, table=np.tile(chain.table, (chain.states, 1, 1)), start=start)}


def calibrated(network: Network, sequences: Sequences) -> Network:
    """Even out the ripple of Alice's mixture, whose peaks would pass for values that Eve can guess."""
    chain = network[ALICE]
    prior = chain.start.reshape(-1, chain.states).sum(axis=0)
    target = smooth_histogram(sequences.histogram(ALICE, chain.mixture.levels))
    for _ in range(20):
        chain = replace(chain, level_gains=chain.level_gains * target / (prior @ chain.emission))
    return {**network, ALICE: chain}


def choose_structure(
    parents: Mapping[str, str | None], histograms: Mapping[str, Floats], trial: Sequences, probes: int
) -> Structure:
    """Each chain gets the components that its own histogram needs, or more if the network's BIC gains.

    One Gaussian can fit a histogram, but a chain with one state has no memory and tells nothing. The least
    number of components is therefore chosen on `trial`, which holds a few chains and their parents for
    some of the `probes`.
    """
    own = {
        name: len(choose_mixture(seen)[0].weights) if seen.any() else 1 for name, seen in histograms.items()
    }

    def with_at_least(fewest: int) -> Structure:
        return {
            name: Node(parents[name], len(seen), max(own[name], min(fewest, int(np.count_nonzero(seen)))))
            for name, seen in histograms.items()
        }

    def bic(structure: Structure) -> float:
        learner = Learner(
            first_network({n: structure[n] for n in structure if n in trial.levels}, trial), trial
        )
        # The trial's gain is scaled up to all the probes, which the network will learn from.
        gain = probes / (trial.count * trial.length)
        parameters = sum(map(_parameters, learner.run(_TRIAL_STEPS).values()))
        return float(parameters * np.log(probes) - 2 * gain * learner.log_likelihood)

    levels = int(np.count_nonzero(histograms[ALICE]))
    structures = [with_at_least(fewest) for fewest in (*_FLOORS, levels) if fewest <= MOST_COMPONENTS]
    return min((s for place, s in enumerate(structures) if s not in structures[:place]), key=bic)


def _parameters(chain: Chain) -> int:
    """Those of eq. 5's two factors, toward which the full table is shrunk, and of the mixture."""
    histories, parents, states = chain.table.shape
    return int((histories + parents - 1) * (states - 1) + 2 * states)


def _maximized(chain: Chain, cells: Floats, levels: Floats) -> Chain:
    table, start = estimate_table(cells, chain.order), frequencies(cells.sum(axis=(1, 2)))
    return Chain(chain.parent, table, start, chain.mixture.refitted(levels))
