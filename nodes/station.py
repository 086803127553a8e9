"""A node's whole part in a frame: its bursts, its listening, its verdicts and its log."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..base import Complexes, Ints
from ..radio import Radio, make_bursts, shift_carrier
from ..radio.keystream import probe_secret
from ..radio.uplink import public_bases
from ..radio.whole_burst import burst_amplitudes
from .guard import Verdicts
from .guard.attacker import Forger, SoftwareEve
from .guard.probes import ProbeWatch
from .guard.uplink import UplinkWatch, pilot_bursts
from .hearing import Hearing, Measurements, as_measured, measure
from .logbook import Logbook
from .messages import Frame, Measured
from .prober import Hearings, Prober
from .settings import ALICE, BOB, SENDERS
from .setup import NodeSetup

_LISTENS_EVERY = 16  # a real attacker's own bursts drown the probes, so she lets some pass to keep in step


@dataclass(frozen=True)
class Witnessed:
    hearings: Hearings
    measurements: Measurements
    verdicts: list[Verdicts]


class Station:
    def __init__(self, setup: NodeSetup, radio: Radio, logbook: Logbook | None) -> None:
        self._setup, self._schedule, self._radio, self._logbook = setup, setup.schedule, radio, logbook
        self.prober = Prober(setup, radio)
        name, attack = setup.name, setup.attack
        self._watch = ProbeWatch(setup) if name in SENDERS and setup.schedule.guard.is_keyed else None
        self._uplink = UplinkWatch(setup) if name == ALICE and setup.schedule.uplink else None
        self._forger = Forger(setup) if attack and not attack.software and name == setup.eves[0] else None
        self._software = SoftwareEve(setup) if attack and attack.software and name in SENDERS else None
        if uplink := setup.schedule.uplink:  # they take longer to draw than a frame lasts
            public_bases(range(1), uplink.pilot_length)

    def send(self, frame: Frame) -> None:
        """The probes, then the uplink pilots, which come after them in a live frame."""
        if not self._radio.is_live:  # a live one is given its bursts long before it may retune
            self.prober.tune(frame)
        ticks, bursts = self._probes(frame)
        self._radio.send(self.prober.own_ticks(ticks), bursts)
        name, slots = self._setup.name, self._schedule.slots(frame.sequence)
        if not slots or ALICE not in self.prober.offsets_subcarriers:
            return
        if name in self._setup.users:
            bursts = pilot_bursts(self._setup, name, slots, self._keys(frame).get(name))
        elif self._forger and frame.attack_db is not None:
            bursts = self._forger.uplink(slots, frame)
        else:
            return
        # Pilots stay orthogonal only if all arrive on Alice's carrier.
        bursts = shift_carrier(bursts, self.prober.offsets_subcarriers[ALICE])
        self._radio.send(self.prober.own_ticks(self._schedule.uplink_ticks(slots)), bursts)

    def listen(self, frame: Frame) -> Witnessed:
        is_attacked, peer = frame.attack_db is not None, BOB if self._setup.name == ALICE else ALICE
        tamper = partial(self._mix_in, frame) if self._software and is_attacked else None
        hearings = self.prober.listen(frame, self._secret(peer, frame), tamper, self._deafness(frame))
        if not is_attacked and (forger := self._software.forger if self._software else self._forger):
            for sender, hearing in hearings.items():
                forger.remember(sender, hearing.found)
        verdicts: list[Verdicts] = []
        if self._watch:
            verdicts, is_clean = self._watch.judge(hearings[peer], frame.frequency_hz)
            if not is_clean.all():
                hearings[peer] = hearings[peer].keeping(is_clean)
        if self._uplink and (slots := self._schedule.slots(frame.sequence)):
            verdicts += self._judge_uplink(self._uplink, slots, frame)
        if corrections := self._setup.corrections:  # only now, since the detectors need the noise white
            hearings = {name: replace(h, found=corrections.flatten(h.found)) for name, h in hearings.items()}
        if self._logbook:
            self._logbook.add(frame, self._keys(frame), hearings, verdicts)
        measurements = {sender: self._measure(hearing, frame) for sender, hearing in hearings.items()}
        return Witnessed(hearings, measurements, verdicts)

    @property
    def lateness(self) -> float:
        return self.prober.lateness

    def _measure(self, hearing: Hearing, frame: Frame) -> Measured:
        if not self._setup.keys.ris:
            return measure(hearing, frame, self._schedule.probing.feature)
        found = hearing.found
        if self._setup.name in SENDERS:
            amplitudes = burst_amplitudes(
                hearing.windows, found, self._bursts(hearing.sender, frame)[found.window]
            )
        else:  # an Eve lacks the pilots' secret, and has read what she could of each symbol instead
            amplitudes = np.sqrt(found.power.mean(axis=1))
        return as_measured(hearing, frame, amplitudes[:, None])

    def _bursts(self, sender: str, frame: Frame) -> Complexes:
        sequence, secret = np.array(frame.sequence), self._secret(sender, frame)
        return make_bursts(SENDERS.index(sender), sequence, frame.symbols(sender), secret)

    def _probes(self, frame: Frame) -> tuple[Ints, Complexes]:
        name, sequence, offsets = self._setup.name, np.array(frame.sequence), self.prober.offsets_subcarriers
        if name in SENDERS and self.prober.is_locked:
            return self._schedule.ticks(name, sequence), self._bursts(name, frame)
        if not (self._forger and frame.attack_db is not None and self.prober.is_locked):
            return sequence[:0], np.zeros((0, self._schedule.burst_ticks), np.complex64)
        # She takes on each sender's carrier as she last heard it.
        ticks = np.stack([self._schedule.ticks(sender, sequence) for sender in SENDERS], axis=1)
        forged = [
            shift_carrier(self._forger.probes(sender, frame), offsets.get(sender, 0)) for sender in SENDERS
        ]
        bursts = np.stack(forged, axis=1)
        if (is_deaf := self._deafness(frame)) is not None:
            ticks, bursts = ticks[is_deaf], bursts[is_deaf]
        return ticks.ravel(), bursts.reshape(-1, self._schedule.burst_ticks)

    def _deafness(self, frame: Frame) -> np.ndarray | None:
        if self._forger and frame.attack_db is not None and self._radio.is_live:
            return np.asarray(np.array(frame.sequence) % _LISTENS_EVERY != 0)
        return None

    def _judge_uplink(self, watch: UplinkWatch, slots: range, frame: Frame) -> list[Verdicts]:
        ticks = self._schedule.uplink_ticks(slots) + round(self.prober.lateness)
        windows = self._radio.listen(ticks, self._schedule.uplink_burst_ticks)
        windows = self._setup.corrections.clean_samples(windows) if self._setup.corrections else windows
        if self._software and frame.attack_db is not None:
            windows = self._software.mix(
                windows, self._software.forger.uplink(slots, frame), 0, is_uplink=True
            )
        verdicts, rows = watch.judge(slots, windows, self._keys(frame))
        if self._logbook:
            self._logbook.add_uplink(slots, ticks, rows)
        return verdicts

    def _mix_in(self, frame: Frame, sender: str, windows: Complexes, start: int) -> Complexes:
        assert self._software
        self._software.aim(windows)
        return self._software.mix(windows, self._software.forger.probes(sender, frame), start)

    def _keys(self, frame: Frame) -> dict[str, bytes]:
        own = self._setup.pilot_keys.at(frame.epoch)
        return {user: frame.recorded_keys.get(user, key) for user, key in own.items()}

    def _secret(self, sender: str, frame: Frame) -> Complexes | None:
        if not (key := self._keys(frame).get(BOB)):
            return None
        return probe_secret(key, SENDERS.index(sender), frame.sequence, self._schedule.secret_symbols)
