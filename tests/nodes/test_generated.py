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


def left_after(merge, bits, symbols, rng):
    def outcomes(rows, steps):
        return merge(symbols[rows] + steps) == merge(symbols[rows]), np.ones(len(rows))

    plain = quantize_columns(Uniform(1), 1.0 * symbols[:, None], np.ones(1))
    return feature_surprisal(np.broadcast_to(bits, len(symbols)), plain, plain.keep, outcomes, rng)


@pytest.mark.parametrize(("merged", "expected"), [(1, 5), (4, 3), (10**6, 0)])
def test_a_feature_loses_the_bits_of_the_values_that_it_merges(merged, expected, rng):
    symbols = np.rint(rng.normal(1000, 40, 20_000)).astype(int)
    left = left_after(lambda values: values // merged, 5.0, symbols, rng)
    assert left.mean() == pytest.approx(expected, abs=0.1)


def test_a_rare_event_holds_no_more_than_its_entropy(rng):
    symbols = np.rint(rng.normal(0, 4, 20_000)).astype(int)
    left = left_after(lambda values: values > 8, stats.norm.entropy(0, 4) / np.log(2), symbols, rng)
    assert 0.8 < left.mean() * np.log(2) / stats.bernoulli.entropy(np.mean(symbols > 8)) < 1.05


def test_a_feature_that_is_constant_on_the_values_that_occur_holds_nothing(rng):
    symbols = np.rint(rng.exponential(8, 5000)).astype(int)
    assert not left_after(lambda values: values < 0, 4.4, symbols, rng).any()


def test_no_feature_holds_more_than_its_values(rng):
    bits = rng.exponential(3, 2000)
    assert (
        left_after(lambda values: values, bits, rng.integers(50, size=2000), rng).sum() <= bits.sum() + 1e-6
    )


@pytest.mark.parametrize("eve_noise", [0.1, 0.3, 0.7])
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
    assert 0.6 * exact - 20 < count.surprisal.sum() < exact + 15
