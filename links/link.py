"""A two-way link that carries msgspec structs, with numpy arrays inside them. Nothing is ever unpickled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import zmq

from ..base import RunError

Incoming = TypeVar("Incoming")

_LARGEST_MESSAGE_BYTES = 2**28
_LINGER_MS = 5000
_NUMBERS = re.compile(r"[<>|][biufc]\d{1,2}")


def _encode_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(f"a link cannot carry {type(array).__name__}")
    return array.dtype.str, array.shape, np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _decode_array(_: type, parts: Any) -> Any:
    dtype, shape, data = parts
    if not _NUMBERS.fullmatch(dtype):
        raise ValueError("an array must hold plain numbers")
    return np.frombuffer(data, dtype).reshape(shape).copy()


class Link(Generic[Incoming]):
    """One end. It belongs to one thread at a time."""

    def __init__(self, address: str, incoming: Any, *, binds: bool) -> None:
        self.socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.set(zmq.MAXMSGSIZE, _LARGEST_MESSAGE_BYTES)
        self.socket.set(zmq.LINGER, _LINGER_MS)
        (self.socket.bind if binds else self.socket.connect)(address)
        self._encoder = msgspec.msgpack.Encoder(enc_hook=_encode_array)
        self._decoder: msgspec.msgpack.Decoder[Incoming] = msgspec.msgpack.Decoder(
            incoming, dec_hook=_decode_array
        )

    @property
    def can_send(self) -> bool:
        """Whether `send` would return at once. At the end that binds, that needs a peer."""
        return bool(self.socket.poll(0, zmq.POLLOUT))

    def send(self, message: object) -> None:
        self.socket.send(self._encoder.encode(message), copy=False)

    def receive(self) -> Incoming:
        """Wait for the next message."""
        try:
            return self._decoder.decode(self.socket.recv(copy=False).buffer)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise RunError(f"a malformed message arrived: {error}") from error

    def understands(self, wire: bytes) -> bool:
        """Whether `receive` would accept this message."""
        try:
            self._decoder.decode(wire)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return False
        return True

    def close(self, *, flush: bool = True) -> None:
        self.socket.close(None if flush else 0)


def ready(links: Sequence[Link[Incoming]], timeout_s: float | None = None) -> list[Link[Incoming]]:
    """The links that have a message waiting, as soon as there is one or the time is up."""
    readable, _, _ = zmq.select([link.socket for link in links], [], [], timeout_s)
    return [link for link in links if link.socket in readable]


@dataclass(frozen=True)
class Switchboard:
    """Links on one host: Unix sockets in a folder that only the run's owner can enter."""

    folder: Path

    def bind(self, name: str, incoming: Any) -> Link[Any]:
        return Link(f"ipc://{self.folder / name}", incoming, binds=True)

    def connect(self, name: str, incoming: Any) -> Link[Any]:
        return Link(f"ipc://{self.folder / name}", incoming, binds=False)
