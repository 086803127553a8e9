"""Forward-backward along one chain, for a block of sequences at once.

`table` is (histories, parent's states, states). `parent` (length, parent's states, lanes) weighs the parent's
states, and `evidence` (length, states, lanes) the chain's own. State `k` after history `h` makes the history
`h * states % histories + k`. The lane is always the innermost loop, so that it is vectorized.
"""

import numpy as np

from ...base import Floats, Ints, kernel

_TINY = 1e-60  # which keeps clear of zero, and of slow denormal numbers


def forward(start: Floats, table: Floats, parent: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """The history before each probe given the evidence so far, and each lane's log-likelihood.

    The first is (length + 1, histories, lanes).
    """
    past = np.empty((len(evidence) + 1, len(table), evidence.shape[2]))
    past[0] = start[:, None]
    return past, _forward(np.ascontiguousarray(_by_kept(table).swapaxes(1, 2)), parent, evidence, past)


def backward(
    table: Floats,
    parent: Floats,
    evidence: Floats,
    past: Floats,
    lane_weights: Floats | None = None,
    future: Floats | None = None,
) -> tuple[Floats, Floats, Floats]:
    """The posterior of the states, the message to the parent, and with `lane_weights` the table's counts.

    `future`, shaped like `past`, receives how well each history explains the evidence after it.
    """
    matrices = np.ascontiguousarray(_by_kept(table))
    posterior, message, counts = _backward(
        matrices,
        parent,
        evidence,
        past,
        np.empty((2, *past.shape[1:])) if future is None else future,
        np.empty(0) if lane_weights is None else lane_weights,
    )
    by_kept = (counts * matrices).reshape(len(matrices), -1, *table.shape[1:])
    return posterior, message, by_kept.swapaxes(0, 1).reshape(table.shape)


def _by_kept(table: Floats) -> Floats:
    """(kept, oldest state x parent's state, states): a matrix for each history without its oldest."""
    histories, parents, states = table.shape
    kept = histories // states
    return table.reshape(states, kept, parents, states).swapaxes(0, 1).reshape(kept, -1, states)


@kernel
def _forward(matrices: Floats, parent: Floats, evidence: Floats, past: Floats) -> Floats:
    kept, states, causes = matrices.shape
    length, _, lanes = evidence.shape
    log_likelihood, likelihood, total = np.zeros(lanes), np.ones(lanes), np.empty(lanes)
    pairs = np.empty((causes, lanes))
    for t in range(length):
        after = past[t + 1]
        for part in range(kept):
            _pair(past[t], part, kept, parent[t], pairs)
            np.dot(matrices[part], pairs, after[part * states : (part + 1) * states])
        _weigh(after, evidence[t])
        _normalize(after, total)
        for lane in range(lanes):
            likelihood[lane] /= total[lane]
        if t % 4 == 3 or t == length - 1:
            for lane in range(lanes):
                log_likelihood[lane] += np.log(likelihood[lane])
                likelihood[lane] = 1.0
    return log_likelihood


@kernel
def _backward(
    matrices: Floats, parent: Floats, evidence: Floats, past: Floats, future: Floats, lane_weights: Floats
) -> tuple[Floats, Floats, Floats]:
    kept, causes, states = matrices.shape
    length, parents, lanes = parent.shape
    posterior, message = np.zeros((length, states, lanes)), np.zeros((length, parents, lanes))
    counts, found = np.zeros(matrices.shape), np.empty((causes, states))
    pairs, ahead = np.empty((causes, lanes)), np.empty((kept * states, lanes))
    total, scaled = np.empty(lanes), np.empty((parents, lanes))
    future[length % len(future)] = 1.0
    for t in range(length - 1, -1, -1):
        after, before = future[(t + 1) % len(future)], future[t % len(future)]
        earlier, weights, own, upward = past[t], parent[t], posterior[t], message[t]
        for h in range(len(ahead)):
            k = h % states
            for lane in range(lanes):
                own[k, lane] += past[t + 1, h, lane] * after[h, lane]
            for lane in range(lanes):
                ahead[h, lane] = after[h, lane] * evidence[t, k, lane]
        before.fill(0.0)
        for part in range(kept):
            np.dot(matrices[part], ahead[part * states : (part + 1) * states], pairs)
            for oldest in range(states):
                h = oldest * kept + part
                for p in range(parents):
                    cause = oldest * parents + p
                    for lane in range(lanes):
                        before[h, lane] += pairs[cause, lane] * weights[p, lane]
                        upward[p, lane] += pairs[cause, lane] * earlier[h, lane]
        if len(lane_weights):
            total.fill(0.0)
            for p in range(parents):
                for lane in range(lanes):
                    total[lane] += upward[p, lane] * weights[p, lane]
            for p in range(parents):
                for lane in range(lanes):
                    scaled[p, lane] = weights[p, lane] * lane_weights[lane] / total[lane]
            for part in range(kept):
                _pair(earlier, part, kept, scaled, pairs)
                np.dot(pairs, ahead[part * states : (part + 1) * states].T, found)
                for cause in range(causes):
                    for k in range(states):
                        counts[part, cause, k] += found[cause, k]
        _normalize(own, total)
        _normalize(upward, total)
        _normalize(before, total)
    return posterior, message, counts


@kernel
def emit(emission: Floats, levels: Ints) -> Floats:
    """The evidence of levels (length, lanes), from `emission` (states, levels). A missing one gives none."""
    padded = np.ones((len(emission), emission.shape[1] + 1))
    padded[:, 1:] = emission
    evidence = np.empty((len(levels), len(emission), levels.shape[1]))
    for t in range(len(levels)):
        for k in range(len(emission)):
            for lane in range(levels.shape[1]):
                evidence[t, k, lane] = padded[k, np.uint32(levels[t, lane] + 1)]
    return evidence


@kernel
def count_levels(posterior: Floats, levels: Ints, counts: Floats) -> None:
    """Add each probe's posterior to its level's column of `counts` (states, levels)."""
    for t in range(len(levels)):
        for lane in range(levels.shape[1]):
            level = levels[t, lane]
            if level >= 0:
                for k in range(counts.shape[0]):
                    counts[k, level] += posterior[t, k, lane]


@kernel
def _pair(histories: Floats, part: int, kept: int, parent: Floats, pairs: Floats) -> None:
    """The weight of each oldest state together with each of the parent's, for one kept part."""
    for oldest in range(len(histories) // kept):
        for p in range(len(parent)):
            h, cause = oldest * kept + part, oldest * len(parent) + p
            for lane in range(pairs.shape[1]):
                pairs[cause, lane] = histories[h, lane] * parent[p, lane]


@kernel
def _weigh(histories: Floats, evidence: Floats) -> None:
    for h in range(len(histories)):
        k = h % len(evidence)
        for lane in range(histories.shape[1]):
            histories[h, lane] *= evidence[k, lane]


@kernel
def _normalize(weights: Floats, total: Floats) -> None:
    """Make each lane sum to one, and leave the factor that did it in `total`."""
    total.fill(0.0)
    for row in range(len(weights)):
        for lane in range(len(total)):
            total[lane] += weights[row, lane]
    for lane in range(len(total)):
        total[lane] = 1 / total[lane]
    for row in range(len(weights)):
        for lane in range(len(total)):
            weights[row, lane] = weights[row, lane] * total[lane] + _TINY
