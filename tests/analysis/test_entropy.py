import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from plsbench.analysis import dbn
from plsbench.analysis.entropy import MODEL, MODEL_HITS, assess, paper_entropy, unbiased_entropy
from plsbench.analysis.entropy.estimate import estimate_entropy
from plsbench.analysis.series import split_series
from plsbench.analysis.settings import AnalysisSettings
from plsbench.keys import Distilled, Measurements, reduce

from networks import random_network

ROWS = 20_000


def assessed(alice, eves, subsets=()):
    bob = alice + np.random.default_rng(0).choice([-1, 0, 1], len(alice), p=[0.05, 0.9, 0.05])
    distilled = Distilled(reduced=reduce(Measurements.of(alice, bob, eves)))
    (series,) = split_series(distilled, dict.fromkeys(eves, ()), 1)
    return assess(series, AnalysisSettings(order=1), subsets)


def near(bits):
    return pytest.approx(bits, rel=0.05, abs=0.03)


def sticky(rng, levels, stay):
    return np.cumsum(np.where(rng.random(ROWS) < stay, 0, rng.integers(1, levels, ROWS))) % levels


def glimpses(rng, alice, share):
    return np.where(rng.random(len(alice)) < share, alice, rng.permutation(alice))


@pytest.mark.parametrize("levels", [2, 8, 32])
def test_independent_uniform_levels(rng, levels):
    alice, eve = rng.integers(0, levels, (2, ROWS))
    lowest = assessed(alice, {"eve": eve}).lowest()
    assert lowest.per_probe.bits == near(np.log2(levels))
    assert lowest.per_chunk.bits == near(5 * np.log2(levels))


@pytest.mark.parametrize("pole", [0.0, 0.9])
def test_rounded_gaussian_values(rng, pole):
    alice = np.rint(signal.lfilter([1], [1, -pole], rng.normal(0, 3, ROWS)))
    assert assessed(alice, {}).lowest().per_probe.bits == near(-np.log2(2 * stats.norm.cdf(0.5 / 3) - 1))


@pytest.mark.parametrize(("levels", "stay"), [(2, 0.9), (4, 0.7), (16, 0.5)])
def test_a_markov_chain(rng, levels, stay):
    assert assessed(sticky(rng, levels, stay), {}).lowest().per_probe.bits == near(-np.log2(stay))


@pytest.mark.parametrize(("levels", "share"), [(4, 0.5), (16, 0.25), (40, 1.0)])
def test_an_eve_who_sees_a_share_of_the_values(rng, levels, share):
    alice = rng.integers(0, levels, ROWS)
    assessment = assessed(alice, {"eve": glimpses(rng, alice, share)})
    expected = -np.log2(share + (1 - share) / levels)
    assert assessment.lowest().per_probe.bits == near(expected)
    if levels == 4:  # few enough for the DBN to have a state for each
        for method in (MODEL, MODEL_HITS):
            (finding,) = (f for f in assessment.findings if f.method == method and f.eves)
            assert finding.next_probe.bits == near(expected)
            assert finding.chunk.bits == near(5 * expected)
        assert assessment.paper_bits[1] == near(5 * expected)  # with so few chunks, she has observed them all


def test_eves_pool_what_they_see_and_none_raises_the_entropy(rng):
    alice = rng.integers(0, 6, ROWS)
    shares = {"eve1": 0.3, "eve2": 0.5, "eve3": 0.0}
    eves = {name: np.where(rng.random(ROWS) < share, alice, -1) for name, share in shares.items()}
    assessment = assessed(alice, eves, subsets=[("eve1", "eve3")])
    assert assessment.ranked == ("eve2", "eve1", "eve3")
    for subset in (set(s) for size in range(4) for s in itertools.combinations(shares, size)):
        unseen = np.prod([1 - shares[name] for name in subset])
        bits = assessment.lowest(subset).per_probe.bits
        assert bits == near(-np.log2(1 - unseen * 5 / 6))
        assert all(assessment.lowest(subset | {name}).per_probe.bits <= bits for name in shares)


def test_an_eve_with_many_columns_uses_them_all(rng):
    alice = rng.integers(0, 6, ROWS)
    eve = np.where(rng.random((ROWS, 4)) < 0.2, alice[:, None], -1)
    assert assessed(alice, {"eve": eve}).lowest().per_probe.bits == near(-np.log2(1 - 0.8**4 * 5 / 6))


@pytest.mark.parametrize("fault", ["late", "slips", "lossy", "dies", "other unit"])
def test_a_faulty_log_does_not_make_eve_look_weaker(rng, fault):
    alice = rng.integers(0, 6, ROWS)
    eve = glimpses(rng, alice, 0.95).astype(float)
    faulty = {
        "late": np.roll(eve, 137),
        "slips": np.append(np.delete(eve, [4000, 9000, 9001]), [np.nan] * 3),
        "lossy": np.where(rng.random(ROWS) < 0.7, np.nan, eve),
        "dies": np.where(np.arange(ROWS) > 2000, np.nan, eve),
        "other unit": -1e-6 * 10 ** (eve / 10),
    }[fault]
    assert assessed(alice, {"eve": faulty}).lowest().per_probe.bits < -np.log2(0.95 + 0.05 / 6) + 0.03


def test_a_loop_holds_next_to_nothing(rng):
    assert assessed(np.tile(rng.integers(0, 12, 200), 50), {}).lowest().per_probe.bits < 0.1


def test_calm_stretches_make_a_chunk_easier_than_its_probes(rng):
    is_calm = np.arange(ROWS) // 200 % 2 == 0
    assessment = assessed(np.where(is_calm, 20, rng.integers(0, 6, ROWS)), {})
    assert assessment.next_probe_bits == near(-np.log2(1 / 2 + 1 / 12))
    assert assessment.lowest().per_chunk.bits == pytest.approx(1, abs=0.1)


def test_both_estimators_against_the_whole_sum(rng):
    network = random_network(rng, levels=4, parents={"alice": None, "eve": "alice"}, sharpness=3.0, width=0.5)
    pairs = np.array(list(itertools.product(range(4), repeat=6)))
    joint = np.exp(
        dbn.infer(network, dbn.Sequences.of({"alice": pairs[:, :3], "eve": pairs[:, 3:]})).log_likelihood
    )
    expected = -np.log2(joint.reshape(64, 64).max(axis=0).sum())
    model, drawn = partial(dbn.views, network, heard=["eve"]), dbn.sample(network, 2000, 3, rng)["eve"]
    found = unbiased_entropy(model, {"eve": drawn})
    assert found.low_bits < expected < found.high_bits < expected + 0.1
    assert paper_entropy(model, {"eve": pairs[:64, 3:]}) == pytest.approx(expected, abs=0.01)
    assert paper_entropy(model, {"eve": drawn[:10]}) > expected + 0.5


def test_the_interval_covers_the_truth_although_hits_come_in_runs(rng):
    found = [estimate_entropy((rng.random(500) < 0.25).repeat(10)) for _ in range(400)]
    assert 0.92 < np.mean([estimate.low_bits < 2 < estimate.high_bits for estimate in found]) < 0.99


@given(st.lists(st.booleans(), min_size=1, max_size=200).filter(any))
def test_an_estimate_lies_in_its_interval(hits):
    estimate = estimate_entropy(np.array(hits))
    assert 0 <= estimate.low_bits <= estimate.bits + 1e-9 < estimate.high_bits < np.inf
    assert estimate.probability == pytest.approx(np.mean(hits))
