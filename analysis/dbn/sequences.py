"""Levels laid out for the kernels, which work on a block of sequences at once, one to a SIMD lane."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import Floats, Ints

MISSING = -1
LANES = 32


@dataclass(frozen=True)
class Sequences:
    """Independent sequences of one length. A chain that is not named is not observed."""

    levels: Mapping[str, Ints]
    """(blocks, length, lanes) for each chain, with `MISSING` where it has no value."""
    weights: Floats
    """(blocks, lanes): one for a sequence, and zero for the padding of the last block."""
    length: int

    @classmethod
    def of(cls, levels: Mapping[str, Ints]) -> "Sequences":
        """From (sequences, length) for each chain."""
        count, length = next(iter(levels.values())).shape
        blocks = -(-count // LANES)

        def in_lanes(table: Ints) -> Ints:
            padded = np.pad(table, ((0, blocks * LANES - count), (0, 0)), constant_values=MISSING)
            return np.ascontiguousarray(padded.reshape(blocks, LANES, length).swapaxes(1, 2), np.int32)

        weights = (np.arange(blocks * LANES) < count).reshape(blocks, LANES).astype(float)
        return cls({name: in_lanes(table) for name, table in levels.items()}, weights, length)

    @property
    def count(self) -> int:
        return int(self.weights.sum())

    def only(self, names: Iterable[str]) -> "Sequences":
        return Sequences({name: self.levels[name] for name in names}, self.weights, self.length)

    def of_chain(self, name: str) -> Ints:
        hidden = (len(self.weights), self.length, LANES)
        return self.levels[name] if name in self.levels else np.full(hidden, MISSING, np.int32)

    def histogram(self, name: str, levels: int = 0) -> Floats:
        return np.bincount(self.of_chain(name).ravel() + 1, minlength=levels + 1)[1:].astype(float)

    def by_sequence(self, blocks: NDArray[Any]) -> NDArray[Any]:
        """From (blocks, ..., lanes) back to (sequences, ...)."""
        return np.moveaxis(blocks, -1, 1).reshape(-1, *blocks.shape[1:-1])[: self.count]


def cut(series: Ints, length: int) -> Ints:
    """(rows,) as (sequences, length), without the rows that are left over."""
    return series[: len(series) // length * length].reshape(-1, length)


def fingerprints(levels: Sequence[Ints]) -> Ints:
    """One number for each combination of levels, from arrays of one shape."""
    hashes = np.zeros(levels[0].shape, np.uint64)
    for own in levels:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + own.astype(np.uint64)
    return hashes
