"""A simulated reflecting surface, as its owner knows it: phases go out, and its elements' samples come in."""

import msgspec

from ..base import Complexes, Floats, Ints
from ..links import Link, Switchboard
from .interface import Faults

SURFACE_LINK = "air.surface"
PHASE_LEVELS = 256


class Steering(msgspec.Struct, frozen=True):
    turn: int
    phases: Ints
    """uint8 (probes, elements), in 256ths of a cycle. Each row holds for a probe and its reply."""


class Snapshots(msgspec.Struct, frozen=True):
    """An axis of two is Alice, then Bob.

    The owner is granted what she could learn in time: the angles, the powers, and both senders' carriers.
    """

    samples: Complexes
    """(2, probes, elements): each element's receiver, matched to the whole burst."""
    waves: Complexes
    """(2, paths, elements)."""
    path_powers: Floats
    """(2,)."""
    noise_power: float


class SimulatedSurface:
    is_live = False

    def __init__(self, switchboard: Switchboard, seed: int) -> None:
        self.identity, self.faults = f"simulated surface of seed {seed}", Faults()
        self._air: Link[Snapshots] = switchboard.connect(SURFACE_LINK, Snapshots)
        self._turn = 0

    def start(self) -> None:
        pass

    def steer(self, phases: Ints) -> None:
        self._air.send(Steering(self._turn, phases))
        self._turn += 1

    def listen(self) -> Snapshots:
        return self._air.receive()

    def close(self) -> None:
        self._air.close()
