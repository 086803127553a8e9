"""The air's process. It serves the radios turn by turn, on a virtual clock."""

import heapq
import math
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from ..base import Ints
from ..links import Link, Switchboard, ready
from ..radio import Exchange, air_link_name
from ..radio.surface import SURFACE_LINK, Snapshots, Steering
from .ris.channel import RisChannel
from .settings import Position
from .world import Scene, Transmission, World

MOVES = "air.moves"
"""The link that takes a `Move`."""

_MEMORY_S = 1.0
_CLOCK_ERROR = 60e-6


class Move(msgspec.Struct, frozen=True):
    node: str
    position_m: Position


def serve_air(scene: Scene, switchboard: Switchboard) -> None:
    """Serve until the process is ended."""
    links: dict[Link[Any], str] = {switchboard.bind(air_link_name(n), Exchange): n for n in scene.placements}
    moves = switchboard.bind(MOVES, Move)
    surface = switchboard.bind(SURFACE_LINK, Steering)
    air, pace = _Air(scene), Pace(is_on=scene.air.paced)
    replies = {name: link for link, name in links.items()}
    while True:
        for link in ready([*links, moves, surface], pace.wait_s()):
            message = link.receive()
            if link is moves:
                air.world.move(message.node, message.position_m)
            elif link is surface:
                air.steerings.append(message)
            else:
                air.take(links[link], message)
        for snapshots in air.reflect():
            surface.send(snapshots)
        for name, work in air.complete():
            end_s = (work.listen_ticks[-1] + work.window_samples) / scene.radio.sample_rate_hz
            pace.hold(end_s, name, air.hear(name, work))
            pace.release(replies)  # so that one node works while the next is served
        pace.release(replies)


class Pace:
    """It holds samples back until the wall clock reaches the last of them."""

    def __init__(self, *, is_on: bool) -> None:
        self._is_on, self._started_s = is_on, 0.0
        self._held: list[tuple[float, str, Ints]] = []

    def start(self) -> float:
        """When the air's time is 0, on the monotonic clock."""
        return time.monotonic()

    def hold(self, air_s: float, name: str, counts: Ints) -> None:
        self._started_s = self._started_s or self.start()
        heapq.heappush(self._held, (self._started_s + air_s * self._is_on, name, counts))

    def wait_s(self) -> float | None:
        return max(self._held[0][0] - time.monotonic(), 0) if self._held else None

    def release(self, links: dict[str, Link[Any]]) -> None:
        while self._held and self._held[0][0] <= time.monotonic():
            _, name, counts = heapq.heappop(self._held)
            links[name].send(counts)


class _Air:
    def __init__(self, scene: Scene) -> None:
        self.world, self._scene = World(scene), scene
        self._sent: defaultdict[int, list[Transmission]] = defaultdict(list)
        self._waiting: dict[str, Exchange] = {}
        # A radio that listens in a turn has sent all that it will in that turn.
        radios = scene.senders if scene.air.ris else scene.placements
        self._turns, self._times_s = dict.fromkeys(radios, -1), dict.fromkeys(radios, 0.0)
        self.steerings: deque[Steering] = deque()
        self._reflected_turn = -1 if scene.air.ris else math.inf

    def take(self, name: str, work: Exchange) -> None:
        if len(work.send_ticks):
            self._sent[work.turn].append(self.world.transmit(name, work))
        if len(work.listen_ticks):
            self._waiting[name], self._turns[name] = work, work.turn
            self._times_s[name] = work.listen_ticks[0] / self._scene.radio.sample_rate_hz
            for turn in [turn for turn in self._sent if turn < min(self._turns.values())]:
                del self._sent[turn]
            self.world.channel.forget_before(min(self._times_s.values()) * (1 - _CLOCK_ERROR) - _MEMORY_S)

    def reflect(self) -> Iterator[Snapshots]:
        """What the surface hears in each turn for which its phases and every sender's bursts are in."""
        while self.steerings and self.steerings[0].turn <= min(self._turns.values()):
            steering, channel = self.steerings.popleft(), self.world.channel
            assert isinstance(channel, RisChannel)
            probes = next(sent for sent in self._sent[steering.turn] if sent.sender == self._scene.senders[0])
            self._reflected_turn = steering.turn
            yield channel.reflect(
                steering, probes.times_s, np.vdot(probes.spectra, probes.spectra).real / probes.spectra.size
            )

    def complete(self) -> list[tuple[str, Exchange]]:
        """The waiting captures for which every sender's bursts are in."""
        turn = min(self._reflected_turn, *(self._turns[name] for name in self._scene.senders))
        names = [n for n in self._scene.placements if n in self._waiting and self._waiting[n].turn <= turn]
        return [(name, self._waiting.pop(name)) for name in names]

    def hear(self, name: str, work: Exchange) -> Ints:
        # In a fixed order, so that it does not matter which radio was quicker.
        in_order = sorted(self._sent[work.turn], key=lambda sent: self._scene.senders.index(sent.sender))
        return self.world.listen(name, work, in_order)
