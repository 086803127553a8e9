"""The tests on the balance of ones and zeros, and on the random walk that they make."""

import math

import numpy as np
from scipy import fft, special

from ...base import Bits, Ints
from .common import TooFewError, blocks, chi_square_tail, goodness_of_fit, normal_tail, require

_BLOCK_BITS = 128


def frequency(bits: Bits) -> list[float]:
    require(bits, 100)
    return [normal_tail((2 * np.count_nonzero(bits) - len(bits)) / math.sqrt(len(bits)))]


def block_frequency(bits: Bits) -> list[float]:
    require(bits, _BLOCK_BITS)
    shares = blocks(bits, _BLOCK_BITS).mean(axis=1)
    return [chi_square_tail(4 * _BLOCK_BITS * np.sum((shares - 0.5) ** 2), len(shares))]


def cusum_forward(bits: Bits) -> list[float]:
    require(bits, 100)
    count, furthest = len(bits), int(np.abs(_walk(bits)).max())
    # Beyond 40 standard deviations the series' terms are zero.
    terms = math.ceil(min(count, 40 * math.sqrt(count)) / furthest / 4) + 1
    edges = (4 * np.arange(-terms, terms + 1)[:, None] + [-1, 1, 3]) * furthest / math.sqrt(count)
    return [float(np.clip(1 + np.sum(special.ndtr(edges) @ [1, -2, 1]), 0, 1))]


def cusum_reverse(bits: Bits) -> list[float]:
    return cusum_forward(bits[::-1])


def runs(bits: Bits) -> list[float]:
    require(bits, 100)
    count, share = len(bits), np.count_nonzero(bits) / len(bits)
    if abs(share - 0.5) >= 2 / math.sqrt(count):  # the standard fails it outright
        return [0.0]
    changes = 2 * share * (1 - share)
    found = np.count_nonzero(bits[1:] != bits[:-1]) + 1
    return [normal_tail((found - count * changes) / (math.sqrt(count) * changes))]


def dft(bits: Bits) -> list[float]:
    require(bits, 1000)
    count = len(bits)
    peaks = np.abs(fft.rfft(2.0 * bits - 1, overwrite_x=True)[: count // 2])
    low = np.count_nonzero(peaks < math.sqrt(math.log(20) * count))
    return [normal_tail((low - 0.95 * count / 2) / math.sqrt(count * 0.95 * 0.05 / 4))]


def random_excursions(bits: Bits) -> list[float]:
    """For the states -4 to -1, then 1 to 4."""
    near, cycles = _excursions(bits)
    cycle, p_values = np.cumsum(near == 0), []
    for state in (-4, -3, -2, -1, 1, 2, 3, 4):
        leaves = 1 / (2 * abs(state))
        shares = [1 - leaves, *(leaves**2 * (1 - leaves) ** np.arange(4)), leaves * (1 - leaves) ** 4]
        p_values.append(goodness_of_fit(np.bincount(cycle[near == state], minlength=cycles), shares))
    return p_values


def random_excursions_variant(bits: Bits) -> list[float]:
    """For the states -9 to -1, then 1 to 9."""
    near, cycles = _excursions(bits)
    return [
        normal_tail((np.count_nonzero(near == state) - cycles) / math.sqrt(cycles * (4 * abs(state) - 2)))
        for state in range(-9, 10)
        if state
    ]


def _walk(bits: Bits) -> Ints:
    return np.cumsum(2 * bits.view(np.int8) - 1, dtype=np.int32)


def _excursions(bits: Bits) -> tuple[Ints, int]:
    """The walk's steps near zero, and its number of cycles."""
    require(bits, 1_000_000)
    walk = _walk(bits)
    cycles = int(np.count_nonzero(walk == 0) + (walk[-1] != 0))
    if cycles < 500:
        raise TooFewError(f"needs 500 cycles of the random walk, and there are {cycles}")
    return walk[np.abs(walk) < 10], cycles
