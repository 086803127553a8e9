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
    """Bursts to send, or windows to capture, which the air answers."""

    send_ticks: Ints
    bursts: Complexes
    listen_ticks: Ints
    window_samples: int
    frequency_hz: float
    rx_gain_db: float = NOMINAL_GAIN_DB
    turn: int = 0
    """A radio sends, then listens, and that is a turn. It hears what the others sent in the same turn."""


def air_link_name(node: str) -> str:
    return f"{node}.air"


class SimulatedRadio:
    """Its time passes only in `listen`. All take turns together, so an idle one sends an empty batch."""

    is_live = False

    def __init__(
        self, switchboard: Switchboard, node: str, settings: DeviceSettings, radio: RadioSettings, seed: int
    ) -> None:
        self.identity, self.faults = f"simulated radio of seed {seed}", Faults()
        self._air: Link[Ints] = switchboard.connect(air_link_name(node), np.ndarray)
        self._frequency_hz, self._gain_db, self._now = radio.frequency_hz, settings.rx_gain_db, 0
        self._turn, self._has_listened = 0, False

    def start(self) -> None:
        pass

    def now(self) -> int:
        return self._now

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        self._turn, self._has_listened = self._turn + self._has_listened, False
        if len(ticks):
            self._air.send(Exchange(ticks, bursts, ticks[:0], 0, self._frequency_hz, turn=self._turn))

    def listen(self, ticks: Ints, samples: int) -> Complexes:
        nothing = np.zeros((0, 0), np.complex64)
        self._air.send(
            Exchange(ticks[:0], nothing, ticks, samples, self._frequency_hz, self._gain_db, self._turn)
        )
        self._now, self._has_listened = max(self._now, int(ticks[-1]) + samples), True
        return from_counts(self._air.receive())

    def tune(self, frequency_hz: float) -> None:
        self._frequency_hz = frequency_hz

    def close(self) -> None:
        self._air.close()


def from_counts(counts: Ints) -> Complexes:
    """A converter's int16 (windows, 2 * samples), I and Q interleaved, as complex64 (windows, samples)."""
    return np.multiply(counts, 1 / FULL_SCALE_COUNTS, dtype=np.float32).view(np.complex64)
