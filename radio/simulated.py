"""A radio whose antenna is a link to the process that simulates the air."""

import numpy as np

from ..base import Complexes, Ints
from ..links import Link, Switchboard
from .interface import Exchange

FULL_SCALE_COUNTS = 2**15


def air_link_name(node: str) -> str:
    return f"{node}.air"


class SimulatedRadio:
    def __init__(self, switchboard: Switchboard, node: str) -> None:
        self._air: Link[Ints] = switchboard.connect(air_link_name(node), np.ndarray)

    def exchange(self, work: Exchange) -> Complexes:
        self._air.send(work)
        return from_counts(self._air.receive())

    def close(self) -> None:
        self._air.close()


def from_counts(counts: Ints) -> Complexes:
    """A converter's int16 (windows, 2 * samples), I and Q interleaved, as complex64 (windows, samples)."""
    return np.multiply(counts, 1 / FULL_SCALE_COUNTS, dtype=np.float32).view(np.complex64)
