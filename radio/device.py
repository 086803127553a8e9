"""What a driver must offer for `StreamingRadio` to make a `Radio` of it."""

from typing import Protocol

from ..base import Complexes, InputError
from .interface import Faults

BUFFER_S = 0.02
"""How much of a stream moves in one transfer."""


class Device(Protocol):
    """One thread reads and another writes. A device that stops answering raises RunError."""

    identity: str
    is_timed: bool
    """It stamps samples with ticks, and sends bursts at ticks."""
    has_pps: bool
    """Its ticks count from an edge of a pulse that all radios share."""
    antennas: int
    """How many it receives on."""
    faults: Faults

    def read(self) -> tuple[int | None, Complexes]:
        """Wait for the next (antennas, samples), and give the tick of the first if the device is timed."""

    def write(self, samples: Complexes, tick: int | None) -> None:
        """Send complex64 within full scale: a burst at a tick, or else the stream's next buffer."""

    def poll_transmitter(self) -> None:
        """Count what the transmitter has reported since the last time."""

    def tune(self, frequency_hz: float) -> None: ...

    def silence(self) -> None:
        """Stop radiating at once. It may be called while the other threads are at work."""

    def close(self) -> None: ...


def check_read_back(identity: str, setting: str, wanted: float, got: float, tolerance: float) -> None:
    """Drivers clamp and round in silence."""
    if abs(got - wanted) > tolerance:
        raise InputError(
            f"{identity} was asked for {setting} = {wanted:g} but gives {got:g}; set a value that it supports"
        )
