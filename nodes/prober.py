"""A node's part in a frame: send its bursts, find the others', and turn them into measurements."""

import pkgutil

import numpy as np

from ..base import Complexes, Floats, InputError, Ints
from ..calibration import ClockTracker, Corrections, Glimpse, phase_correction
from ..models import BUILT_IN_FEATURES, product_power, two_way_product
from ..radio import (
    FFT_SIZE,
    SUBCARRIERS,
    Radio,
    Reception,
    make_bursts,
    random_symbols,
    receive_probes,
    search_probes,
)
from ..radio.waveform import SEQUENCE_BITS
from .messages import Frame, Measured
from .schedule import Schedule
from .settings import ALICE, BOB, SENDERS

Measurements = dict[str, Measured]
"""One frame, by the sender that was heard."""

_EVENLY_SPACED = SUBCARRIERS % 2 == 1
_LIVE_MARGIN = 384  # room for the delay in both radios' filters
_SEARCH_S = 0.03
_LOST_SHARE = 0.2  # hearing fewer of Alice's probes than this starts a search


class Prober:
    def __init__(
        self, name: str, schedule: Schedule, radio: Radio, corrections: Corrections | None, *, surveys: bool
    ) -> None:
        self._name, self._schedule, self._radio = name, schedule, radio
        self._corrections, self._surveys = corrections, surveys
        self._senders = [sender for sender in SENDERS if sender != name]
        self._clock = ClockTracker(schedule.radio.sample_rate_hz)
        self._frequency_hz = schedule.radio.frequency_hz
        # Alice's is the reference clock. On live radios the others must first find it on the air.
        self._is_locked = name == ALICE or not radio.is_live
        self.glimpse: Glimpse | None = None
        """Of the latest frame, in a survey."""
        self.turnaround_s: float | None = None
        """As Alice measured it in the latest frame."""

    def send(self, frame: Frame) -> None:
        if self._name in SENDERS and self._is_locked:
            sequence = np.arange(frame.first, frame.first + frame.count)
            bursts = make_bursts(SENDERS.index(self._name), sequence, _symbols(frame).get(self._name))
            self._radio.send(self._clock.own_ticks(self._schedule.ticks(self._name, sequence)), bursts)

    def listen(self, frame: Frame) -> Measurements:
        is_hop = frame.frequency_hz != self._frequency_hz
        if is_hop:
            self._radio.tune(frame.frequency_hz)
            self._frequency_hz = frame.frequency_hz
        if not self._is_locked:
            self._search(frame)
        measurements = self._measure(frame)
        if is_hop and self._radio.is_live:  # the radios changed frequency at different moments within it
            return {sender: measured.as_lost() for sender, measured in measurements.items()}
        is_lost = self._name != ALICE and measurements[ALICE].is_heard.mean() < _LOST_SHARE
        if is_lost and self._radio.is_live and self._search(frame):
            return self._measure(frame)
        return measurements

    def _search(self, frame: Frame) -> bool:
        """Look through the newest samples for any probe of Alice's, until the frame is over."""
        schedule, radio = self._schedule, self._radio
        span = round(max(_SEARCH_S * schedule.radio.sample_rate_hz, 1.2 * schedule.period_ticks))
        end = self._clock.own_ticks(schedule.ticks(ALICE, np.array([frame.first + frame.count])))[0]
        start = radio.now() - span
        while True:
            found = search_probes(radio.listen(np.array([start]), span)[0])
            found = found[found.sender == SENDERS.index(ALICE)]
            if len(found.window):
                wrap = 2**SEQUENCE_BITS
                sequence = frame.first + (found.sequence - frame.first + wrap // 2) % wrap - wrap // 2
                self._follow(schedule.ticks(ALICE, sequence), start + found.arrival, found)
                self._is_locked = True
                return True
            start = max(start + span - 2 * schedule.burst_ticks, radio.now() - span)
            if start + span > end:
                return False

    def _measure(self, frame: Frame) -> Measurements:
        schedule = self._schedule
        sequence = np.arange(frame.first, frame.first + frame.count)
        expected = np.concatenate([schedule.ticks(sender, sequence) for sender in self._senders])
        margin = _LIVE_MARGIN if self._radio.is_live else self._clock.margin(int(expected.max()))
        margin = min(margin, schedule.widest_margin)
        starts, order = self._clock.own_ticks(expected) - margin, np.argsort(expected)
        windows = self._radio.listen(starts[order], schedule.burst_ticks + 2 * margin)[np.argsort(order)]
        if self._corrections:
            windows = self._corrections.clean_samples(windows)

        measurements, symbols = {}, _symbols(frame)
        for slot, sender in enumerate(self._senders):
            theirs = slice(slot * frame.count, (slot + 1) * frame.count)
            heard = receive_probes(windows[theirs], schedule.has_symbols)
            is_in_turn = heard.sequence == sequence[heard.window] % 2**SEQUENCE_BITS
            heard = heard[is_in_turn & (heard.sender == SENDERS.index(sender))]
            heard, rows = self._corrections.flatten(heard) if self._corrections else heard, heard.window
            if slot == 0:
                arrivals = starts[rows] + heard.arrival
                self._follow(expected[rows], arrivals, heard)
                if self._surveys:
                    self.glimpse = Glimpse.of(windows[theirs], heard, sequence[rows], arrivals, frame.count)
            features = self._features(heard, sender, {name: sent[rows] for name, sent in symbols.items()})
            columns = (features, heard.csi[:, _EVENLY_SPACED], heard.noise)
            features, csi, noise = (_spread(column, rows, frame.count) for column in columns)
            measurements[sender] = Measured(frame.first, frame.frequency_hz, features, csi, noise)
        return measurements

    def _follow(self, ticks: Ints, arrivals: Floats, heard: Reception) -> None:
        rate_hz = self._schedule.radio.sample_rate_hz
        if self._name != ALICE:
            self._clock.update(
                ticks, arrivals, heard.offset_subcarriers * rate_hz / FFT_SIZE / self._frequency_hz
            )
        elif len(ticks):  # a reply shows that Bob has found her clock
            self._clock.update(ticks, ticks.astype(float), np.zeros(len(ticks)))
            self.turnaround_s = float(np.median(arrivals - ticks) + self._schedule.reply_ticks) / rate_hz

    def _features(self, heard: Reception, sender: str, symbols: dict[str, Complexes]) -> Floats:
        if symbols:
            own = symbols[BOB if sender == ALICE else ALICE]
            product = two_way_product(own, heard.symbols, phase_correction(heard.csi))
            return product_power(product, own, symbols[sender])
        name = self._schedule.probing.feature
        features = np.asarray((BUILT_IN_FEATURES.get(name) or pkgutil.resolve_name(name))(heard))
        is_power = np.all(np.isfinite(features) & (features >= 0))
        if features.ndim != 2 or len(features) != len(heard.csi) or not is_power:
            raise InputError(
                f"the feature {name} must return powers of zero or more, shaped (probes, columns)"
            )
        return features.astype(np.float32)


def _symbols(frame: Frame) -> dict[str, Complexes]:
    return {sender: random_symbols(seed, frame.count) for sender, seed in frame.symbol_seeds.items()}


def _spread(values: Floats | Complexes, rows: Ints, count: int) -> np.ndarray:
    spread = np.full((count, *values.shape[1:]), np.nan, values.dtype)
    spread[rows] = values
    return spread
