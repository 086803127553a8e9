"""What both ends derive from Alice's offer: the order of the symbols, and the size of each disclosure.

A block is taken in waves of growing size, each spread over the whole block, and Bob refits his model
after each. A wave of a source with memory is taken in passes (every fourth row, the midpoints, the rest), so
that Bob can lean on neighbours that he already has. One pass of one wave is a stage.
"""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base import Bits, Flags, Ints
from ..messages import Offer, ProtocolError, unpack

_TILE_ROWS = 32
_WAVE_GROWTH = 4
_SMALLEST_WAVE = 300
_SMALLEST_SPLIT_WAVE = 2500
_LARGEST_STAGE = 2**16
_GOLDEN = (math.sqrt(5) - 1) / 2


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
        return max(18, self.symbol_count.bit_length() + 8)

    @property
    def list_size(self) -> int:
        """A longer list saves disclosure and costs time, which a small block can afford."""
        return int(np.clip(2**23 // self.symbol_count, 8, 128))

    def tag(self, values: Bits) -> int:
        digest = hashlib.blake2b(self.offer.salt + values.tobytes(), digest_size=8).digest()
        return int.from_bytes(digest) >> (64 - self.tag_bits)

    def plane_tag(self, bits: Bits) -> int:
        return self.tag(np.packbits(bits))

    def symbols_tag(self, symbols: Ints) -> int:
        return self.tag(symbols.astype("<u2").view(np.uint8))

    @cached_property
    def waves(self) -> list[list[Ints]]:
        """Each wave's stages, as flat indices into the block."""
        indices = np.flatnonzero(self.used)
        tiles = indices // (self.shape[1] * _TILE_ROWS)
        indices = indices[np.argsort(tiles * _GOLDEN % 1, kind="stable")]
        largest = _LARGEST_STAGE * (2 if self.offer.passes > 1 else 1)
        ends = [len(indices)]
        while ends[-1] // _WAVE_GROWTH >= _SMALLEST_WAVE and (self.offer.is_training or ends[-1] > largest):
            ends.append(max(ends[-1] // _WAVE_GROWTH, ends[-1] - largest))
        return [self._stages(wave) for wave in np.split(indices, ends[:0:-1])]

    def passes(self, wave: Ints) -> list[Ints]:
        rows = wave // self.shape[1] | 1 << self.offer.passes - 1
        strides = rows & -rows
        return [wave[strides == stride] for stride in np.unique(strides)[::-1]]

    def _stages(self, wave: Ints) -> list[Ints]:
        stages = self.passes(wave) if len(wave) >= _SMALLEST_SPLIT_WAVE else [wave]
        # Shuffled, since the code assumes that weak bits are scattered. This generator's stream is frozen.
        return [np.random.RandomState(0).permutation(stage) for stage in stages]


def syndrome_unit(length: int) -> int:
    """Bob asks in units of this many bits, well below the spread of what he needs."""
    return math.ceil(math.sqrt(length) / 6)


def extended_length(length: int, disclosed: int, retries: int) -> int:
    """The syndrome's length after one more retry. The steps grow, in case Bob's model is far off."""
    spread = math.sqrt(min(disclosed, length - disclosed) + 16)
    caution = 0.4 + length / 2**16  # a retry of a long plane is slow
    return min(length, disclosed + math.ceil(caution * spread * 1.25 ** min(retries, 60)))
