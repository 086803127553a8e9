"""The tests on how often patterns occur."""

import math

import numpy as np
from scipy import special

from ...base import Bits, Floats, Ints, kernel
from .common import blocks, chi_square_tail, goodness_of_fit, normal_tail, require, windows

_TEMPLATE_BITS = 9
_LONGEST_RUNS = (  # from this many bits on: the block, the lowest class's run, and the classes' shares
    (750_000, 10_000, 10, (0.0882, 0.2092, 0.2483, 0.1933, 0.1208, 0.0675, 0.0727)),
    (6272, 128, 4, (0.1174035788, 0.242955959, 0.249363483, 0.17517706, 0.102701071, 0.112398847)),
    (128, 8, 1, (0.21484375, 0.3671875, 0.23046875, 0.1875)),
)
_EXACT_OVERLAPS = (0.364091, 0.185659, 0.139381, 0.100571, 0.070432, 0.139865)
_MOST_BITS_FOR_APPROXIMATION = 2_000_000
_UNIVERSAL = {  # the mean and variance of Maurer's statistic, by word length
    6: (5.2177052, 2.954),
    7: (6.1962507, 3.125),
    8: (7.1836656, 3.238),
    9: (8.1764248, 3.311),
    10: (9.1723243, 3.356),
    11: (10.170032, 3.384),
    12: (11.168765, 3.401),
}


def longest_run(bits: Bits) -> list[float]:
    require(bits, 128)
    size, shortest, shares = next(row[1:] for row in _LONGEST_RUNS if len(bits) >= row[0])
    runs = blocks(bits, size)
    longest = np.zeros(len(runs), int)
    for _ in range(shortest + len(shares) - 1):
        longest += runs.any(axis=1)
        runs = runs[:, 1:] & runs[:, :-1]
    return [goodness_of_fit(longest - shortest, shares)]


def non_overlapping_template(bits: Bits) -> list[float]:
    """For each of the 148 templates that cannot overlap themselves, in ascending order."""
    size, kinds = _TEMPLATE_BITS, 2**_TEMPLATE_BITS
    require(bits, 8 * (5 * kinds + size - 1))  # five of each template expected in a block
    parts, templates = blocks(bits, len(bits) // 8)[:8], np.arange(kinds)
    for overlap in range(1, size):
        templates = templates[templates >> (size - overlap) != templates % 2**overlap]
    counts = np.stack([np.bincount(windows(part, size), minlength=kinds)[templates] for part in parts])
    mean = (parts.shape[1] - size + 1) / kinds
    variance = parts.shape[1] * (1 / kinds - (2 * size - 1) / kinds**2)
    return [chi_square_tail(squares / variance, 8) for squares in np.square(counts - mean).sum(axis=0)]


def overlapping_template(bits: Bits) -> list[float]:
    """NIST's program approximates the classes' shares, which would fail good sequences when they are long."""
    require(bits, 1_000_000)
    matches = np.count_nonzero(windows(blocks(bits, 1032), _TEMPLATE_BITS) == 2**_TEMPLATE_BITS - 1, axis=1)
    if len(bits) > _MOST_BITS_FOR_APPROXIMATION:
        return [goodness_of_fit(matches, _EXACT_OVERLAPS)]
    shares = [1 / math.e, *(special.hyp1f1(found + 1, 2, 1) / 2**found / math.e**2 for found in range(1, 5))]
    return [goodness_of_fit(matches, [*shares, 1 - sum(shares)])]


def universal(bits: Bits) -> list[float]:
    require(bits, 1010 * 6 * 2**6)
    size = max(size for size in _UNIVERSAL if len(bits) >= 1010 * size * 2**size)
    words, first = windows(blocks(bits, size), size)[:, 0], 10 * 2**size
    tested, (mean, variance) = len(words) - first, _UNIVERSAL[size]
    correction = 0.7 - 0.8 / size + (4 + 32 / size) * tested ** (-3 / size) / 15
    found = np.log2(_gaps(words)[first:]).mean()
    return [normal_tail((found - mean) / (correction * math.sqrt(variance / tested)))]


def entropy_pattern_bits(count: int) -> int:
    """NIST's default of 10, or the most that this many bits allow."""
    return min(10, count.bit_length() - 7)


def serial_pattern_bits(count: int) -> int:
    return min(16, count.bit_length() - 4)


def approximate_entropy(bits: Bits) -> list[float]:
    require(bits, 256)
    size = entropy_pattern_bits(len(bits))
    longer, shorter = (
        special.entr(counts / len(bits)).sum() for counts in _pattern_counts(bits, size + 1, 2)
    )
    return [chi_square_tail(2 * len(bits) * (math.log(2) - longer + shorter), 2**size)]


def serial(bits: Bits) -> list[float]:
    require(bits, 100)
    size = serial_pattern_bits(len(bits))
    psi = [len(counts) * (counts @ counts) / len(bits) for counts in _pattern_counts(bits, size, 3)]
    return [
        chi_square_tail(psi[0] - psi[1], 2 ** (size - 1)),
        chi_square_tail(psi[0] - 2 * psi[1] + psi[2], 2 ** (size - 2)),
    ]


def _pattern_counts(bits: Bits, size: int, sizes: int) -> list[Floats]:
    """Round the sequence as a ring, for patterns of `size` bits and the next shorter ones."""
    counts = np.bincount(windows(np.concatenate([bits, bits[: size - 1]]), size), minlength=2**size)
    return [counts.reshape(-1, 2**shorter).sum(axis=1, dtype=float) for shorter in range(sizes)]


@kernel
def _gaps(words: Ints) -> Floats:
    """How far back each word last occurred."""
    last, gaps = np.full(2**16, -1), np.empty(len(words))
    for place, word in enumerate(words):
        gaps[place], last[word] = place - last[word], place
    return gaps
