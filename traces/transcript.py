"""The public discussion, saved as JSON Lines: a header, then one message a line with its bytes in base64."""

import os
from collections.abc import Iterable

import msgspec

from .folder import RunFolder

FORMAT = 1


class TranscriptWriter:
    def __init__(self, folder: RunFolder) -> None:
        path = folder.path / "transcript.jsonl"
        if path.exists():  # the run was restarted, perhaps in the middle of a line
            os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
        self._file = path.open("ab") if path.exists() else folder.new_file(path.name)
        if not self._file.tell():
            self._write([{"transcript_format": FORMAT}])

    def add(self, block: int, messages: Iterable[msgspec.Struct]) -> None:
        """Save a block's messages. Alice speaks first, and then the two take turns."""
        speakers = ("alice", "bob")
        self._write(
            {"block": block, "from": speakers[turn % 2], "message": m} for turn, m in enumerate(messages)
        )

    def close(self) -> None:
        self._file.close()

    def _write(self, lines: Iterable[object]) -> None:
        self._file.write(msgspec.json.Encoder().encode_lines(lines))
        self._file.flush()
