"""One encrypted, authenticated connection between the hub (Alice's host) and each other host.

Every message carries its sender's epoch, which is fresh for each process, and a counter. What is malformed,
too large or seen before is dropped and counted. Each side repeats its state in a heartbeat, so a lost or
late message about the run's state does no harm, and hosts can start in any order.
"""

import contextlib
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
import zmq
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from ..base import InputError
from .keyring import Keyring

LARGEST_MESSAGE_BYTES = 2**25
SILENCE_S = 6.0
_BEAT_S = 0.25


class Beat(msgspec.Struct, frozen=True, tag=True, array_like=True):
    state: bytes


class Parcel(msgspec.Struct, frozen=True, tag=True, array_like=True):
    """A message of one of the run's links. `number` counts the session's parcels, so that a loss shows."""

    session: str
    number: int
    link: str
    content: bytes


class Envelope(msgspec.Struct, frozen=True, array_like=True):
    epoch: bytes
    counter: int
    body: Beat | Parcel


@dataclass
class Peer:
    state: bytes = b""
    heard_at: float = float("-inf")
    route: list[bytes] = field(default_factory=list)
    epoch: bytes = b""
    counter: int = -1
    past_epochs: set[bytes] = field(default_factory=set)

    @property
    def is_alive(self) -> bool:
        return time.monotonic() - self.heard_at < SILENCE_S


class Tunnel:
    """`name` is this host's node. The hub listens at `address`, as HOST:PORT, and the others dial it."""

    def __init__(self, address: str, keyring: Keyring, name: str, peers: list[str], *, is_hub: bool) -> None:
        self.peers = {peer: Peer() for peer in peers}
        self.dropped: Counter[str] = Counter()
        self._allowed = {keyring.public(peer): peer for peer in peers}
        keys, self._address, self._is_hub = keyring.pair(name), address, is_hub
        self._epoch, self._counter, self._beaten_at, self._state = secrets.token_bytes(16), 0, 0.0, b""
        self._dialled_at = time.monotonic()
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._socket = socket = self._context.socket(zmq.ROUTER if is_hub else zmq.DEALER)
        # Past twice the limit, ZeroMQ itself drops the connection rather than take the message in.
        options = {
            zmq.MAXMSGSIZE: 2 * LARGEST_MESSAGE_BYTES,
            zmq.LINGER: 500,
            zmq.HEARTBEAT_IVL: 1000,
            zmq.HEARTBEAT_TIMEOUT: int(1000 * SILENCE_S),
        }
        for option, value in options.items():
            socket.set(option, value)
        socket.set(zmq.CURVE_PUBLICKEY, keys[0])
        socket.set(zmq.CURVE_SECRETKEY, keys[1])
        try:
            if is_hub:
                self._gate = self._context.socket(zmq.REP)
                self._gate.bind("inproc://zeromq.zap.01")
                socket.set(zmq.CURVE_SERVER, 1)
                socket.bind(f"tcp://{address}")
            else:
                self._gate = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH)
                socket.set(zmq.CURVE_SERVERKEY, next(iter(self._allowed)))
                socket.set(zmq.IMMEDIATE, 1)
                socket.connect(f"tcp://{address}")
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"cannot use network.address = {address} ({error.strerror}); it must be an IP address of "
                "Alice's host, with a port that no other run has"
            ) from error

    @property
    def sockets(self) -> list[zmq.Socket[bytes]]:
        """Call `service` when one of these is readable, and at least a few times a second."""
        return [self._socket, self._gate]

    def publish(self, state: bytes) -> None:
        self._state = state
        self._beat()

    def send(self, peer: str, body: Beat | Parcel) -> None:
        """It never blocks. What cannot go is lost, and the receiver notices a lost parcel by its number."""
        self._counter += 1
        wire = msgspec.msgpack.encode(Envelope(self._epoch, self._counter, body))
        if self.peers[peer].route or not self._is_hub:
            with contextlib.suppress(zmq.Again):
                self._socket.send_multipart([*self.peers[peer].route, wire], zmq.NOBLOCK)

    def service(self) -> Iterator[tuple[str, Parcel]]:
        while self._gate.poll(0):
            self._admit() if self._is_hub else self._note_refusal()
        while self._socket.poll(0):
            frames = self._socket.recv_multipart(copy=False)
            name = str(frames[-1].get("User-Id")) if self._is_hub else next(iter(self.peers))
            if isinstance(body := self._open(self.peers[name], frames), Parcel):
                yield name, body
        if time.monotonic() - self._beaten_at > _BEAT_S:
            self._beat()
        if not self._is_hub:
            self._redial_if_silent()

    def idle(self) -> None:
        """Keep the connection up for a moment, between sessions. Parcels that still arrive are let go."""
        zmq.select(self.sockets, [], [], _BEAT_S / 5)
        for _ in self.service():
            pass

    def close(self) -> None:
        self._context.destroy()

    def _redial_if_silent(self) -> None:
        """ZeroMQ reconnects by itself, except after bytes that it could not decrypt."""
        (hub,) = self.peers.values()
        if not hub.is_alive and time.monotonic() - self._dialled_at > SILENCE_S:
            self._dialled_at = time.monotonic()
            with contextlib.suppress(zmq.ZMQError):
                self._socket.disconnect(f"tcp://{self._address}")
            self._socket.connect(f"tcp://{self._address}")

    def _beat(self) -> None:
        self._beaten_at = time.monotonic()
        for peer in self.peers:
            self.send(peer, Beat(self._state))

    def _open(self, peer: Peer, frames: list[zmq.Frame]) -> Beat | Parcel | None:
        if len(frames[-1]) > LARGEST_MESSAGE_BYTES:
            self.dropped["oversized"] += 1
            return None
        try:
            envelope = msgspec.msgpack.decode(frames[-1].buffer, type=Envelope)
        except (msgspec.DecodeError, UnicodeDecodeError):
            self.dropped["malformed"] += 1
            return None
        if envelope.epoch in peer.past_epochs or (
            envelope.epoch == peer.epoch and envelope.counter <= peer.counter
        ):
            self.dropped["replayed"] += 1
            return None
        if envelope.epoch != peer.epoch:
            peer.past_epochs.add(peer.epoch)
        peer.epoch, peer.counter, peer.heard_at = envelope.epoch, envelope.counter, time.monotonic()
        peer.route = [frames[0].bytes] if self._is_hub else []
        if isinstance(envelope.body, Beat):
            peer.state = envelope.body.state
        return envelope.body

    def _admit(self) -> None:
        """Answer ZeroMQ's question of whether a key may connect (ZAP, RFC 27)."""
        version, request, _, _, _, mechanism, *credentials = self._gate.recv_multipart()
        name = self._allowed.get(z85.encode(credentials[0])) if mechanism == b"CURVE" else None
        self.dropped["refused"] += name is None
        self._gate.send_multipart(
            [version, request, b"200" if name else b"400", b"", (name or "").encode(), b""]
        )

    def _note_refusal(self) -> None:
        recv_monitor_message(self._gate)
        raise InputError(
            f"Alice's host at {self._address} refused this node's key; copy the keys from one plsbench init"
        )
