import numpy as np
import pytest

from plsbench.base import InputError
from plsbench.keys import AliceEnd, BobEnd, Estimate, KeySettings, Ledger, Source, Uniform, discuss, distill
from plsbench.keys.count.gaps import view_surprisal
from plsbench.keys.quantizers import quantize_columns
from plsbench.keys.ris_threat import RisThreat

LIMITS = {
    "fresh_channels": True,
    "noiseless_amplifier": True,
    "least_gain_db": 40,
    "least_noise_db": 0,
    "most_distance_m": 5,
    "snr_db": 0,
}


def test_the_bound_at_5_m():
    threat = RisThreat(**LIMITS)
    assert threat.refusal() is None
    assert threat.summary()["bound_bits_per_probe"] == pytest.approx(np.log2(17 / 2) / 2)


@pytest.mark.parametrize("name", LIMITS)
def test_each_limit_must_be_declared(name):
    threat = RisThreat(**{key: value for key, value in LIMITS.items() if key != name})
    assert threat.refusal().endswith(f"does not declare {name}")
    assert threat.summary()["bound_bits_per_probe"] == 0


@pytest.mark.parametrize("settings", [{"ris": LIMITS}, {"generator": "ris-formula"}])
def test_a_table_cannot_be_distilled_as_though_the_setting_were_not_there(settings, rng):
    alice, bob = rng.standard_normal(2000) + 0.1 * rng.standard_normal((2, 2000))
    with pytest.raises(InputError, match="use plsbench run"):
        distill(alice, bob, settings=KeySettings(**settings))


def test_an_eve_who_knows_when_her_view_is_good_is_counted_so(rng):
    view, doubt = 100 * rng.standard_normal(20_000), rng.choice([16.0, 64.0], 20_000)
    values = (view + np.sqrt(doubt) * rng.standard_normal(20_000))[:, None]
    levels = quantize_columns(Uniform(1), values, np.ones(1))
    bits = view_surprisal(Source(values, levels, levels.keep), view, doubt)
    assert bits.mean() == pytest.approx(np.log2(2 * np.pi * np.e * 32) / 2, abs=0.02)


@pytest.mark.parametrize(("most_key_bits", "expected"), [(100, 96), (7, 0)])
def test_a_key_keeps_to_its_ceiling(most_key_bits, expected, rng):
    position = 30 * rng.standard_normal((500, 1))
    symbols, used = np.rint(position).astype(np.int32), np.ones((500, 1), bool)
    alice = AliceEnd(symbols, used, Ledger(entropy=3400), most_key_bits=most_key_bits)
    bob = BobEnd(Estimate(position, np.ones(1)))
    discuss(alice, bob)
    assert 8 * len(alice.key) == 8 * len(bob.key) == expected
