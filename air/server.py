"""The air's process. It serves one frame at a time, on a virtual clock."""

import itertools
import time

from ..links import Link, Switchboard, ready
from ..radio import Exchange, air_link_name
from .world import Scene, Transmission, World

_MEMORY_S = 1.0
_CLOCK_ERROR = 60e-6


def serve_air(scene: Scene, switchboard: Switchboard) -> None:
    """Serve until the process is ended. A frame is heard once every sender has handed in its bursts."""
    world = World(scene)
    links: dict[str, Link[Exchange]] = {
        name: switchboard.bind(air_link_name(name), Exchange) for name in scene.placements
    }
    started = 0.0
    for frame in itertools.count():
        work: dict[str, Exchange] = {}
        transmissions: dict[str, Transmission] = {}
        while waiting := [name for name in scene.senders if name not in work]:
            arrived = ready([links[name] for name in waiting])
            name = next(name for name in waiting if links[name] in arrived)
            work[name] = links[name].receive()
            transmissions[name] = world.transmit(name, work[name])
        in_order = [transmissions[name] for name in scene.senders]
        times_s = work[scene.senders[0]].listen_ticks / scene.radio.sample_rate_hz
        started = started if frame else time.monotonic()
        if scene.air.paced:
            time.sleep(max(started + times_s[-1] - time.monotonic(), 0))
        for name, link in links.items():
            link.send(world.listen(name, work[name] if name in work else link.receive(), in_order))
        world.channel.forget_before(times_s[0] * (1 - _CLOCK_ERROR) - _MEMORY_S)
