"""Reading a file of bits. Text that is not plain bits is refused: read as packed, it would just fail."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from ...base import Bits, InputError

MOST_BITS = 50_000_000
Spelling = Literal["ascii", "packed", "bytes"]

_SEPARATORS = b' \t\r\n,;"'
_NOT_A_BIT = re.compile(b"[^01%s]" % _SEPARATORS)
_AS_FLOAT = re.compile(rb"(?<![\d.])([01])\.0*(?:[eE][+-]?0+)?(?![\d.])")  # as numpy.savetxt writes
_REST_OF_NUMBER = re.compile(b"[^%s]{1,32}" % _SEPARATORS)
_HEAD_BYTES = 4096
_PATTERN_BYTES = 4
_PIECE_BYTES = 2**22


def read_bits(path: Path, count: int | None = None, spelling: Spelling | None = None) -> Bits:
    """The first `count` bits, by default all: digits, eight a byte (highest first), or one a byte."""
    if count is not None and not 0 < count <= MOST_BITS:
        raise InputError(f"--bits must be from 1 to {MOST_BITS:,}, not {count:,}")
    pieces, found, lines = [np.zeros(0, np.uint8)], 0, 1
    try:
        with path.open("rb") as file:
            start = file.read(_PIECE_BYTES)
            spelling = spelling or _spelling(start[:_HEAD_BYTES], path)
            for piece in _pieces(start, file, is_text=spelling == "ascii"):
                pieces.append(_decode(piece, spelling, path, lines))
                found, lines = found + len(pieces[-1]), lines + piece.count(b"\n")
                if found >= (count or MOST_BITS + 1):
                    break
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror})") from error
    if not found:
        raise InputError(f"{path} holds no bits; a run that made no key leaves its key file empty")
    if count is None and found > MOST_BITS:
        raise InputError(f"{path} holds more than {MOST_BITS:,} bits; test the first ones with --bits")
    if count and found < count:
        raise InputError(f"{path} holds {found:,} bits, fewer than the {count:,} of --bits")
    return np.concatenate(pieces)[:count]


def _pieces(start: bytes, file: BinaryIO, *, is_text: bool) -> Iterator[bytes]:
    """Text is never cut within a number."""
    piece = start.removeprefix(codecs.BOM_UTF8) if is_text else start
    while following := file.read(_PIECE_BYTES):
        rest = match[0] if is_text and (match := _REST_OF_NUMBER.match(following)) else b""
        yield piece + rest
        piece = following[len(rest) :]
    yield piece


def _spelling(head: bytes, path: Path) -> Spelling:
    if head.startswith(b"\x93NUMPY"):
        raise InputError(f"{path} is a NumPy file; save the bits with numpy.packbits(bits).tofile(...)")
    if set(head) == {0, 1}:
        return "bytes"
    letters = head.replace(b"\0", b"")
    printable = len(re.findall(rb"[ -~\t\r\n]", letters))
    is_pattern = len(set(letters)) <= _PATTERN_BYTES and not re.search(b"[01]", letters)  # 0x55 prints as U
    if is_pattern or printable < 0.9 * len(letters) - 3 * (len(letters) > 16):
        return "packed"
    if b"\0" in head and len(letters) > len(head) / 3:
        raise InputError(f"{path} looks like UTF-16 text; save it as UTF-8, or give --spelling packed")
    return "packed" if b"\0" in head else "ascii"


def _decode(piece: bytes, spelling: Spelling, path: Path, first_line: int) -> Bits:
    values = np.frombuffer(piece, np.uint8)
    if spelling == "packed":
        return np.unpackbits(values)
    if spelling == "bytes":
        if values.max(initial=0) > 1:
            raise InputError(f"{path} holds bytes other than 0 and 1; give --spelling packed or ascii")
        return values
    if b"." in piece:
        piece = _AS_FLOAT.sub(rb"\1", piece)
    if stray := _NOT_A_BIT.search(piece):
        line = first_line + piece.count(b"\n", 0, stray.start())
        raise InputError(
            f"{path} looks like text, but line {line} holds {str(stray.group())[1:]}, which is not a bit; "
            "keep only 0 and 1, or give --spelling packed if it is binary"
        )
    return np.frombuffer(piece.translate(None, _SEPARATORS), np.uint8) & np.uint8(1)
