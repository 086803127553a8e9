"""What the hosts of a spread testbed tell one another. Each side repeats its latest word until it changes."""

import contextlib
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from ..links import Keyring, Tunnel
from ..nodes import ALICE
from .experiment import Experiment
from .session import Session

State = TypeVar("State")


@dataclass(frozen=True)
class Order:
    """From Alice's host."""

    run: str
    """Fresh for each command, so that a node never mixes two runs' keys."""
    session: Session | None = None
    confirmed_bits: int = 0
    """Both ends have confirmed this much key. Between sessions, Bob cuts off anything beyond it."""
    is_over: bool = False
    makes_keys: bool = True
    error: str | None = None


@dataclass(frozen=True)
class Status:
    """From each other host."""

    run: str = ""
    session: str | None = None
    """The one whose processes it is running."""
    failed_session: str | None = None
    error: str = ""
    is_bad_input: bool = False
    key_bits: int = 0
    has_left: bool = False


def open_tunnel(experiment: Experiment, name: str) -> Tunnel:
    network = experiment.network
    assert network
    peers = [other for other in experiment.nodes if other != ALICE] if name == ALICE else [ALICE]
    return Tunnel(network.address, Keyring(network.keys), name, peers, is_hub=name == ALICE)


def state_of(tunnel: Tunnel, peer: str, kind: type[State]) -> State | None:
    """A living peer's latest word."""
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
        if tunnel.peers[peer].is_alive:
            return msgspec.msgpack.decode(tunnel.peers[peer].state, type=kind)
    return None
