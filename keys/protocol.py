"""One block's whole discussion, as two state machines without I/O: reconcile, amplify, confirm.

    Alice                      Bob
    Offer              ->
                       <-      Ask, More or Check      } for each stage,
    Syndrome           ->                              } until Bob says Next
    Seal(seed, tag)    ->
                       <-      Accept(tag)
    Close              ->

Each confirmation tag covers the end's symbols, its key and every message before it. So the ends accept
only if they hold the same key and heard the same discussion. Anything unexpected closes the block.
"""

import hashlib
import hmac
import math
import secrets
from collections.abc import Callable

import msgspec

from ..base import Flags, Ints
from .amplify import raw_bits, toeplitz_hash
from .ledger import Ledger
from .messages import (
    Accept,
    Close,
    Dialogue,
    KeyMessage,
    Message,
    Next,
    Offer,
    ProtocolError,
    Seal,
    expect,
    pack,
    unpack,
)
from .reconciliation import (
    BlockView,
    Discloser,
    Estimate,
    Layout,
    ModelOfAlice,
    OverBudgetError,
    reconcile_as_bob,
)

_CONFIRMATION_BYTES = 6
_CONFIRMATION = Ledger(checks=2 * 8 * _CONFIRMATION_BYTES)
_SMALLEST_KEY_BITS = 8
_LAST_REQUEST_BITS = 16  # Bob has spoken by the time that Alice finds she cannot afford the answer

decode_message: Callable[[bytes], Message] = msgspec.msgpack.Decoder(KeyMessage).decode


class End:
    """Hand `receive` each message from the other end, and send what it returns, until `is_closed`."""

    _dialogue: Dialogue[bytes]

    def __init__(self) -> None:
        self.key = b""
        """Empty unless the block closed with a confirmed key."""
        self.is_closed = False
        self.failure: Exception | None = None
        self._transcript = hashlib.sha256()

    def receive(self, wire: bytes) -> bytes | None:
        if self.is_closed:
            return None
        self._transcript.update(wire)
        try:
            message = decode_message(wire)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            return self._give_up(ProtocolError(f"a message was malformed: {error}"))
        if message == Close(confirmed=False):
            self.is_closed, self.failure = True, ProtocolError("the other end gave the block up")
            return None
        return self._advance(lambda: self._dialogue.send(message))

    def _advance(self, step: Callable[[], Message]) -> bytes | None:
        try:
            wire = msgspec.msgpack.encode(step())
        except StopIteration as finished:
            self.key, self.is_closed = finished.value, True
            return msgspec.msgpack.encode(Close(confirmed=True)) if isinstance(self, AliceEnd) else None
        except (ProtocolError, OverBudgetError) as error:
            return self._give_up(error)
        self._transcript.update(wire)
        return wire

    def _give_up(self, error: Exception) -> bytes:
        self.is_closed, self.failure = True, error
        return msgspec.msgpack.encode(Close(confirmed=False))


def _amplify(symbols: Ints, layout: Layout, seed: bytes, key_bits: int) -> bytes:
    bits = raw_bits(symbols[layout.used], layout.planes)
    if not 0 < key_bits <= len(bits):
        raise ProtocolError(f"a key of {key_bits} bits cannot come from this block")
    return pack(toeplitz_hash(bits, unpack(seed, len(bits) + key_bits - 1), key_bits))


def _confirmation_tags(transcript: bytes, symbols: Ints, seed: bytes, key: bytes) -> tuple[bytes, bytes]:
    """Alice's tag and Bob's."""
    digest = hmac.digest(symbols.astype("<u2").tobytes() + key, transcript + seed, "sha256")
    return digest[:_CONFIRMATION_BYTES], digest[-_CONFIRMATION_BYTES:]


class AliceEnd(End):
    """`credit` is the count's ledger for the used symbols, with any public parameters already charged."""

    def __init__(
        self,
        symbols: Ints,
        used: Flags,
        credit: Ledger,
        *,
        is_training: bool = True,
        most_key_bits: float = math.inf,
    ) -> None:
        super().__init__()
        self._spent, self._most_key_bits = credit, most_key_bits
        budget = credit.balance - _CONFIRMATION.disclosed - _SMALLEST_KEY_BITS - _LAST_REQUEST_BITS
        budget = budget if most_key_bits >= _SMALLEST_KEY_BITS else 0
        self._discloser = Discloser(symbols, used, budget, is_training)
        self._dialogue = self._converse()

    def start(self) -> bytes:
        wire = self._advance(lambda: next(self._dialogue))
        assert wire is not None
        return wire

    @property
    def ledger(self) -> Ledger:
        return self._spent + self._discloser.ledger + Ledger(key=8 * len(self.key))

    def _converse(self) -> Dialogue[bytes]:
        yield from self._discloser.reconcile()
        self._spent += _CONFIRMATION
        symbols, layout = self._discloser.symbols, self._discloser.layout
        raw_length = layout.symbol_count * layout.planes
        key_bits = math.floor(min(self.ledger.balance, raw_length, self._most_key_bits) / 8) * 8
        seed = secrets.token_bytes(-(-(raw_length + key_bits - 1) // 8))
        key = _amplify(symbols, layout, seed, key_bits)
        own_tag, bobs_tag = _confirmation_tags(self._transcript.digest(), symbols[layout.used], seed, key)
        if not hmac.compare_digest(expect((yield Seal(key_bits, seed, own_tag)), Accept).tag, bobs_tag):
            raise ProtocolError("Bob's confirmation does not match")
        return key


class BobEnd(End):
    def __init__(self, estimate: Estimate, model: ModelOfAlice | None = None) -> None:
        super().__init__()
        self.view: BlockView | None = None
        """What he has decoded, once Alice has made her offer."""
        self._dialogue = self._converse(estimate, model or ModelOfAlice())
        next(self._dialogue)

    def _converse(self, estimate: Estimate, model: ModelOfAlice) -> Dialogue[bytes]:
        offer = expect((yield Message()), Offer)  # he listens first, so this is never sent
        layout = Layout(offer, (estimate.position.shape[0], estimate.position.shape[1]))
        self.view = view = BlockView(estimate, layout, model)
        yield from reconcile_as_bob(view)
        transcript = self._transcript.copy()
        transcript.update(msgspec.msgpack.encode(Next()))
        seal = expect((yield Next()), Seal)
        key = _amplify(view.symbols, layout, seal.seed, seal.key_bits)
        alices_tag, own_tag = _confirmation_tags(
            transcript.digest(), view.symbols[layout.used], seal.seed, key
        )
        if not hmac.compare_digest(seal.tag, alices_tag):
            raise ProtocolError("Alice's confirmation does not match")
        expect((yield Accept(own_tag)), Close)
        return key


def discuss(alice: AliceEnd, bob: BobEnd, carry: Callable[[bytes], bytes] = bytes) -> list[bytes]:
    """Join two ends in memory until one falls silent. Returns what was said, which `carry` may alter."""
    transcript: list[bytes] = []
    wire: bytes | None = alice.start()
    while wire is not None:
        transcript.append(wire)
        wire = (bob if len(transcript) % 2 else alice).receive(carry(wire))
    return transcript
