"""Finding the others' probes in a frame, and following Alice's clock by them."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base import Complexes, Floats, Ints
from ..calibration import ClockTracker
from ..radio import FFT_SIZE, Radio, Reception, overhear, receive_probes, search_probes, unlock
from ..radio.waveform import SEQUENCE_BITS
from .hearing import Hearing
from .messages import Frame
from .settings import ALICE, BOB, SENDERS
from .setup import NodeSetup

Hearings = dict[str, Hearing]
Tamper = Callable[[str, Complexes, int], Complexes]
"""What a software Eve makes of a sender's windows, given where in them the probes are due."""

_LIVE_MARGIN = 384  # room for the delay in both radios' filters
_SEARCH_S = 0.03
_LOST_SHARE = 0.2  # hearing fewer of Alice's probes than this starts a search
_HOP_S = 0.25  # live radios change frequency at different moments within this


class Prober:
    def __init__(self, setup: NodeSetup, radio: Radio) -> None:
        self._setup, self._schedule, self._radio = setup, setup.schedule, radio
        self._senders = SENDERS if setup.name in setup.eves else (BOB if setup.name == ALICE else ALICE,)
        self._clock = ClockTracker(self._schedule.radio.sample_rate_hz)
        self._frequency_hz, self._settled_from = self._schedule.radio.frequency_hz, 0
        self.is_locked = setup.name == ALICE or not radio.is_live
        """Alice's is the reference clock. On live radios the others must first find it on the air."""
        self.offsets_subcarriers: dict[str, float] = {}
        """Each sender's carrier above this radio's, as last heard."""
        self.lateness = 0.0
        """At Alice, the ticks by which the latest replies came after their time."""

    def own_ticks(self, ticks: Ints) -> Ints:
        return self._clock.own_ticks(ticks)

    def tune(self, frame: Frame) -> None:
        if frame.frequency_hz != self._frequency_hz:
            self._radio.tune(frame.frequency_hz)
            self._frequency_hz = frame.frequency_hz
            self._settled_from = frame.first + math.ceil(_HOP_S * self._schedule.probing.rate_hz)

    def listen(
        self, frame: Frame, secret: Complexes | None, tamper: Tamper | None, is_deaf: np.ndarray | None = None
    ) -> Hearings:
        """`secret` is that of the peer's probes. `is_deaf` marks those that the node's own bursts drown."""
        self.tune(frame)
        if not self.is_locked:
            self._search(frame)
        hearings = self._hear(frame, secret, tamper, is_deaf)
        if not self._radio.is_live:
            return hearings
        if frame.first < self._settled_from:
            nothing = np.zeros(0, int)
            return {
                name: replace(heard.keeping(nothing), is_settled=False) for name, heard in hearings.items()
            }
        is_lost = ALICE in hearings and len(hearings[ALICE].found.window) < _LOST_SHARE * frame.count
        if is_lost and is_deaf is None and self._search(frame):
            return self._hear(frame, secret, tamper, is_deaf)
        return hearings

    def _search(self, frame: Frame) -> bool:
        """Look through the newest samples for any probe of Alice's, until the frame is over."""
        schedule, radio = self._schedule, self._radio
        span = round(max(_SEARCH_S * schedule.radio.sample_rate_hz, 1.2 * schedule.period_ticks))
        end = self._clock.own_ticks(schedule.ticks(ALICE, np.array([frame.sequence.stop])))[0]
        start = radio.now() - span
        while True:
            found = search_probes(radio.listen(np.array([start]), span)[0])
            found = found[found.sender == SENDERS.index(ALICE)]
            if len(found.window):
                wrap = 2**SEQUENCE_BITS
                sequence = frame.first + (found.sequence - frame.first + wrap // 2) % wrap - wrap // 2
                self._follow(schedule.ticks(ALICE, sequence), start + found.arrival, found)
                self.is_locked = True
                return True
            start = max(start + span - 2 * schedule.burst_ticks, radio.now() - span)
            if start + span > end:
                return False

    def _hear(
        self, frame: Frame, secret: Complexes | None, tamper: Tamper | None, is_deaf: np.ndarray | None
    ) -> Hearings:
        schedule, corrections, sequence = self._schedule, self._setup.corrections, np.array(frame.sequence)
        expected = np.stack([schedule.ticks(sender, sequence) for sender in self._senders])
        margin = _LIVE_MARGIN if self._radio.is_live else self._clock.margin(int(expected.max()))
        margin = min(margin, schedule.widest_margin)
        starts, order = self._clock.own_ticks(expected) - margin, np.argsort(expected, axis=None)
        captured = self._radio.listen(starts.ravel()[order], schedule.burst_ticks + 2 * margin)
        rows = np.argsort(order).reshape(expected.shape)

        hearings = {}
        for slot, sender in enumerate(self._senders):
            windows = captured[rows[slot]] if len(self._senders) > 1 else captured
            parts = windows.view(np.float32)
            peak = np.maximum(parts.max(axis=1), -parts.min(axis=1))
            windows = corrections.clean_samples(windows) if corrections else windows
            windows = tamper(sender, windows, margin + round(self.lateness)) if tamper else windows
            found = receive_probes(windows, schedule.has_symbols, schedule.guard.is_keyed)
            is_theirs = found.sender == SENDERS.index(sender)
            is_in_turn = is_theirs & (found.sequence == sequence[found.window] % 2**SEQUENCE_BITS)
            strays = found.window[is_theirs & ~is_in_turn]
            is_kept = is_in_turn if is_deaf is None else is_in_turn & ~is_deaf[found.window]
            found = found if is_kept.all() else found[is_kept]
            found = self._estimate(found, sender, frame, secret)
            hearings[sender] = Hearing(
                sender, frame.sequence, found, starts[slot], margin, windows, peak, strays
            )
            if len(found.window):
                self.offsets_subcarriers[sender] = float(np.median(found.offset_subcarriers))
                if slot == 0:
                    self._follow(expected[0, found.window], hearings[sender].arrivals, found)
        return hearings

    def _estimate(self, found: Reception, sender: str, frame: Frame, secret: Complexes | None) -> Reception:
        if self._setup.name in self._setup.eves:
            symbols = frame.symbols(sender)
            return overhear(found, None if symbols is None else symbols[found.window])
        return found if secret is None else unlock(found, secret[found.window])

    def _follow(self, ticks: Ints, arrivals: Floats, heard: Reception) -> None:
        if self._setup.name != ALICE:
            offsets_hz = heard.offset_subcarriers * self._schedule.radio.sample_rate_hz / FFT_SIZE
            self._clock.update(ticks, arrivals, offsets_hz / self._frequency_hz)
        else:  # a reply shows that Bob has found her clock
            self._clock.update(ticks, ticks.astype(float), np.zeros(len(ticks)))
            self.lateness = float(np.median(arrivals - ticks))
