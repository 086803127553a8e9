"""Eve's attempt at Alice's symbols: Bob's decoder on her own measurements and the overheard syndromes."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ...base import Bits, Floats
from ..messages import Ask, Message, More, Next, Syndrome, unpack
from ..polar import PolarCode
from .bob import matching_word
from .layout import Layout, extended_length, syndrome_unit
from .model import BlockView

_Disclosure = tuple[int, list[Syndrome]]  # the units that Bob asked for, and all of Alice's answers


def overhear(view: BlockView, transcript: Sequence[Message]) -> None:
    """Fill `view.symbols` with her best guess."""
    stages = _disclosures_by_stage(transcript)
    for stage in view.layout.stages:
        beliefs, planes = view.beliefs(stage), next(stages, [])
        for disclosure in planes:
            if (bits := _read_plane(beliefs.llrs(), disclosure, view.layout)) is None:
                break  # the planes above depend on this one
            beliefs.fix(bits)
        view.settle(stage, beliefs.guess(), is_exact=0 < len(planes) == beliefs.plane)


def _disclosures_by_stage(transcript: Sequence[Message]) -> Iterator[list[_Disclosure]]:
    planes: list[_Disclosure] = []
    for request, answer in itertools.pairwise(transcript):
        match request, answer:
            case Ask(units), Syndrome():
                planes.append((units, [answer]))
            case More(), Syndrome():
                planes[-1][1].append(answer)
            case Next(), _:
                yield planes
                planes = []
    yield planes


def _read_plane(llrs: Floats, disclosure: _Disclosure, layout: Layout) -> Bits | None:
    units, (first, *extensions) = disclosure
    length = len(llrs)
    asked = units * syndrome_unit(length)
    if asked >= length:
        return unpack(first.bits, length)
    syndrome = unpack(first.bits, asked)
    for retries, extension in enumerate(extensions):
        extra = extended_length(length, len(syndrome), retries) - len(syndrome)
        syndrome = np.concatenate([syndrome, unpack(extension.bits, extra)])
    return matching_word(PolarCode.design(length, asked), llrs, syndrome, first.tag, layout)
