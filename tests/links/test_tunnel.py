"""Two ends of a tunnel on loopback, and a member of the testbed that misbehaves."""

import contextlib
import socket
import tempfile
import time
from pathlib import Path

import msgspec
import pytest
import zmq

from plsbench.base import InputError, RunError
from plsbench.links import Bridge, Keyring, Switchboard, Tunnel, ready
from plsbench.links.tunnel import LARGEST_MESSAGE_BYTES, Beat, Envelope, Parcel


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@pytest.fixture
def keyring(tmp_path):
    Keyring(tmp_path / "keys").create(["alice", "bob", "eve1"])
    return Keyring(tmp_path / "keys")


@pytest.fixture
def hub(address, keyring, stack):
    return stack.enter_context(
        contextlib.closing(Tunnel(address, keyring, "alice", ["bob", "eve1"], is_hub=True))
    )


@pytest.fixture
def speak(address, keyring, stack):
    """Send raw bytes with Eve's valid key."""
    raw = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.DEALER))
    raw.curve_publickey, raw.curve_secretkey = keyring.pair("eve1")
    raw.curve_serverkey, raw.linger = keyring.public("alice"), 0
    raw.connect(f"tcp://{address}")
    return lambda message: raw.send(
        message if isinstance(message, bytes) else msgspec.msgpack.encode(message)
    )


def until(condition, *steps):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        for step in steps:
            step()


def test_a_key_from_another_testbed_is_refused(hub, address, keyring, tmp_path, stack):
    other = Keyring(tmp_path / "other")
    other.create(["bob"])
    (other.folder / "alice.key").write_bytes((keyring.folder / "alice.key").read_bytes())
    stranger = stack.enter_context(contextlib.closing(Tunnel(address, other, "bob", ["alice"], is_hub=False)))
    with pytest.raises(InputError, match="refused this node's key"):
        until(lambda: False, hub.idle, stranger.idle)
    assert hub.dropped["refused"] >= 1
    assert not hub.peers["bob"].is_alive


def test_malformed_oversized_and_replayed_messages_are_dropped_and_counted(hub, speak):
    first = Envelope(b"old", 1, Beat(b"first"))
    for message in (
        first,
        first,
        b"\xc1junk",
        bytes(LARGEST_MESSAGE_BYTES + 1),
        Envelope(b"new", 1, Beat(b"second")),
    ):
        speak(message)
    speak(Envelope(b"old", 9, Beat(b"from an earlier life")))
    until(lambda: hub.dropped.total() == 4, hub.idle)
    assert +hub.dropped == {"replayed": 2, "malformed": 1, "oversized": 1}
    assert hub.peers["eve1"].state == b"second"


def test_a_peer_reaches_only_its_own_links_and_a_loss_is_noticed(hub, speak, stack):
    switchboard = Switchboard(Path(stack.enter_context(tempfile.TemporaryDirectory())))
    feed, discussion = (
        stack.enter_context(contextlib.closing(switchboard.bind(n, int))) for n in ("feed", "discussion")
    )
    speak(Envelope(b"e", 0, Beat(b"")))
    until(lambda: hub.peers["eve1"].is_alive, hub.idle)
    bridge = stack.enter_context(
        contextlib.closing(Bridge(hub, "s", {"eve1": {"feed": int}}, switchboard, is_hub=True))
    )
    seven, text = msgspec.msgpack.encode(7), msgspec.msgpack.encode("text")
    parcels = [
        ("s", 0, "discussion", seven),
        ("s", 0, "feed", text),
        ("earlier", 0, "feed", seven),
        ("s", 0, "feed", seven),
    ]
    for counter, parcel in enumerate(parcels, 1):
        speak(Envelope(b"e", counter, Parcel(*parcel)))
    until(lambda: bridge.ready([feed], 0.05))
    assert (feed.receive(), hub.dropped["malformed"], ready([feed, discussion], 0.1)) == (7, 2, [])
    speak(Envelope(b"e", 10, Parcel("s", 2, "feed", seven)))
    with pytest.raises(RunError, match="were lost"):
        until(lambda: bridge.ready([feed], 0.05))
