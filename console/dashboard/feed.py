"""The run's end of the dashboard. It starts no thread, so the run may fork, and it never waits."""

import contextlib
import os
import secrets
import socket
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec

from ...base import InputError, Settings
from ...experiments.processes import Processes
from ...experiments.stage import SHOW_PERIOD_S, Request

HISTORY_S = 60.0
"""The air time that the page plots, and so what a browser that comes late is sent."""
HISTORY_SNAPSHOTS = round(3 * HISTORY_S / SHOW_PERIOD_S)  # enough for a simulation at a third of the pace
LOOPBACK = "127.0.0.1"

_FAREWELL_S = 2.0
_READ_BYTES = 2**14

Wish = TypeVar("Wish", bound=Settings)


class Feed(Generic[Wish]):
    """A `Stage` at one end of a socket, with a line of JSON for each message."""

    def __init__(self, line: socket.socket, wish: type[Wish], link: str) -> None:
        self.link = link
        self._line, self._wish = line, wish
        self._waiting = deque[bytes](maxlen=HISTORY_SNAPSHOTS)
        self._unsent, self._unread = memoryview(b""), b""
        line.setblocking(False)

    def show(self, snapshot: Mapping[str, Any]) -> None:
        """If the server falls behind or has died, the oldest snapshots are lost."""
        self._waiting.append(encode(snapshot))
        self._send()

    def requests(self) -> list[Wish]:
        self._send()
        with contextlib.suppress(OSError):
            self._unread += self._line.recv(_READ_BYTES)
        *lines, self._unread = self._unread.split(b"\n")
        return [self._wish.model_validate_json(line) for line in lines]

    def finish(self) -> None:
        """Give the last snapshots a moment to reach the browsers."""
        self._line.settimeout(_FAREWELL_S)
        with contextlib.suppress(OSError):
            self._line.sendall(b"".join([self._unsent, *self._waiting]))
            self._line.shutdown(socket.SHUT_WR)
            while self._line.recv(_READ_BYTES):
                pass

    def _send(self) -> None:
        with contextlib.suppress(OSError):
            while self._unsent or self._waiting:
                self._unsent = self._unsent or memoryview(self._waiting.popleft())
                self._unsent = self._unsent[self._line.send(self._unsent) :]


def open_dashboard(port: int = 0) -> contextlib.AbstractContextManager[Feed[Request]]:
    """Print the link on standard error, and yield a `Stage`. Port 0 is any free one.

    It forks, so open it before any radio, ZeroMQ context or progress bar.
    """
    return open_feed(Request, port)


@contextlib.contextmanager
def open_feed(wish: type[Wish], port: int) -> Iterator[Feed[Wish]]:
    """`wish` is what the page may ask for. The server refuses anything else."""
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"the dashboard cannot listen on port {port} ({os.strerror(error.errno or 0)}); choose another"
        ) from error
    link = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/"
    ours, theirs = socket.socketpair()
    with ours, Processes() as processes:
        with listener, theirs:
            processes.start("dashboard", partial(_serve, listener, theirs, token, wish))
        print(f"Dashboard: {link}", file=sys.stderr, flush=True)
        feed = Feed(ours, wish, link)
        try:
            yield feed
        finally:
            feed.finish()


def _serve(listener: socket.socket, line: socket.socket, token: str, wish: type[Settings]) -> None:
    os.nice(5)  # when cores are short, the nodes come first
    try:
        from .server import serve

        serve(listener, line, token, wish)
    except Exception as error:  # the run goes on without its audience, so nobody else would say why
        print(f"plsbench: the dashboard stopped: {error!r}", file=sys.stderr, flush=True)
        raise


def encode(message: Mapping[str, Any]) -> bytes:
    """One line of JSON. It may hold numpy's arrays and scalars, and NaN becomes null."""
    return msgspec.json.encode(message, enc_hook=lambda value: value.tolist()) + b"\n"
