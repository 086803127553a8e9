"""A node's recorded IQ by tick, with only the recordings in use held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from ...base import Complexes, InputError, Ints
from .iq_writer import FULL_SCALE
from .sigmf_meta import SAMPLE_BYTES

_NEVER = 2**62


class _Header(msgspec.Struct):
    session: int = msgspec.field(name="plsbench:session")
    hardware: str = msgspec.field(name="core:hw")


class _Capture(msgspec.Struct):
    start: int = msgspec.field(name="core:sample_start")
    tick: int | None = msgspec.field(name="plsbench:tick", default=None)


class _Meta(msgspec.Struct):
    header: _Header = msgspec.field(name="global")
    captures: list[_Capture]


@dataclass(frozen=True)
class _Recording:
    """Its captures in the order of their ticks."""

    header: _Header
    data: Path
    ticks: Ints
    starts: Ints
    lengths: Ints

    def copy_into(self, windows: Ints, ticks: Ints) -> None:
        """Where captures overlap, a window comes from the one that starts nearest before it."""
        counts, width = np.asarray(np.memmap(self.data, "<i2", "r")), windows.shape[1] // 2
        firsts = np.maximum(np.searchsorted(self.ticks, ticks, "right") - 1, 0)
        ends = np.searchsorted(self.ticks, ticks + width)
        for window, tick, first, end in zip(windows, ticks.tolist(), firsts, ends, strict=True):
            for capture in range(end - 1, first - 1, -1):
                lead = int(self.ticks[capture]) - tick
                low, high = max(lead, 0), min(lead + int(self.lengths[capture]), width)
                if low < high:
                    source = int(self.starts[capture]) - lead
                    window[2 * low : 2 * high] = counts[2 * (source + low) : 2 * (source + high)]


class IqReader:
    """One session's share of a node's recordings."""

    def __init__(self, metas: Sequence[Path], session: int) -> None:
        self._load = lru_cache(2)(_load)
        self._spans: dict[Path, tuple[int, int]] = {}
        self._read_to = 0
        self.hardware = ""
        for meta in metas:
            recording = self._load(meta)
            if recording.header.session == session and len(recording.ticks):
                self._spans[meta] = (recording.ticks[0], (recording.ticks + recording.lengths).max())
                self.hardware = recording.header.hardware

    def windows(self, ticks: Ints, samples: int) -> Complexes:
        """complex64 (windows, samples), with zeros where nothing was recorded."""
        counts, self._read_to = np.zeros((len(ticks), 2 * samples), np.int16), int(ticks[-1]) + samples
        for meta, (first, end) in self._spans.items():
            if first < ticks[-1] + samples and ticks[0] < end:
                self._load(meta).copy_into(counts, ticks)
        return np.multiply(counts, 1 / FULL_SCALE, dtype=np.float32).view(np.complex64)

    def next_tick(self) -> int:
        """The first that was recorded after the latest windows. Past the last, it is beyond any run."""
        for meta, (_, end) in self._spans.items():
            if self._read_to < end:
                recording = self._load(meta)
                capture = np.argmax(recording.ticks + recording.lengths > self._read_to)
                return max(int(recording.ticks[capture]), self._read_to)
        return _NEVER


def _load(meta: Path) -> _Recording:
    data = meta.with_suffix(".sigmf-data")
    try:
        content = msgspec.json.decode(meta.read_bytes(), type=_Meta)
        samples = data.stat().st_size // SAMPLE_BYTES
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read the recording {meta}: {error}") from error
    places = [(capture.tick, capture.start) for capture in content.captures if capture.tick is not None]
    ticks, starts = np.array(places, np.int64).reshape(-1, 2).T
    lengths = np.diff(np.minimum(starts, samples), append=samples)
    order = np.argsort(ticks, kind="stable")
    order = order[lengths[order] > 0]
    return _Recording(content.header, data, ticks[order], starts[order], lengths[order])
