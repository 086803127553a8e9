"""All that a node knows of the world. Only IQ samples cross this interface."""

from dataclasses import astuple, dataclass
from typing import Protocol

from pydantic import Field

from ..base import Complexes, Ints, Settings


class RadioSettings(Settings):
    """What all radios of a testbed share."""

    frequency_hz: float = Field(2.4e9, ge=70e6, le=6e9)
    sample_rate_hz: float = Field(20e6, ge=0.5e6, le=61.44e6)


@dataclass
class Faults:
    """What has gone wrong, and been recovered from, since the radio was opened. Faults add."""

    overflows: int = 0
    underflows: int = 0
    late_bursts: int = 0
    stale_buffers: int = 0
    realignments: int = 0
    """Times that an untimed radio found its transmit stream had slipped against its receive stream."""

    def __add__(self, other: "Faults") -> "Faults":
        return Faults(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Transceiver(Protocol):
    """A tick is one sample of the radio's own clock. Ticks in a call ascend, and so do the calls."""

    identity: str
    """The model and serial number."""
    is_live: bool
    """It runs on the wall clock: send well ahead, and expect tick 0 to differ between radios."""
    faults: Faults

    def start(self) -> None:
        """Make tick 0 a moment from now."""

    def now(self) -> int:
        """The tick after the latest sample that has come in."""

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        """Queue complex64 (bursts, samples) of about unit power. A burst that is too late is dropped."""

    def close(self) -> None:
        """Switch the transmitter off, and let the device go."""


class Radio(Transceiver, Protocol):
    """One antenna, for both directions."""

    def listen(self, ticks: Ints, samples: int) -> Complexes:
        """Wait for these windows: complex64 (windows, samples), full scale at 1, zeros if lost."""

    def tune(self, frequency_hz: float) -> None: ...


class ArrayRadio(Transceiver, Protocol):
    """A radar's: its antennas share one oscillator, and listen while it transmits."""

    def steer(self, weights: Complexes) -> None:
        """Feed the transmitting antennas with these weights, of unit norm, from the next `send` on."""

    def listen_all(self, ticks: Ints, samples: int) -> Complexes:
        """Wait for these windows: complex64 (windows, antennas, samples), as `Radio.listen` gives them."""
