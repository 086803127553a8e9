"""A rate-compatible polar code: one order of disclosure, of which any prefix is a syndrome."""

import math
from dataclasses import dataclass

import numpy as np

from ...base import Bits, Floats, Ints, kernel
from .construction import disclosure_order, padded_length
from .decoder import decode_list

_CERTAIN_LLR = 1e4
_DESIGNS_PER_LOGIT = 4


@kernel
def transform(bits: Bits) -> Bits:
    """Arikan's transform of uint8 (n,), n a power of two and at least 8. It is its own inverse."""
    result = bits.copy()
    words = result.view(np.uint64)
    for i in range(len(words)):
        word = words[i]
        word ^= (word >> np.uint64(8)) & np.uint64(0x00FF00FF00FF00FF)
        word ^= (word >> np.uint64(16)) & np.uint64(0x0000FFFF0000FFFF)
        words[i] = word ^ (word >> np.uint64(32))
    half = 1
    while half < len(words):
        for start in range(0, len(words), 2 * half):
            for i in range(start, start + half):
                words[np.uint64(i)] ^= words[np.uint64(i + half)]
        half *= 2
    return result


@dataclass(frozen=True)
class PolarCode:
    order: Ints
    """Places in the transform, in the order in which Alice discloses them."""

    @classmethod
    def design(cls, length: int, syndrome_bits: int) -> "PolarCode":
        """The code for `length` bits that is best when about `syndrome_bits` are disclosed."""
        share = (0.93 * syndrome_bits + 0.5) / (length + 1)
        logit = round(math.log(share / (1 - share)) * _DESIGNS_PER_LOGIT) / _DESIGNS_PER_LOGIT
        return cls(disclosure_order(length, logit))

    def syndrome(self, bits: Bits) -> Bits:
        """The longest syndrome of uint8 (length,), which determines the bits."""
        padded = np.zeros(padded_length(len(bits)), np.uint8)
        padded[: len(bits)] = bits
        return transform(padded).take(self.order)

    def decode(self, llrs: Floats, syndrome: Bits, list_size: int) -> Bits:
        """The likeliest words with this syndrome prefix, best first: uint8 (candidates, length)."""
        length, padded = len(llrs), padded_length(len(llrs))
        channel, offset, known_before = _to_zero_syndrome(
            np.asarray(llrs, np.float32), syndrome, self.order, padded
        )
        return decode_list(channel, known_before, list_size)[:, :length] ^ offset[:length]


@kernel
def _to_zero_syndrome(llrs: Floats, syndrome: Bits, order: Ints, padded: int) -> tuple[Floats, Bits, Ints]:
    """Subtract one word that has the syndrome, so that the decoder meets only known zeros."""
    spectrum = np.zeros(padded, np.uint8)
    known_before = np.zeros(padded + 1, np.int32)
    known_before[len(llrs) + 1 :] = 1
    for i in range(len(syndrome)):
        spectrum[order[i]] = syndrome[i]
        known_before[order[i] + 1] = 1
    for i in range(padded):
        known_before[i + 1] += known_before[i]
    offset = transform(spectrum)
    channel = np.full(padded, _CERTAIN_LLR, np.float32)
    for i in range(len(llrs)):
        channel[i] = -llrs[i] if offset[i] else llrs[i]
    return channel, offset, known_before
