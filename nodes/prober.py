"""A node's radio loop: send its bursts, find the others', and turn them into measurements."""

import pkgutil
import threading
from collections.abc import Callable

import numpy as np

from ..base import Complexes, Floats, InputError, Ints, power_to_db
from ..calibration import ClockTracker, phase_correction
from ..keys.messages import pack
from ..links import Link
from ..models import BUILT_IN_FEATURES, product_power, two_way_product
from ..radio import (
    FFT_SIZE,
    SUBCARRIERS,
    Exchange,
    Radio,
    Reception,
    make_bursts,
    random_symbols,
    receive_probes,
)
from ..radio.waveform import SEQUENCE_BITS
from .messages import Frame, Measured, Probed, Stop
from .schedule import Schedule
from .settings import ALICE, SENDERS, NodeSetup

Measurements = dict[str, Measured]
"""One frame, by the sender that was heard."""

_EVENLY_SPACED = SUBCARRIERS % 2 == 1


class Prober:
    def __init__(self, name: str, schedule: Schedule, radio: Radio) -> None:
        self._name, self._schedule, self._radio = name, schedule, radio
        self._senders = [sender for sender in SENDERS if sender != name]
        self._clock = ClockTracker(schedule.radio.sample_rate_hz)

    def probe(self, frame: Frame) -> Measurements:
        schedule, clock = self._schedule, self._clock
        sequence = np.arange(frame.first, frame.first + frame.count)
        symbols = {sender: random_symbols(seed, frame.count) for sender, seed in frame.symbol_seeds.items()}
        expected = np.concatenate([schedule.ticks(sender, sequence) for sender in self._senders])
        order = np.argsort(expected)
        margin = min(clock.margin(int(expected.max())), schedule.widest_margin)
        starts = clock.own_ticks(expected[order]) - margin
        if self._name in SENDERS:
            send_ticks = clock.own_ticks(schedule.ticks(self._name, sequence))
            bursts = make_bursts(SENDERS.index(self._name), sequence, symbols.get(self._name))
        else:
            send_ticks, bursts = sequence[:0], np.zeros((0, 0), np.complex64)
        windows = self._radio.exchange(
            Exchange(send_ticks, bursts, starts, schedule.burst_ticks + 2 * margin)
        )
        found = receive_probes(windows, schedule.has_symbols)

        slots, rows = np.divmod(order[found.window], frame.count)
        is_in_turn = found.sequence == sequence[rows] % 2**SEQUENCE_BITS
        measurements = {}
        for slot, sender in enumerate(self._senders):
            is_theirs = is_in_turn & (slots == slot) & (found.sender == SENDERS.index(sender))
            heard = found[is_theirs]
            if slot == 0:
                self._follow(expected[order][heard.window], starts[heard.window], heard)
            features = self._features(heard, sender, {s: x[rows[is_theirs]] for s, x in symbols.items()})
            columns = (features, heard.csi[:, _EVENLY_SPACED], heard.noise)
            features, csi, noise = (_spread(column, rows[is_theirs], frame.count) for column in columns)
            measurements[sender] = Measured(frame.first, features, csi, noise)
        return measurements

    def _follow(self, ticks: Ints, starts: Ints, heard: Reception) -> None:
        if self._name == ALICE:  # hers is the reference clock, and a reply shows that Bob has found it
            self._clock.update(ticks, ticks.astype(float), np.zeros(len(ticks)))
        else:
            radio = self._schedule.radio
            offsets = heard.offset_subcarriers * radio.sample_rate_hz / FFT_SIZE / radio.frequency_hz
            self._clock.update(ticks, starts + heard.arrival, offsets)

    def _features(self, heard: Reception, sender: str, symbols: dict[str, Complexes]) -> Floats:
        if symbols:
            own = symbols[SENDERS[1 - SENDERS.index(sender)]]
            product = two_way_product(own, heard.symbols, phase_correction(heard.csi))
            return product_power(product, own, symbols[sender])
        name = self._schedule.probing.feature
        features = np.asarray((BUILT_IN_FEATURES.get(name) or pkgutil.resolve_name(name))(heard))
        if (
            features.ndim != 2
            or len(features) != len(heard.csi)
            or not np.all(np.isfinite(features) & (features >= 0))
        ):
            raise InputError(
                f"the feature {name} must return powers of zero or more, shaped (probes, columns)"
            )
        return features.astype(np.float32)


def _spread(values: Floats | Complexes, rows: Ints, count: int) -> np.ndarray:
    spread = np.full((count, *values.shape[1:]), np.nan, values.dtype)
    spread[rows] = values
    return spread


def start_probing(
    setup: NodeSetup, open_radio: Callable[[], Radio], deliver: Callable[[Measurements | None], None]
) -> threading.Thread:
    """Follow the coordinator's frames in a thread. It delivers each frame's measurements, then None."""

    def loop() -> None:
        control: Link[Frame | Stop] = setup.switchboard.connect(f"{setup.name}.control", Frame | Stop)
        radio = open_radio()
        try:
            prober = Prober(setup.name, Schedule(setup.radio, setup.probing), radio)
            while isinstance(frame := control.receive(), Frame):
                measurements = prober.probe(frame)
                deliver(measurements)
                control.send(_report(frame, next(iter(measurements.values()))))
        finally:
            radio.close()
        deliver(None)
        control.close()

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread


def _report(frame: Frame, measured: Measured) -> Probed:
    snr_db = float(power_to_db(measured.snr)) if measured.is_heard.any() else None
    return Probed(frame.first + frame.count, pack(measured.is_heard), snr_db)
