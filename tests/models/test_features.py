import numpy as np
import pytest

from plsbench.air import World
from plsbench.calibration import phase_correction
from plsbench.models import csi_power, product_power, rssi_power, two_way_product
from plsbench.radio import random_symbols

from simulation import one_way, probe_times, scene

PROBES = 600


@pytest.fixture(scope="module")
def ends():
    """Each end's sent symbols and reception, through flawed radios with free-running oscillators."""
    world, times_s = World(scene(seed=2, snr_db=30)), probe_times(PROBES, 50)
    sent = [random_symbols(seed, PROBES) for seed in (b"alice", b"bob")]
    at_bob = one_way(world, "alice", "bob", times_s, symbols=sent[0])
    at_alice = one_way(world, "bob", "alice", times_s + 2e-4, symbols=sent[1])
    return (sent[0], at_alice), (sent[1], at_bob)


def likeness(first, second):
    return np.vdot(first, second).real / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize("feature", [rssi_power, csi_power])
def test_powers_are_reciprocal(feature, ends):
    relative = [feature(heard) / feature(heard).mean(axis=0) - 1 for _, heard in ends]
    assert likeness(*relative) > 0.99


def test_product_is_reciprocal_only_once_the_phase_is_corrected(ends):
    assert likeness(*(two_way_product(x, y.symbols, phase_correction(y.csi)) for x, y in ends)) > 0.97
    assert abs(likeness(*(x * y.symbols for x, y in ends))) < 0.2


def test_the_symbols_leave_no_trace_in_the_product_that_is_counted(ends):
    (own, heard), (theirs, _) = ends
    power = product_power(two_way_product(own, heard.symbols, phase_correction(heard.csi)), own, theirs)
    assert likeness(power, heard.power) > 0.995
