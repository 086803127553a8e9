"""What both ends derive from Alice's offer: the order of the symbols, and the size of each disclosure.

A block is taken in stages: say every 16th row, then the rest of every fourth, then all the others. After
each, Bob refits his model, and has nearer neighbours to lean on.
"""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...base import Bits, Flags, Ints
from ..messages import Offer, ProtocolError, unpack

_GROWTH = 4
_SMALLEST_STAGE = 200
_LARGEST_STAGE = 2**16


@dataclass(frozen=True)
class Layout:
    offer: Offer
    shape: tuple[int, int]
    """Rows and components of the block."""

    def __post_init__(self) -> None:
        if self.offer.highest < self.offer.lowest or not self.used.any():
            raise ProtocolError("the offer holds no symbols")

    @cached_property
    def used(self) -> Flags:
        return unpack(self.offer.used, math.prod(self.shape)).reshape(self.shape).astype(bool)

    @cached_property
    def symbol_count(self) -> int:
        return int(self.used.sum())

    @property
    def levels(self) -> int:
        return self.offer.highest - self.offer.lowest + 1

    @property
    def planes(self) -> int:
        return max(1, (self.levels - 1).bit_length())

    @property
    def tag_bits(self) -> int:
        """A false match costs the whole block (confirmation catches it), so larger blocks check harder."""
        return max(22, self.symbol_count.bit_length() + 10)

    @property
    def list_size(self) -> int:
        """A longer list saves disclosure and costs time, which the first small blocks can afford."""
        return min(max(2**23 // self.symbol_count, 8), 128 if self.offer.is_training else 32)

    def tag(self, values: Bits) -> int:
        digest = hashlib.blake2b(self.offer.salt + values.tobytes(), digest_size=8).digest()
        return int.from_bytes(digest) >> (64 - self.tag_bits)

    def plane_tag(self, bits: Bits) -> int:
        return self.tag(np.packbits(bits))

    def symbols_tag(self, symbols: Ints) -> int:
        return self.tag(symbols.astype("<u2").view(np.uint8))

    @cached_property
    def stages(self) -> list[Ints]:
        """Flat indices into the block."""
        indices = np.flatnonzero(self.used)
        rows = indices // self.shape[1]
        depth = 0
        if self.offer.is_training or len(indices) > _LARGEST_STAGE:
            while len(indices) // _GROWTH ** (depth + 1) >= _SMALLEST_STAGE:
                depth += 1
        # Rows rank by the largest power of the growth that divides them, and then by their residue.
        ranks = -sum(rows % _GROWTH**power == 0 for power in range(depth + 1)) * np.ones(len(rows))
        if len(indices) > _LARGEST_STAGE // 2:
            ranks += np.array([0, 0.2, 0.1, 0.3])[rows % _GROWTH]
        stages = []
        for rank in np.unique(ranks):
            stage = indices[ranks == rank]
            stages += np.array_split(stage, -(-len(stage) // _LARGEST_STAGE))
        return [stage[_shuffle(len(stage))] for stage in stages]


@lru_cache(maxsize=16)
def _shuffle(length: int) -> Ints:
    """The code assumes that weak bits are scattered. This generator's stream is frozen."""
    return np.random.RandomState(0).permutation(length)


def syndrome_unit(length: int) -> int:
    """Bob asks in units of this many bits, well below the spread of what he needs."""
    return math.ceil(math.sqrt(length) / 6)


def extended_length(length: int, disclosed: int, retries: int) -> int:
    """The syndrome's length after one more retry. The steps grow, in case Bob's model is far off."""
    spread = math.sqrt(min(disclosed, length - disclosed) + 16)
    caution = 0.4 + length / 2**16  # a retry of a long plane is slow
    return min(length, disclosed + math.ceil(caution * spread * 1.25 ** min(retries, 60)))
