"""How much of the capacity `distill` gets, with the statistics unknown to it."""

import numpy as np
import pytest
from scipy import special

from plsbench.base import InputError
from plsbench.keys import (
    Gray,
    KeySettings,
    Measurements,
    TwoThreshold,
    Uniform,
    agree,
    at_thresholds,
    count_surprisal,
    distill,
    quantize,
    reduce,
)
from plsbench.traces import read_trace

from sources import autoregressive, autoregressive_capacity, gaussian_capacity, gaussian_pair, noisy

NO_EVE = KeySettings(eve_correlation=0)


@pytest.mark.parametrize(("snr_db", "share"), [(20, 0.94), (10, 0.90), (5, 0.80)])
def test_gaussian_source(snr_db, share, rng):
    result = distill(*gaussian_pair(rng, 2**18, snr_db), settings=NO_EVE)
    assert share < result.secret_bits / 2**18 / gaussian_capacity(snr_db) < 1
    assert result.alice_key == result.bob_key
    assert np.unpackbits(np.frombuffer(result.alice_key, np.uint8)).mean() == pytest.approx(0.5, abs=0.005)


def test_source_with_memory_in_several_blocks(rng):
    channel = np.stack([autoregressive(rng, 140_000, 0.9) for _ in range(2)], axis=1)
    result = distill(noisy(rng, channel, 20), noisy(rng, channel, 20), settings=NO_EVE)
    assert 0.88 < result.secret_bits / channel.size / autoregressive_capacity(0.9, 20) < 1
    assert len(result.transcripts) == 2
    assert result.alice_key == result.bob_key


@pytest.mark.parametrize(
    "change", [lambda b: 1e6 - 3e-4 * b, lambda b: 1e-200 * b, lambda b: 1e200 * b, lambda b: np.round(b, 2)]
)
def test_bobs_unit_does_not_matter(change, rng):
    alice, bob = gaussian_pair(rng, 5000, 20)
    assert distill(alice, change(bob)).secret_bits == pytest.approx(distill(alice, bob).secret_bits, rel=0.03)


@pytest.mark.parametrize("correlation", [0.3, 0.6, 0.9])
def test_declared_and_recorded_eves_cost_what_theory_says(correlation, rng):
    alice, bob = gaussian_pair(rng, 20_000, 30)
    eve = correlation * alice + np.sqrt(1 - correlation**2) * rng.normal(size=len(alice))
    theory = -np.log2(1 - correlation**2) / 2
    declared = distill(alice, bob, settings=KeySettings(eve_correlation=correlation))
    assert declared.ledger.eve_share / len(alice) == pytest.approx(theory, rel=1e-3)
    assert distill(alice, bob, eve, settings=NO_EVE).ledger.eve_share / len(alice) == pytest.approx(
        theory, abs=0.03
    )


def test_baselines_under_the_same_accounting(rng):
    alice, bob = gaussian_pair(rng, 30_000, 20)
    one_bit, gray, uniform = (
        distill(alice, bob, settings=NO_EVE, quantizer=quantizer)
        for quantizer in (TwoThreshold(), Gray(3), Uniform())
    )
    assert one_bit.secret_bits / 30_000 == pytest.approx(0.82, abs=0.04)
    assert 1.7 < gray.secret_bits / 30_000 < 2.2 < 2.6 < uniform.secret_bits / 30_000
    # Two Gaussians with correlation r differ in sign with probability arccos(r) / pi.
    signs = distill(alice, bob, quantizer=Gray(1)).bob
    assert signs.bit_disagreement == pytest.approx(np.arccos(1 / 1.01) / np.pi, rel=0.1)


def test_a_guard_band_keeps_the_values_that_the_declared_eve_knows_best(rng):
    alice, bob = gaussian_pair(rng, 30_000, 30)
    eve = (0.6 * alice + 0.8 * rng.normal(size=len(alice)))[np.abs(alice) > 1.5]
    # Her posterior for the sign of a value that she knows to be outside the band.
    above, below = (special.ndtr((sign * 0.6 * eve - 1.5) / 0.8) for sign in (1, -1))
    chance = above / (above + below)
    held = (special.entr(chance) + special.entr(1 - chance)).sum() / np.log(2)
    assert distill(alice, bob, quantizer=TwoThreshold(1.5)).secret_bits < held


def test_stage_by_stage_with_a_quantizer_of_ones_own(rng):
    def thirds(values, noise):
        return at_thresholds(values, np.quantile(values, [1 / 3, 2 / 3]))

    quantized = quantize(reduce(Measurements.of(*gaussian_pair(rng, 5000, 30))), thirds)
    count = count_surprisal(quantized.source, NO_EVE)
    agreement = agree(quantized, count)
    assert count.credit().entropy / 5000 == pytest.approx(np.log2(3), abs=0.03)
    assert agreement.alice_key == agreement.bob_key
    assert agreement.ledger.key > 5000


def test_a_key_stays_out_of_the_results_text(rng):
    result = distill(*gaussian_pair(rng, 1000, 20))
    assert repr(result.alice_key)[2:30] not in repr(result)


@pytest.mark.parametrize(
    ("alice", "bob", "message"),
    [
        (np.ones(10), np.ones(10), "too few rows: 10"),
        (np.ones(100), np.ones(99), "bob has 99 rows"),
        (np.ones((100, 2)), np.ones(100), "2 columns and bob has 1"),
        (np.ones(100), np.r_[np.ones(99), np.inf], "infinity at index 99"),
        (np.ones(100) * 1j, np.ones(100), "complex"),
        (["a"] * 100, np.ones(100), "array of numbers"),
        (np.ones((70, 2000)), np.ones((70, 2000)), "1,024 columns"),
    ],
)
def test_bad_arrays_are_named(alice, bob, message):
    with pytest.raises(InputError, match=message):
        distill(alice, bob)


@pytest.mark.measured
@pytest.mark.parametrize(
    ("name", "least", "estimate"),
    [
        ("indoor-mobile", 1.27, 1.52),
        ("outdoor-strong-eve", 0.6, 0.99),
        ("office-quiet", 0.066, 0.22),
        ("anechoic", 0, 0),
    ],
)
def test_measured_traces(name, least, estimate, measured):
    trace = read_trace(measured / "skyglow" / f"{name}.csv")
    result = distill(trace.alice, trace.bob, trace.eves, times=trace.time_s, settings=NO_EVE)
    assert least <= result.secret_bits / result.probes <= estimate
    assert not result.findings.lost_eve
    assert not result.findings.is_sinusoids
    assert result.findings.copied_rows < 0.02 * result.probes
    assert result.alice_key == result.bob_key


@pytest.mark.measured
def test_the_declared_eve_covers_the_strongest_measured_one(measured):
    trace = read_trace(measured / "skyglow" / "outdoor-strong-eve.csv")
    assert 0.6 < distill(trace.alice, trace.bob, times=trace.time_s).secret_bits / len(trace.alice) < 0.99


@pytest.mark.parametrize("seed", range(60))
def test_any_small_odd_trace_ends_in_a_key_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([130, 300, 900]), rng.choice([1, 1, 2, 9])
    time = np.arange(rows)
    shapes = [
        0 * time,
        time,
        time == 5,
        time > rows / 2,
        np.sin(time * rng.random()),
        rng.standard_cauchy(rows),
    ]
    channel = np.array(shapes, float)[rng.integers(len(shapes), size=columns)].T
    alice, bob, eve = channel + rng.choice([0, 1e-9, 0.3]) * rng.normal(size=(3, *channel.shape))
    (alice, eve)[seed % 2][rng.random(rows) < 0.3] = np.nan
    times = [None, rng.permutation(rows), np.cumsum(rng.exponential(size=rows)), 0 * time][seed % 4]
    result = distill(alice, bob, eve if seed % 3 else None, times=times)
    assert result.alice_key == result.bob_key
    assert bool(result.alice_key) != bool(result.reason)
