"""Alice's side of reconciliation. She answers Bob's requests and charges every bit that either end says."""

import math
import secrets

import numpy as np

from ...base import Bits, Flags, Ints
from ..ledger import Ledger
from ..messages import (
    Ask,
    Check,
    Dialogue,
    Message,
    More,
    Next,
    Offer,
    ProtocolError,
    Ready,
    Syndrome,
    expect,
    pack,
)
from ..polar import PolarCode
from .layout import Layout, extended_length, syndrome_unit

_OFFER_BITS = 33  # the two ends of the range, and whether Bob is training
_CHOICE_BITS = 2  # Bob has four things that he can say


class OverBudgetError(Exception):
    """The next disclosure would leave no key. Stopping keeps this block from leaking about any other."""


class Discloser:
    """`symbols` and `used` are (rows, components). `ledger` stays current, however the dialogue ends."""

    def __init__(
        self, symbols: Ints, used: Flags, budget_bits: float = math.inf, is_training: bool = True
    ) -> None:
        lowest, highest = int(symbols[used].min()), int(symbols[used].max())
        offer = Offer(lowest, highest, pack(used), is_training, secrets.token_bytes(16))
        self.layout = Layout(offer, (used.shape[0], used.shape[1]))
        self.symbols = symbols - lowest
        self.ledger = Ledger()
        self._budget_bits = budget_bits

    def reconcile(self) -> Dialogue[None]:
        self._charge(Ledger(parameters=_OFFER_BITS))
        opening: Message = self.layout.offer
        for stage in self.layout.stages:
            yield from self._serve_stage(self.symbols.ravel()[stage], opening)
            opening = Ready()

    def _serve_stage(self, symbols: Ints, opening: Message) -> Dialogue[None]:
        request = yield from self._say(opening)
        plane = 0
        while not isinstance(request, Next):
            if isinstance(request, Check):
                self._charge(Ledger(checks=self.layout.tag_bits))
                request = yield from self._say(Syndrome(b"", self.layout.symbols_tag(symbols)))
            elif plane < self.layout.planes:
                bits = (symbols >> plane & 1).astype(np.uint8)
                request = yield from self.serve_plane(bits, expect(request, Ask).units)
                plane += 1
            else:
                raise ProtocolError("Bob asked for a bit plane that does not exist")

    def serve_plane(self, bits: Bits, units: int) -> Dialogue[Message]:
        length, unit = len(bits), syndrome_unit(len(bits))
        choices = -(-length // unit) + 1
        if units >= choices:
            raise ProtocolError("Bob asked for more bits than the plane has")
        # The length of a prefix code for `units`: how many binary digits it has, then all but the first.
        self.ledger += Ledger(feedback=math.log2(choices.bit_length() + 1) + max(units.bit_length() - 1, 0))
        disclosed = units * unit
        if disclosed >= length:
            self._charge(Ledger(syndromes=length))
            return (yield from self._say(Syndrome(pack(bits), 0)))

        syndrome = PolarCode.design(length, disclosed).syndrome(bits)
        self._charge(Ledger(syndromes=disclosed, checks=self.layout.tag_bits))
        request = yield from self._say(Syndrome(pack(syndrome[:disclosed]), self.layout.plane_tag(bits)))
        retries = 0
        while isinstance(request, More):
            if disclosed == length:
                raise ProtocolError("Bob asked for more after the whole plane")
            start, disclosed = disclosed, extended_length(length, disclosed, retries)
            self._charge(Ledger(syndromes=disclosed - start))
            request = yield from self._say(Syndrome(pack(syndrome[start:disclosed]), 0))
            retries += 1
        return request

    def _say(self, message: Message) -> Dialogue[Message]:
        answer = yield message
        self.ledger += Ledger(feedback=_CHOICE_BITS)
        return answer

    def _charge(self, cost: Ledger) -> None:
        if self.ledger.disclosed + cost.disclosed > self._budget_bits:
            raise OverBudgetError
        self.ledger += cost
