"""JSON Lines that grow while a run lasts. A crash can cut only the last line short."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...base import InputError
from .files import append_whole, open_for_appending


class LineWriter:
    def __init__(self, path: Path) -> None:
        if path.exists():  # the node was restarted, perhaps in the middle of a line
            with path.open("rb") as file:
                os.truncate(path, sum(len(line) for line in file if line.endswith(b"\n")))
        self._file, self._encoder = open_for_appending(path), msgspec.json.Encoder()
        self.is_new = not path.stat().st_size

    def add(self, lines: Iterable[object]) -> None:
        append_whole(self._file, self._encoder.encode_lines(lines))

    def close(self) -> None:
        self._file.close()


def read_lines(path: Path, kind: Any = dict) -> Iterator[Any]:
    """Each whole line as a `kind`. A file that was never begun has none."""
    if not path.exists():
        return
    decoder = msgspec.json.Decoder(kind)
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip():
                try:
                    yield decoder.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    raise InputError(f"line {number} of {path} is damaged: {error}") from error
