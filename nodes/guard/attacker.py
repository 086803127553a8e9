"""What an Eve who transmits sends, and the software Eve, who is mixed into the samples that a node receives.

She knows the schedule and all that is public, and never a pilot's key.
"""

import numpy as np

from ...base import Complexes, db_to_power
from ...radio import SUBCARRIERS, Reception, decide_secret, make_bursts, receive_probes, shift_carrier
from ..messages import Frame
from ..settings import BOB, SENDERS
from ..setup import NodeSetup
from .uplink import pilot_bursts

_INJECTED_DOPPLER_HZ = 10.0


class Forger:
    """Her bursts at the frame's power, before the channel."""

    def __init__(self, setup: NodeSetup) -> None:
        assert setup.attack
        self._setup, self._kind, self._rng = setup, setup.attack.kind, np.random.default_rng()
        self._overheard: dict[str, Complexes] = {}

    def remember(self, sender: str, heard: Reception) -> None:
        if self._kind == "replay" and self._setup.schedule.guard.is_keyed and len(heard.window):
            self._overheard[sender] = decide_secret(heard)

    def probes(self, sender: str, frame: Frame) -> Complexes:
        """A spoof is the sender's probe without its secret part. A replay adds an earlier probe's."""
        schedule, secret = self._setup.schedule, None
        if self._kind == "jam":
            return self._at_power(self._noise(frame.count, schedule.burst_ticks), frame)
        if schedule.guard.is_keyed:
            secret = np.zeros((frame.count, schedule.secret_symbols, len(SUBCARRIERS)), np.complex64)
            if sender in self._overheard:
                earlier = self._overheard[sender]
                secret[:, : earlier.shape[1]] = np.resize(earlier, (frame.count, *earlier.shape[1:]))
        bursts = make_bursts(SENDERS.index(sender), np.array(frame.sequence), frame.symbols(sender), secret)
        return self._at_power(bursts * self._fake_fading(frame) if self._kind == "inject" else bursts, frame)

    def uplink(self, slots: range, frame: Frame) -> Complexes:
        """Bob's public pilot. An old secret direction is no better than none, so a replay is the same."""
        bursts = pilot_bursts(self._setup, BOB, slots, None)
        return self._at_power(self._noise(*bursts.shape) if self._kind == "jam" else bursts, frame)

    def _fake_fading(self, frame: Frame) -> Complexes:
        """(probes, 1) of unit power. It depends only on the probe, so that both ends get the same."""
        rate = round(self._setup.schedule.probing.rate_hz)
        taps = np.sinc(2 * _INJECTED_DOPPLER_HZ * np.linspace(-0.5, 0.5, rate)) * np.hamming(rate)
        seconds = range(frame.first // rate, frame.sequence.stop // rate + 2)
        white = np.concatenate(
            [np.random.default_rng(second).standard_normal(2 * rate) for second in seconds]
        )
        needed = white.view(complex)[frame.first % rate :][: frame.count + rate - 1]
        faded = np.convolve(needed, taps / np.linalg.norm(taps) * 0.5**0.5, "valid")
        return np.asarray(faded[:, None], np.complex64)

    def _noise(self, count: int, samples: int) -> Complexes:
        parts = self._rng.standard_normal((count, 2 * samples), np.float32)
        return (parts * np.float32(0.5**0.5)).view(np.complex64)

    @staticmethod
    def _at_power(bursts: Complexes, frame: Frame) -> Complexes:
        assert frame.attack_db is not None
        return np.asarray(bursts * np.float32(db_to_power(frame.attack_db / 2)))


class SoftwareEve:
    """She arrives just as the honest bursts do, at a power set against theirs, and in any phase."""

    def __init__(self, setup: NodeSetup) -> None:
        self.forger, self._rng = Forger(setup), np.random.default_rng()
        self._power, self._offset_subcarriers = 0.0, 0.0

    def aim(self, windows: Complexes) -> None:
        """At the probes in these windows, before she adds to them."""
        if len((heard := receive_probes(windows)).window):
            share = min(len(heard.window) / 200, 1) if self._power else 1
            self._power += share * (float(heard.power.mean()) - self._power)
            self._offset_subcarriers = float(np.median(heard.offset_subcarriers))

    def mix(self, windows: Complexes, bursts: Complexes, start: int, *, is_uplink: bool = False) -> Complexes:
        phases = np.exp(2j * np.pi * self._rng.random((len(bursts), 1))).astype(np.complex64)
        arriving = shift_carrier(bursts, 0 if is_uplink else self._offset_subcarriers) * phases
        start, mixed = int(np.clip(start, 0, windows.shape[1] - bursts.shape[1])), windows.copy()
        mixed[:, start : start + bursts.shape[1]] += np.float32(self._power**0.5) * arriving
        return mixed
