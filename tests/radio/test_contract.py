import tempfile
from collections import deque
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.air import serve_air
from plsbench.experiments.processes import Processes
from plsbench.links import Switchboard
from plsbench.radio import DeviceSettings, Faults, SimulatedRadio, check_radio, make_bursts, search_probes
from plsbench.radio.keystream import probe_secret
from plsbench.radio.ring import Ring
from plsbench.radio.transmitters import TimedTransmitter

from simulation import scene
from sources import complex_noise


def test_the_simulated_radio_meets_the_contract():
    world = scene()

    def check(name):
        radio = SimulatedRadio(switchboard, name, DeviceSettings(), world.radio, 0)
        return {check.name: check.passed for check in check_radio(radio, world.radio, transmits=True)}

    with tempfile.TemporaryDirectory() as folder, Processes() as processes:
        switchboard = Switchboard(Path(folder))
        processes.start("air", partial(serve_air, world, switchboard))
        processes.start("bob", partial(check, "bob"))
        assert check("alice") == {"samples": True, "headroom": True}


class BreakingRadio:
    """It hears itself, but for the captures numbered in `broken`, which an overflow takes."""

    is_live = True

    def __init__(self, rng, broken, loopback):
        self.rng, self.broken, self.loopback = rng, broken, loopback
        self.faults, self.tick, self.captures, self.sent = Faults(), 0, 0, None
        self.start = self.tune = lambda *_: None

    def now(self):
        return self.tick

    def send(self, ticks, bursts):
        self.sent = ticks, bursts

    def listen(self, ticks, samples):
        windows = 0.001 * complex_noise(self.rng, len(ticks) * samples).reshape(-1, samples)
        if self.sent:
            (starts, bursts), self.sent = self.sent, None
            windows[:, starts[0] - ticks[0] :][:, : bursts.shape[1]] += self.loopback * bursts
        is_lost = self.captures in self.broken
        self.faults.overflows += is_lost
        self.tick, self.captures = ticks[-1] + samples, self.captures + 1
        return (windows * (not is_lost)).astype(np.complex64)


@pytest.mark.parametrize(
    ("broken", "loopback", "failed"),
    [
        ([0], 0.1, []),
        ([1, 2], 0.1, []),
        (range(100), 0.1, ["streaming"]),
        ([], 0, ["loopback"]),
        ([0], 0, ["loopback"]),
    ],
)
def test_a_break_in_the_stream_is_never_blamed_on_the_gain(broken, loopback, failed, rng, monkeypatch):
    radio, settings = BreakingRadio(rng, broken, loopback), scene().radio
    clock = SimpleNamespace(monotonic=lambda: radio.tick / settings.sample_rate_hz)
    monkeypatch.setattr("plsbench.radio.contract.time", clock)
    checks = check_radio(radio, settings, transmits=True)
    assert [check.name for check in checks if not check.passed] == failed


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(1, 60)), min_size=1, max_size=12))
def test_the_ring_returns_what_came_at_each_tick_and_zeros_for_the_rest(pieces):
    ring, stream = Ring(100), np.zeros(0, np.complex64)
    for lost, count in pieces:
        samples = len(stream) + np.arange(1, count + 1).astype(np.complex64)
        ring.add(len(stream) + lost, samples)
        stream = np.concatenate([stream, np.zeros(lost), samples])
    ticks = np.arange(len(stream) + 20)
    expected = np.where(ticks >= len(stream) - 100, np.pad(stream, (0, 20)), 0)
    np.testing.assert_array_equal(ring.windows(ticks, 1)[:, 0], expected)


def test_a_search_finds_each_probe_once_even_beside_a_loud_one(rng):
    stretch, starts = 0.003 * complex_noise(rng, 40_000), 200 + np.cumsum(rng.integers(368, 900, 40))
    for number, (start, burst) in enumerate(zip(starts, make_bursts(0, np.arange(40)), strict=True)):
        stretch[start : start + 240] += (
            burst * (0.03 if number % 2 else 0.5) * np.exp(2j * np.pi * rng.random())
        )
    found = search_probes(stretch.astype(np.complex64))
    assert found.sequence.tolist() == list(range(40))
    np.testing.assert_allclose(found.arrival, starts, atol=0.5)


def test_a_search_never_places_a_burst_a_symbol_early():
    rng, count = np.random.default_rng(0), 12_000
    bursts = make_bursts(0, np.arange(count), secret=probe_secret(bytes(32), 0, range(count), 2))
    starts = 200 + np.cumsum(rng.integers(528, 624, count))
    stretch = 0.003 * complex_noise(rng, starts[-1] + 800)
    for start, burst, carrier in zip(starts, bursts, rng.uniform(-3, 3, count), strict=True):
        echoed = np.convolve(burst, complex_noise(rng, 4) * [1, 0.7, 0.5, 0.3])
        stretch[start : start + 403] += 0.3 * echoed * np.exp(2j * np.pi * carrier / 64 * np.arange(403))
    found = search_probes(stretch.astype(np.complex64))
    assert found.sequence.tolist() == list(range(count))
    np.testing.assert_allclose(found.arrival, starts, atol=6)


def test_a_transmitter_that_falls_behind_loses_only_its_excess():
    ring, on_time = SimpleNamespace(end=0), []

    def write(_, tick):  # a fifth too slow, on a device that is 30 ms ahead of the ring
        ring.end += 1200
        on_time.append(tick > ring.end + 30_000)

    device = SimpleNamespace(faults=Faults(), write=write, poll_transmitter=lambda: None)
    queue = deque((250_000 + 1000 * number, None) for number in range(20_000))
    TimedTransmitter(device, ring, queue, 1e6).step()
    assert sum(on_time) > 0.8 * 20_000
    assert device.faults.late_bursts == 20_000 - len(on_time)
