"""A radio whose antenna is a link to the process that simulates the air."""

import msgspec
import numpy as np

from ..base import Complexes, Ints
from ..links import Link, Switchboard
from .address import DeviceSettings
from .interface import Faults, RadioSettings

FULL_SCALE_COUNTS = 2**15
NOMINAL_GAIN_DB = 40.0
"""The receive gain at which a simulated radio has its usual headroom."""


class Exchange(msgspec.Struct, frozen=True):
    """One frame's work for the air."""

    send_ticks: Ints
    bursts: Complexes
    listen_ticks: Ints
    window_samples: int
    frequency_hz: float
    rx_gain_db: float = NOMINAL_GAIN_DB


def air_link_name(node: str) -> str:
    return f"{node}.air"


class SimulatedRadio:
    """Its time passes only in `listen`, which also sends what was queued."""

    is_live = False

    def __init__(
        self, switchboard: Switchboard, node: str, settings: DeviceSettings, radio: RadioSettings, seed: int
    ) -> None:
        self.identity, self.faults = f"simulated radio of seed {seed}", Faults()
        self._air: Link[Ints] = switchboard.connect(air_link_name(node), np.ndarray)
        self._frequency_hz, self._gain_db, self._now = radio.frequency_hz, settings.rx_gain_db, 0
        self._queued: tuple[Ints, Complexes] | None = None

    def start(self) -> None:
        pass

    def now(self) -> int:
        return self._now

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        if self._queued:
            ticks, bursts = (
                np.concatenate([self._queued[0], ticks]),
                np.concatenate([self._queued[1], bursts]),
            )
        self._queued = ticks, bursts

    def listen(self, ticks: Ints, samples: int) -> Complexes:
        send_ticks, bursts = self._queued or (ticks[:0], np.zeros((0, 0), np.complex64))
        self._queued = None
        self._air.send(Exchange(send_ticks, bursts, ticks, samples, self._frequency_hz, self._gain_db))
        self._now = int(ticks[-1]) + samples
        return from_counts(self._air.receive())

    def tune(self, frequency_hz: float) -> None:
        self._frequency_hz = frequency_hz

    def close(self) -> None:
        self._air.close()


def from_counts(counts: Ints) -> Complexes:
    """A converter's int16 (windows, 2 * samples), I and Q interleaved, as complex64 (windows, samples)."""
    return np.multiply(counts, 1 / FULL_SCALE_COUNTS, dtype=np.float32).view(np.complex64)
