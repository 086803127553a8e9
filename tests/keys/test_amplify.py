import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from plsbench.base import InputError
from plsbench.keys import raw_bits, toeplitz_hash


@given(st.integers(1, 400), st.floats(0, 1))
def test_hash_is_the_toeplitz_product(count, share):
    rng, length = np.random.default_rng(count), max(1, int(share * count))
    bits, seed = rng.integers(0, 2, count, np.uint8), rng.integers(0, 2, count + length - 1, np.uint8)
    matrix = linalg.toeplitz(seed[count - 1 :], seed[count - 1 :: -1]).astype(int)
    np.testing.assert_array_equal(toeplitz_hash(bits, seed, length), matrix @ bits % 2)


def test_hash_is_exact_for_the_largest_sums():
    count = 3_000_001
    assert toeplitz_hash(np.ones(count, np.uint8), np.ones(count + 999, np.uint8), 1000).all()


def test_a_seed_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="seed of 11 bits"):
        toeplitz_hash(np.ones(8, np.uint8), np.ones(8, np.uint8), 4)


def test_neighbouring_symbols_differ_in_one_raw_bit():
    codes = raw_bits(np.arange(32), 5).reshape(5, 32).astype(int)
    assert np.abs(np.diff(codes)).sum(axis=0).tolist() == [1] * 31
    assert len({tuple(code) for code in codes.T}) == 32
