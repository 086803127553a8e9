"""The count of a generator's feature, against closed forms."""

import numpy as np
import pytest
from scipy import stats

from plsbench.keys import KeySettings, Source, Uniform, count_surprisal
from plsbench.keys.quantizers import quantize_columns
from plsbench.keys.reduction import FadingPlan
from plsbench.nodes.generated import GeneratedBlock
from plsbench.nodes.generated_count import feature_surprisal

from own_generators import write_generator

NOISE = 0.05


def count_feature(values, eves, **keys):
    plain = quantize_columns(Uniform(), values, np.array([NOISE]))
    source, plan = Source(values, plain, plain.keep, eves), FadingPlan(0, 1, len(values), (0,), NOISE)
    block = GeneratedBlock(values, plan, KeySettings(eve_correlation=0, **keys))
    measured = count_surprisal(source, KeySettings(eve_correlation=0))
    return block.count(measured, source, block.quantize(0)[1])


def merging(symbols, merge):
    def outcomes(rows, steps):
        return merge(symbols[rows] + steps) == merge(symbols[rows]), np.ones(len(rows))

    return outcomes


@pytest.mark.parametrize(("merged", "expected"), [(1, 5), (4, 3), (10**6, 0)])
def test_a_feature_loses_the_bits_of_the_values_that_it_merges(merged, expected, rng):
    symbols = np.rint(rng.normal(1000, 40, 20_000)).astype(int)
    outcomes = merging(symbols, lambda values: values // merged)
    left = feature_surprisal(np.full(20_000, 5.0), symbols, 0 * symbols, outcomes, rng)
    assert left.mean() == pytest.approx(expected, abs=0.1)


def test_a_rare_event_holds_no_more_than_its_entropy(rng):
    symbols = np.rint(rng.normal(0, 4, 20_000)).astype(int)
    bits, outcomes = (
        np.full(20_000, np.log2(4 * np.sqrt(2 * np.pi * np.e))),
        merging(symbols, lambda v: v > 8),
    )
    entropy = stats.bernoulli.entropy(np.mean(symbols > 8)) / np.log(2)
    assert (
        0.8 * entropy < feature_surprisal(bits, symbols, 0 * symbols, outcomes, rng).mean() < 1.05 * entropy
    )


def test_a_feature_that_is_constant_on_the_values_that_occur_holds_nothing(rng):
    symbols = np.rint(rng.exponential(8, 5000)).astype(int)
    outcomes = merging(symbols, lambda values: values < 0)
    assert not feature_surprisal(np.full(5000, 4.4), symbols, 0 * symbols, outcomes, rng).any()


def test_no_feature_holds_more_than_its_values(rng):
    bits, symbols = rng.exponential(3, 2000), rng.integers(50, size=2000)
    left = feature_surprisal(bits, symbols, 0 * symbols, merging(symbols, lambda values: values), rng)
    assert left.sum() <= bits.sum() + 1e-6


@pytest.mark.parametrize("eve_noise", [0.1, 0.3])
def test_eve_learns_from_the_guard_band_that_a_kept_value_is_outside_it(eve_noise, tmp_path, rng):
    values = rng.standard_normal((10_000, 1))
    view = values + eve_noise * rng.standard_normal(values.shape)
    generator = str(write_generator(tmp_path, "amplitude"))
    count = count_feature(
        values, {"eve": view}, generator=generator, quantizer="two-threshold", guard_band=0.5
    )
    amplitudes, kept = abs(values[:, 0]), count.used[:, 0]
    belief = stats.norm(view[kept, 0] / (1 + eve_noise**2), eve_noise / np.hypot(1, eve_noise))
    low, high = amplitudes.mean() + np.array([-0.5, 0.5]) * amplitudes.std()
    below, above = belief.cdf(low) - belief.cdf(-low), belief.sf(high) + belief.cdf(-high)
    exact = -np.log2(np.where(amplitudes[kept] > high, above, below) / (below + above)).sum()
    assert 0.6 * exact - 20 < count.credit().balance + count.credit().margins < exact + 15
