"""The public discussion, saved as JSON Lines: a header, then one message a line with its bytes in base64."""

from collections.abc import Iterable

import msgspec

from .folder import RunFolder
from .run.lines import LineWriter

FORMAT = 1


class TranscriptWriter:
    def __init__(self, folder: RunFolder) -> None:
        self._lines = LineWriter(folder.path / "transcript.jsonl")
        if self._lines.is_new:
            self._lines.add([{"transcript_format": FORMAT}])

    def add(self, block: int, messages: Iterable[msgspec.Struct]) -> None:
        """Save a block's messages. Alice speaks first, and then the two take turns."""
        speakers = ("alice", "bob")
        self._lines.add(
            {"block": block, "from": speakers[turn % 2], "message": m} for turn, m in enumerate(messages)
        )

    def close(self) -> None:
        self._lines.close()
