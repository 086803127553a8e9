"""All that a node knows of the world. Only IQ samples cross this interface."""

from typing import Protocol

import msgspec
from pydantic import Field

from ..base import Complexes, Ints, Settings


class RadioSettings(Settings):
    frequency_hz: float = Field(2.4e9, ge=70e6, le=6e9)
    sample_rate_hz: float = Field(20e6, ge=0.5e6, le=61.44e6)


class Exchange(msgspec.Struct, frozen=True):
    """One frame's work for a radio. A tick is one sample of its own clock, counted from the run's start."""

    send_ticks: Ints
    """(bursts,), ascending."""
    bursts: Complexes
    """complex64 (bursts, samples), of about unit power."""
    listen_ticks: Ints
    """(windows,), ascending."""
    window_samples: int


class Radio(Protocol):
    def exchange(self, work: Exchange) -> Complexes:
        """Send the bursts and capture the windows: complex64 (windows, samples), with full scale at 1."""

    def close(self) -> None: ...
