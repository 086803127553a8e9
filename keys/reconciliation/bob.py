"""Bob's side of reconciliation. He asks for a little less than he expects to need, then for more."""

import math

import numpy as np

from ...base import Bits, Floats, Ints
from ..messages import Ask, Check, Dialogue, More, Next, ProtocolError, Ready, Syndrome, expect, unpack
from ..polar import PolarCode
from .beliefs import Beliefs, entropy_bits
from .layout import Layout, extended_length, syndrome_unit
from .model import BlockView

_MOST_CANDIDATES = 12  # each is a chance for a wrong word to match the tag
_SURE_BITS = 3.0  # with less doubt than this about a plane, Bob tries guessing all that remain


def reconcile_as_bob(view: BlockView) -> Dialogue[None]:
    """Fill `view.symbols`. It starts after Alice's offer, and leaves the last `Next` to the caller."""
    for number, stage in enumerate(view.layout.stages):
        if number:
            expect((yield Next()), Ready)
        view.settle(stage, (yield from _decode_stage(view.beliefs(stage), view.layout)))


def _decode_stage(beliefs: Beliefs, layout: Layout) -> Dialogue[Ints]:
    tag = None
    while beliefs.plane < layout.planes:
        llrs = beliefs.llrs()
        doubt = entropy_bits(llrs)
        if tag is None and doubt < _SURE_BITS:
            tag = expect((yield Check()), Syndrome).tag
        if tag is not None and layout.symbols_tag(beliefs.guess()) == tag:
            break
        beliefs.fix((yield from decode_plane(llrs, doubt, layout)))
    return beliefs.guess()


def decode_plane(llrs: Floats, doubt_bits: float, layout: Layout) -> Dialogue[Bits]:
    length, unit = len(llrs), syndrome_unit(len(llrs))
    entropy = min(doubt_bits / length, 1.0)
    wanted = doubt_bits + _code_gap(entropy, length, layout.list_size) * length
    if wanted + layout.tag_bits + 0.004 * length >= length:
        return unpack(expect((yield Ask(-(-length // unit))), Syndrome).bits, length)

    units = int(wanted / unit)
    first = expect((yield Ask(units)), Syndrome)
    code, syndrome = PolarCode.design(length, units * unit), unpack(first.bits, units * unit)
    retries = 0
    while (bits := matching_word(code, llrs, syndrome, first.tag, layout)) is None:
        if len(syndrome) == length:
            raise ProtocolError("a whole bit plane does not match its tag")
        extra = extended_length(length, len(syndrome), retries) - len(syndrome)
        syndrome = np.concatenate([syndrome, unpack(expect((yield More()), Syndrome).bits, extra)])
        retries += 1
    return bits


def matching_word(code: PolarCode, llrs: Floats, syndrome: Bits, tag: int, layout: Layout) -> Bits | None:
    words = code.decode(llrs, syndrome, layout.list_size)[:_MOST_CANDIDATES]
    return next((word for word in words if layout.plane_tag(word) == tag), None)


def _code_gap(entropy: float, length: int, list_size: int) -> float:
    """How far above the entropy decoding starts to succeed, in bits a bit. Fitted to simulations."""
    return math.pow(4 * entropy * (1 - entropy), 0.7) * max(
        0.028 + 0.09 / list_size - 1.1 / math.sqrt(length), -0.01
    )
