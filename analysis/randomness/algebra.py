"""The tests for linear dependence over GF(2)."""

import numpy as np

from ...base import Bits, Ints, kernel
from .common import blocks, goodness_of_fit, require

_SIDE = 32
_REGISTER_BITS = 500
# The first should be 1/96. This is NIST's program's, and differs too little to matter at any length here.
_COMPLEXITY_SHARES = (0.01047, 0.03125, 0.125, 0.5, 0.25, 0.0625, 0.020833)


def rank(bits: Bits) -> list[float]:
    require(bits, 38 * _SIDE**2)
    rows = np.packbits(blocks(bits, _SIDE**2), axis=1).view(np.uint32)
    full, one_less = _rank_share(_SIDE), _rank_share(_SIDE - 1)
    return [goodness_of_fit(_SIDE - _ranks(rows), [full, one_less, 1 - full - one_less])]


def linear_complexity(bits: Bits) -> list[float]:
    require(bits, 1_000_000)
    lengths = _register_lengths(blocks(bits, _REGISTER_BITS))
    return [goodness_of_fit(lengths - _REGISTER_BITS // 2 + 3, _COMPLEXITY_SHARES)]


def _rank_share(found: int) -> float:
    places = np.arange(found)
    ways = (1 - 2.0 ** (places - _SIDE)) ** 2 / (1 - 2.0 ** (places - found))
    return float(2.0 ** (found * (2 * _SIDE - found) - _SIDE**2) * ways.prod())


@kernel
def _ranks(matrices: Ints) -> Ints:
    """Of (matrices, rows), each row a word. It destroys them."""
    ranks = np.zeros(len(matrices), np.int64)
    for index, rows in enumerate(matrices):
        for place, row in enumerate(rows):
            ranks[index] += row != 0
            pivot = row & (~row + np.uint32(1))
            for other in range(place + 1, len(rows)):
                rows[other] ^= row if rows[other] & pivot else np.uint32(0)
    return ranks


@kernel
def _register_lengths(sequences: Bits) -> Ints:
    """Berlekamp-Massey: the shortest feedback shift register for each row, in 64-bit words."""
    words = sequences.shape[1] // 64 + 1
    lengths = np.zeros(len(sequences), np.int64)
    for index, sequence in enumerate(sequences):
        recent, taps, earlier = np.zeros((3, words), np.uint64)
        taps[0] = earlier[0] = 1
        for place, bit in enumerate(sequence):
            _shift_in(recent, np.uint64(bit))
            _shift_in(earlier, np.uint64(0))
            parity = np.uint64(0)
            for word in range(words):
                parity ^= taps[word] & recent[word]
            for half in (32, 16, 8, 4, 2, 1):
                parity ^= parity >> np.uint64(half)
            if parity & np.uint64(1):
                grows = 2 * lengths[index] <= place
                for word in range(words):
                    taps[word], earlier[word] = (
                        taps[word] ^ earlier[word],
                        taps[word] if grows else earlier[word],
                    )
                lengths[index] = place + 1 - lengths[index] if grows else lengths[index]
    return lengths


@kernel
def _shift_in(polynomial: Ints, bit: np.uint64) -> None:
    for word in range(len(polynomial)):
        polynomial[word], bit = polynomial[word] << np.uint64(1) | bit, polynomial[word] >> np.uint64(63)
