"""Playing recorded snapshots back at their own pace, with a pause and a seek."""

import tempfile
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, BinaryIO

import msgspec
from pydantic import Field

from ...base import InputError, Settings
from ...experiments.processes import interruptions
from ...experiments.stage import SHOW_PERIOD_S
from .feed import HISTORY_S, encode, open_feed

Snapshot = Mapping[str, Any]


class Cue(Settings):
    """What the page may ask of a playback. Whatever is None stays as it is."""

    paused: bool | None = None
    seek_s: Annotated[float, Field(ge=0)] | None = None


class Player:
    """The caller passes the time. The snapshots wait in `spool`, so that a long run needs no more memory."""

    def __init__(self, snapshots: Iterable[Snapshot], spool: BinaryIO) -> None:
        self._spool, self._offsets, self._times_s = spool, list[int](), list[float]()
        for snapshot in snapshots:
            self._offsets.append(spool.tell())
            self._times_s.append(snapshot["air_s"])
            spool.write(encode(snapshot))
        if not self._times_s:
            raise InputError("the run ended before it had anything to show")
        self._air_s, self._next, self._cuts = self._times_s[0], 0, 0
        self._is_paused = self._is_waiting = True  # for the first browser

    def advance(self, elapsed_s: float, cues: Sequence[Cue] = ()) -> list[Snapshot]:
        """The snapshots that have become due."""
        if not self._is_paused:
            self._air_s += elapsed_s
        for cue in cues:
            self._obey(cue)
        first, self._next = self._next, bisect_right(self._times_s, self._air_s)
        self._is_paused |= self._is_at_end()
        if cues and first == self._next:
            return [self._read(first - 1, is_repeat=True)]
        return [self._read(index) for index in range(first, self._next)]

    def _obey(self, cue: Cue) -> None:
        self._is_waiting = False
        if cue.seek_s is not None:
            self._seek(cue.seek_s)
        elif cue.paused is False and self._is_at_end():
            self._seek(0)
        if cue.paused is not None:
            self._is_paused = cue.paused

    def _seek(self, air_s: float) -> None:
        """The page starts afresh at each cut, so it needs all that its charts show."""
        self._air_s = max(air_s, self._times_s[0])
        latest_s = self._times_s[bisect_right(self._times_s, self._air_s) - 1]
        self._next = bisect_left(self._times_s, latest_s - HISTORY_S)
        self._cuts += 1

    def _is_at_end(self) -> bool:
        return self._next == len(self._times_s)

    def _read(self, index: int, *, is_repeat: bool = False) -> Snapshot:
        self._spool.seek(self._offsets[index])
        playback = {
            "cut": self._cuts,
            "end_s": self._times_s[-1],
            "is_paused": self._is_paused,
            "is_waiting": self._is_waiting,
            "is_repeat": is_repeat,
        }
        return {**msgspec.json.decode(self._spool.readline()), "controls": [], "playback": playback}


def play_back(snapshots: Iterable[Snapshot], port: int = 0) -> None:
    """Until Ctrl-C. It starts to play when a browser opens the link."""
    with tempfile.TemporaryFile() as spool:
        player = Player(snapshots, spool)
        with interruptions() as interrupted, open_feed(Cue, port) as feed:
            then_s = time.monotonic()
            while not interrupted:
                now_s = time.monotonic()
                for snapshot in player.advance(now_s - then_s, feed.requests()):
                    feed.show(snapshot)
                then_s = now_s
                time.sleep(SHOW_PERIOD_S / 2)
