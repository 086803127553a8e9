"""What Alice and Bob say in public while they turn one block into a key. They speak strictly in turn."""

from collections.abc import Generator
from typing import Annotated, TypeAlias, TypeVar

import msgspec
import numpy as np

from ..base import Bits, Flags, RunError
from .quantizers import MAX_SYMBOL

_Symbol = Annotated[int, msgspec.Meta(ge=-MAX_SYMBOL, le=MAX_SYMBOL)]
_Count = Annotated[int, msgspec.Meta(ge=0)]


class ProtocolError(RunError):
    """The other end said something that the protocol does not allow."""


class Message(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    pass


class Offer(Message, frozen=True):
    """Alice opens: the range of her symbols, which of them are in the key, and how to take them."""

    lowest: _Symbol
    highest: _Symbol
    used: bytes
    is_training: bool
    """Bob is still learning his model of her, so the block starts with small stages."""
    salt: bytes


class Ask(Message, frozen=True):
    """Bob wants the next bit plane's syndrome, this many units long."""

    units: _Count


class More(Message, frozen=True):
    """No candidate matched the tag, so Bob wants the syndrome extended."""


class Check(Message, frozen=True):
    """Bob thinks that he knows all remaining planes of the stage, and wants a tag to make sure."""


class Next(Message, frozen=True):
    """Bob has this stage."""


class Syndrome(Message, frozen=True):
    """Alice's answer to Ask, More and Check. Either part may be empty."""

    bits: bytes
    tag: _Count


class Ready(Message, frozen=True):
    """The turn passes with nothing to say."""


class Seal(Message, frozen=True):
    """The hash to apply, and the tag of Alice's result."""

    key_bits: _Count
    seed: bytes
    tag: bytes


class Accept(Message, frozen=True):
    tag: bytes


class Close(Message, frozen=True):
    """The last word. Either end may say it at any time to give the block up."""

    confirmed: bool


KeyMessage: TypeAlias = Offer | Ask | More | Check | Next | Syndrome | Ready | Seal | Accept | Close

Result = TypeVar("Result")
Kind = TypeVar("Kind", bound=Message)
Dialogue: TypeAlias = Generator[Message, Message, Result]
"""One end's side of a conversation: it yields what it says, and is sent the answer."""


def expect(message: Message, kind: type[Kind]) -> Kind:
    if not isinstance(message, kind):
        raise ProtocolError(f"expected {kind.__name__} but got {type(message).__name__}")
    return message


def pack(bits: Bits | Flags) -> bytes:
    return np.packbits(bits).tobytes()


def unpack(packed: bytes, count: int) -> Bits:
    if len(packed) != -(-count // 8):
        raise ProtocolError(f"expected {count} bits but got {len(packed)} bytes")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=count)
