"""Carrying a session's links through a tunnel, so that a node cannot tell a remote peer from a local one."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import zmq

from ..base import RunError
from .link import Incoming, Link, Switchboard
from .tunnel import Parcel, Tunnel

_POLL_S = 0.05
_CHECK_S = 1.0


@dataclass
class _Lane:
    """The links of one peer."""

    links: dict[str, Link[Any]]
    sent: int = 0
    received: int = 0
    waiting: deque[Parcel] = field(default_factory=deque)


class Bridge:
    """`routes` gives, for each peer, the links that it may use and what it may say on each.

    The hub's processes bind their links, so there the bridge connects; elsewhere it binds.
    """

    def __init__(
        self,
        tunnel: Tunnel,
        session: str,
        routes: Mapping[str, Mapping[str, Any]],
        switchboard: Switchboard,
        *,
        is_hub: bool,
    ) -> None:
        self._tunnel, self._session, self._checked_at = tunnel, session, time.monotonic()
        attach = switchboard.connect if is_hub else switchboard.bind
        self._lanes = {
            peer: _Lane({name: attach(name, kind) for name, kind in kinds.items()})
            for peer, kinds in routes.items()
        }

    def ready(self, watched: Sequence[Link[Incoming]], timeout_s: float) -> list[Link[Incoming]]:
        """Like `links.ready`, and meanwhile it carries messages. It raises if a peer falls silent."""
        deadline = time.monotonic() + timeout_s
        carried = [link.socket for lane in self._lanes.values() for link in lane.links.values()]
        while True:
            is_busy = any(lane.waiting for lane in self._lanes.values())
            wait_s = min(max(deadline - time.monotonic(), 0), _POLL_S / 10 if is_busy else _POLL_S)
            readable, _, _ = zmq.select(
                [*carried, *self._tunnel.sockets, *(w.socket for w in watched)], [], [], wait_s
            )
            self._carry(readable)
            arrived = [link for link in watched if link.socket in readable]
            if arrived or time.monotonic() >= deadline:
                return arrived

    def close(self) -> None:
        for lane in self._lanes.values():
            for link in lane.links.values():
                link.close(flush=False)

    def _carry(self, readable: list[Any]) -> None:
        for peer, parcel in self._tunnel.service():
            if parcel.session == self._session:
                self._accept(peer, parcel)
        is_check_due = time.monotonic() - self._checked_at > _CHECK_S
        for peer, lane in self._lanes.items():
            if not self._tunnel.peers[peer].is_alive:
                raise RunError(f"the link to {peer}'s host is down; check that host and the network")
            for name, link in lane.links.items():
                if link.socket in readable:
                    self._send(peer, name, link.socket.recv())
            if is_check_due and lane.sent:  # an empty parcel shows up the loss of the last one
                self._send(peer, "", b"")
                self._checked_at = time.monotonic()
            while lane.waiting and lane.links[lane.waiting[0].link].can_send:
                parcel = lane.waiting.popleft()
                lane.links[parcel.link].socket.send(parcel.content)

    def _send(self, peer: str, link: str, content: bytes) -> None:
        lane = self._lanes[peer]
        self._tunnel.send(peer, Parcel(self._session, lane.sent, link, content))
        lane.sent += 1

    def _accept(self, peer: str, parcel: Parcel) -> None:
        lane = self._lanes[peer]
        if parcel.link and not (
            parcel.link in lane.links and lane.links[parcel.link].understands(parcel.content)
        ):
            self._tunnel.dropped["malformed"] += 1
        elif parcel.number < lane.received:
            self._tunnel.dropped["replayed"] += 1
        elif parcel.number > lane.received:
            raise RunError(f"messages from {peer}'s host were lost; check the network")
        else:
            lane.received += 1
            if parcel.link:
                lane.waiting.append(parcel)
