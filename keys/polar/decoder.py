"""Successive-cancellation list decoding, with whole subtrees decided at once.

A path that falls `_BEAM` behind the best is dropped, so the list is short except at the hard places, and
a long list costs little more than none. Paths share their working arrays: each records which slot holds
its values at each level of the tree. The node of size `s` lies at `[s, 2s)` within a slot.
Offsets are unsigned, which lets the loops vectorize.
"""

import numpy as np

from ...base import Bits, Floats, Ints, kernel

_BEAM = 14.0  # nepers
_FLIPS = 3  # how many of a free subtree's weakest bits a path may flip
_u = np.uint64


@kernel
def _softness(size: np.float32) -> np.float32:
    """`log(1 + exp(-size))` to within 0.03, for a size of at least zero, in a form that vectorizes."""
    rest = max(np.float32(1) - np.float32(0.165) * size, np.float32(0))
    return np.float32(0.6931) * (rest * rest) * (rest * rest)


@kernel
def _to_left_child(llrs: Floats, parent: int, child: int, size: int) -> None:
    for i in range(_u(size)):
        first, second = llrs[_u(parent) + i], llrs[_u(parent + size) + i]
        weaker, stronger = min(abs(first), abs(second)), max(abs(first), abs(second))
        strength = weaker + _softness(stronger + weaker) - _softness(stronger - weaker)
        llrs[_u(child) + i] = np.copysign(strength, first * second)


@kernel
def _to_right_child(llrs: Floats, parent: int, child: int, size: int, bits: Bits, left: int) -> None:
    for i in range(_u(size)):
        first = llrs[_u(parent) + i]
        llrs[_u(child) + i] = llrs[_u(parent + size) + i] + (-first if bits[_u(left) + i] else first)


@kernel
def _constant_costs(llrs: Floats, node: int, size: int) -> tuple[float, float]:
    """The path metric that all zeros would add, and all ones."""
    zeros = ones = doubt = np.float32(0)
    for i in range(_u(size)):
        zeros -= min(llrs[_u(node) + i], np.float32(0))
        ones += max(llrs[_u(node) + i], np.float32(0))
        doubt += _softness(abs(llrs[_u(node) + i]))
    return float(zeros + doubt), float(ones + doubt)


@kernel
def _find_weakest(llrs: Floats, node: int, size: int, costs: Floats, places: Ints, path: int) -> float:
    """Note the least reliable bits, and return the path metric that hard decisions add."""
    doubt = 0.0
    for rank in range(_FLIPS):
        costs[path, rank] = _BEAM
    for i in range(_u(size)):
        cost = abs(llrs[_u(node) + i])
        if cost >= _BEAM:
            continue
        doubt += float(_softness(cost))
        if cost < costs[path, _FLIPS - 1]:
            rank = _FLIPS - 1
            while rank and costs[path, rank - 1] > cost:
                costs[path, rank], places[path, rank] = costs[path, rank - 1], places[path, rank - 1]
                rank -= 1
            costs[path, rank], places[path, rank] = cost, i
    return doubt


@kernel
def _fork(metrics: Floats, origins: Ints, flips: Ints, paths: int, costs: Floats, rank: int) -> int:
    """Offer each path a twin that takes flip `rank`. The first `paths` are sorted, and stay so."""
    capacity = len(metrics)
    path = 0
    while path < paths:
        metric = metrics[path] + costs[origins[path], rank]
        is_twin = flips[path] >> rank & 1
        if not is_twin and metric < metrics[0] + _BEAM and (paths < capacity or metric < metrics[-1]):
            paths = min(paths + 1, capacity)
            _insert(metrics, origins, flips, paths - 1, metric, origins[path], flips[path] | 1 << rank)
        path += 1
    return paths


@kernel
def _insert(
    metrics: Floats, origins: Ints, flips: Ints, at: int, metric: float, origin: int, flip: int
) -> None:
    while at and metrics[at - 1] > metric:
        metrics[at], origins[at], flips[at] = metrics[at - 1], origins[at - 1], flips[at - 1]
        at -= 1
    metrics[at], origins[at], flips[at] = metric, origin, flip


@kernel
def decode_list(channel: Floats, known_before: Ints, list_size: int) -> Bits:
    """The likeliest words whose transform is zero at the known places, best first: uint8 (paths, n).

    `channel` is float32 (n,), n a power of two, and holds `log(P(0) / P(1))`.
    `known_before[i]` counts the known places below `i`.
    """
    length = len(channel)
    depth = int(np.log2(length) + 0.5)
    slot = 2 * length + 16  # the extra keeps slots off one another's cache sets
    llrs = np.empty(list_size * slot, np.float32)
    bits = np.empty(list_size * slot, np.uint8)
    for i in range(length):
        llrs[length + i] = channel[i]
    # By path and level: the slots of its LLRs, and of its left sibling's bits.
    owners = np.zeros((2, list_size, depth + 1, 2), np.int32)
    side = 0
    metrics = np.zeros(list_size)
    origins = np.zeros(list_size, np.int64)
    flips = np.zeros(list_size, np.int64)
    constants = np.zeros(list_size, np.uint8)
    costs = np.zeros((list_size, _FLIPS))
    places = np.zeros((list_size, _FLIPS), np.int64)
    paths, start, level = 1, 0, depth

    while start < length:
        size = 1 << level
        if start:
            for path in range(paths):
                parent = owners[side, path, level + 1, 0] * slot + 2 * size
                left = owners[side, path, level, 1] * slot + size
                _to_right_child(llrs, parent, path * slot + size, size, bits, left)
                owners[side, path, level, 0] = path

        # Descend to a subtree that is all known, all free, or free in its last bit only (a repetition).
        while True:
            known = known_before[start + size] - known_before[start]
            if known == 0 or known_before[start + size - 1] - known_before[start] == size - 1:
                break
            level, size = level - 1, size // 2
            for path in range(paths):
                _to_left_child(llrs, path * slot + 2 * size, path * slot + size, size)
                owners[side, path, level, 0] = path

        for path in range(paths):
            metric = metrics[path]
            if known:
                zeros, ones = _constant_costs(llrs, path * slot + size, size)
                constants[path] = known < size and ones < zeros
                metric += ones if constants[path] else zeros
                costs[path, 0] = abs(zeros - ones)
            else:
                metric += _find_weakest(llrs, path * slot + size, size, costs, places, path)
            _insert(metrics, origins, flips, path, metric, path, 0)
        while metrics[paths - 1] >= metrics[0] + _BEAM:
            paths -= 1
        for rank in range(min(size - known, _FLIPS)):
            paths = _fork(metrics, origins, flips, paths, costs, rank)

        # The subtree completes every ancestor of which it is the last part.
        top = level
        while start >> top & 1:
            top += 1
        for path in range(paths):
            origin = origins[path]
            for above in range(level, depth + 1):
                owners[1 - side, path, above, 0] = owners[side, origin, above, 0]
                owners[1 - side, path, above, 1] = owners[side, origin, above, 1]
            owners[1 - side, path, top, 1] = path
            end = path * slot + (2 << top)
            if known:
                for i in range(_u(size)):
                    bits[_u(end - size) + i] = constants[origin] ^ flips[path]
            else:
                for i in range(_u(size)):
                    bits[_u(end - size) + i] = llrs[_u(origin * slot + size) + i] < 0
                for rank in range(_FLIPS):
                    if flips[path] >> rank & 1:
                        bits[end - size + places[origin, rank]] ^= 1
            for below in range(level, top):
                half = 1 << below
                left = owners[side, origin, below, 1] * slot + half
                for i in range(_u(half)):
                    bits[_u(end - 2 * half) + i] = bits[_u(left) + i] ^ bits[_u(end - half) + i]
        side, start, level = 1 - side, start + size, top

    return bits.reshape(list_size, slot)[:paths, length : 2 * length]
