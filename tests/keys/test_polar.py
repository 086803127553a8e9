import itertools
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.keys.polar import PolarCode, transform
from plsbench.keys.polar.construction import disclosure_order


def through_noise(rng, bits, spread):
    return 2 * (1 - 2.0 * bits + spread * rng.normal(size=len(bits))) / spread**2


@pytest.mark.parametrize("depth", [3, 4, 7, 9])
def test_transform_is_the_kronecker_power(depth, rng):
    bits = rng.integers(0, 2, 2**depth, np.uint8)
    matrix = reduce(np.kron, [np.array([[1, 0], [1, 1]])] * depth)
    np.testing.assert_array_equal(transform(bits), bits @ matrix % 2)


@given(st.integers(1, 700), st.floats(0, 1), st.sampled_from([1, 4, 32]))
def test_every_candidate_has_the_syndrome_and_the_whole_syndrome_leaves_one(length, share, list_size):
    rng = np.random.default_rng(length)
    bits, llrs = rng.integers(0, 2, length, np.uint8), rng.normal(size=length)
    code = PolarCode.design(length, disclosed := int(share * length))
    syndrome = code.syndrome(bits)
    for word in code.decode(llrs, syndrome[:disclosed], list_size):
        np.testing.assert_array_equal(code.syndrome(word)[:disclosed], syndrome[:disclosed])
    np.testing.assert_array_equal(code.decode(llrs, syndrome, list_size)[0], bits)


def test_a_long_list_finds_the_maximum_likelihood_word(rng):
    code = PolarCode.design(13, 7)
    words = np.array(list(itertools.product([0, 1], repeat=13)), np.uint8)
    syndromes = np.array([code.syndrome(word)[:7] for word in words])
    for index in rng.integers(len(words), size=100):
        llrs = through_noise(rng, words[index], 1.0)
        coset = words[(syndromes == syndromes[index]).all(axis=1)]
        found = code.decode(llrs, syndromes[index], 64)
        assert (found @ llrs).min() == pytest.approx((coset @ llrs).min())


@pytest.mark.parametrize(("length", "spread"), [(16384, 0.7), (16384, 1.5), (11000, 1.0)])
def test_decodes_close_to_the_slepian_wolf_limit(length, spread, rng):
    bits = rng.integers(0, 2, length, np.uint8)
    llrs = through_noise(rng, bits, spread)
    disclosed = int(np.logaddexp(0, -llrs * (1 - 2.0 * bits)).sum() / np.log(2) + 0.06 * length)
    code = PolarCode.design(length, disclosed)
    assert (code.decode(llrs, code.syndrome(bits)[:disclosed], 16) == bits).all(axis=1).any()


def test_the_order_starts_and_ends_as_polar_codes_must():
    order = disclosure_order(1024, 0.0).tolist()
    rank = np.argsort(order)
    # Setting a bit of an index never makes its channel worse. Ties at the extremes fall in index order.
    assert all(rank[i] <= rank[i | 1 << bit] for i in order[100:900] for bit in range(10))
    assert (order[0], order[-1]) == (0, 1023)
