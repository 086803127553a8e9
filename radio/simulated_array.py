"""An array whose antennas are a link to the process that simulates the road."""

import msgspec
import numpy as np

from ..base import Complexes, Ints
from ..links import Link, Switchboard
from .interface import Faults
from .simulated import air_link_name


class Illumination(msgspec.Struct, frozen=True):
    """One slot's work for the air. Each window holds the echoes of the burst with the same index."""

    weights: Complexes
    send_ticks: Ints
    bursts: Complexes
    listen_ticks: Ints
    window_samples: int


class SimulatedArray:
    """Its time passes only in `listen_all`, which also sends the latest bursts."""

    is_live = False

    def __init__(self, switchboard: Switchboard, node: str, antennas: int) -> None:
        self.identity, self.faults = f"simulated {antennas}-antenna radio", Faults()
        self._air: Link[Complexes] = switchboard.connect(air_link_name(node), np.ndarray)
        self._weights: Complexes = np.ones(1, np.complex64)
        self._now = 0

    def start(self) -> None:
        pass

    def now(self) -> int:
        return self._now

    def steer(self, weights: Complexes) -> None:
        self._weights = weights

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        self._queued = self._weights, ticks, bursts

    def listen_all(self, ticks: Ints, samples: int) -> Complexes:
        self._air.send(Illumination(*self._queued, ticks, samples))
        self._now = int(ticks[-1]) + samples
        return self._air.receive()

    def close(self) -> None:
        self._air.close()
