"""Eve's best guess of a chunk of Alice's levels (the paper's eq. 11), with the latent states summed out."""

from typing import NamedTuple

import numpy as np

from ...base import Floats, Ints, kernel

MOST_NODES = 4000
_SWEEPS = 40
_FIRST_TEMPERATURE = 1.0
_COOLING = 0.9


class Chunk(NamedTuple):
    """Alice's chain over one chunk, as Eve sees it."""

    before: Floats
    """(histories,): the distribution of the history as the chunk starts."""
    table: Floats
    """(histories, states)"""
    evidence: Floats
    """(length, states): what Eve's measurements say of each state."""
    after: Floats
    """(histories,): how well each last history explains what she measures later."""
    emission: Floats
    """(states, levels)"""


class Guess(NamedTuple):
    levels: Ints
    probability: float
    is_exact: bool


def best_guess(chunk: Chunk, rng: np.random.Generator, most_nodes: int = MOST_NODES) -> Guess:
    """Exact by branch and bound. If that takes too many nodes, annealing goes on from its best so far."""
    levels, weight, is_exact = _branch_and_bound(*chunk, most_nodes)
    if not is_exact:
        levels, weight = _anneal(*chunk, levels, rng.random((_SWEEPS, len(levels))))
    return Guess(levels, weight / _total(*chunk), is_exact)


def annealed_guess(chunk: Chunk, rng: np.random.Generator) -> Guess:
    """The paper's Annealed MAP. It can only miss the maximum, which overstates the entropy."""
    return best_guess(chunk, rng, most_nodes=0)


@kernel
def _branch_and_bound(
    before: Floats, table: Floats, evidence: Floats, after: Floats, emission: Floats, most_nodes: int
) -> tuple[Ints, float, bool]:
    """The bound on the rest of a chunk is what Eve would get if she were told each latent history."""
    length, states = evidence.shape
    ceilings = np.empty((length + 1, len(table)))
    ceilings[length] = after
    for t in range(length - 1, 0, -1):
        by_level = _ahead(table, evidence[t], ceilings[t + 1]) @ emission
        for h in range(len(table)):
            ceilings[t, h] = by_level[h].max()
    predicted, bounds = np.empty((length, len(table))), np.empty((length, emission.shape[1]))
    levels, best_levels = np.zeros(length, np.int64), np.zeros(length, np.int64)
    best, nodes, t, is_new = -1.0, 0, 0, True
    while t >= 0:
        if is_new:
            if nodes >= max(most_nodes, length):
                return best_levels, best, False
            history = _weighed(predicted[t - 1], emission[:, levels[t - 1]]) if t else before
            predicted[t] = _weighed(_advance(history, table), evidence[t])
            bounds[t] = _by_state(predicted[t], ceilings[t + 1], states) @ emission
            nodes += 1
        levels[t] = bounds[t].argmax()
        bound = bounds[t, levels[t]]
        bounds[t, levels[t]] = -2.0
        is_promising = bound > best * (1 + 1e-9)
        if is_promising and t == length - 1:
            best, best_levels = bound, levels.copy()
        is_new = is_promising and t < length - 1
        t += 1 if is_new else -1
    return best_levels, best, True


@kernel
def _anneal(
    before: Floats,
    table: Floats,
    evidence: Floats,
    after: Floats,
    emission: Floats,
    first: Ints,
    draws: Floats,
) -> tuple[Ints, float]:
    """Draw each level in turn given the others, ever more sharply, and keep the best chunk in reach."""
    length, states = evidence.shape
    levels, best_levels, best = first.copy(), first.copy(), -1.0
    futures = np.empty((length + 1, len(table)))
    futures[length] = after
    for sweep in range(len(draws)):
        for t in range(length - 1, 0, -1):
            futures[t] = _ahead(table, evidence[t] * emission[:, levels[t]], futures[t + 1]).sum(axis=1)
        history = before
        for t in range(length):
            predicted = _weighed(_advance(history, table), evidence[t])
            weights = _by_state(predicted, futures[t + 1], states) @ emission
            levels[t] = weights.argmax()
            if weights.max() > best:
                best, best_levels = weights.max(), levels.copy()
            shares = np.cumsum((weights / weights.max()) ** (1 / (_FIRST_TEMPERATURE * _COOLING**sweep)))
            levels[t] = np.searchsorted(shares, draws[sweep, t] * shares[-1])
            history = _weighed(predicted, emission[:, levels[t]])
    return best_levels, best


@kernel
def _total(before: Floats, table: Floats, evidence: Floats, after: Floats, emission: Floats) -> float:
    history = before
    for t in range(len(evidence)):
        history = _weighed(_advance(history, table), evidence[t])
    return float(history @ after)


@kernel
def _advance(history: Floats, table: Floats) -> Floats:
    following, cells = np.zeros(len(table)), table.reshape(table.shape[1], -1)
    states, kept = table.shape[1], len(table) // table.shape[1]
    for oldest in range(states):
        for part in range(kept):
            weight, first = history[oldest * kept + part], np.uint64(part * states)
            for k in range(states):
                following[first + np.uint64(k)] += weight * cells[oldest, first + np.uint64(k)]
    return following


@kernel
def _ahead(table: Floats, evidence: Floats, future: Floats) -> Floats:
    """(histories, states): the weight of all that follows each history, by its next state."""
    return (table.reshape(-1, len(table)) * _weighed(future, evidence)).reshape(table.shape)


@kernel
def _weighed(histories: Floats, by_state: Floats) -> Floats:
    weighed = np.empty(len(histories))
    for first in range(0, len(histories), len(by_state)):
        for k in range(len(by_state)):
            weighed[first + k] = histories[first + k] * by_state[k]
    return weighed


@kernel
def _by_state(past: Floats, future: Floats, states: int) -> Floats:
    sums = np.zeros(states)
    for first in range(0, len(past), states):
        for k in range(states):
            sums[k] += past[first + k] * future[first + k]
    return sums
