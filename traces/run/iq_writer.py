"""A node's IQ as SigMF recordings, `NODE-0001` and so on, within a budget of disk space."""

import errno
import fcntl
import io
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import msgspec
import numpy as np

from ...base import Complexes, Ints
from .files import append_whole, open_for_appending
from .sigmf_meta import FOLDER, SAMPLE_BYTES, IndexLine, begin_meta, finish_meta, index_path

FULL_SCALE = 2**15
_LARGEST_RECORDING_BYTES = 2**28
_RECORDINGS_IN_BUDGET = 8  # so that deleting the oldest frees a small share
_MOST_ENTRIES = 2**16  # tools read a recording's metadata whole
_ENTRY_BYTES = 200


@dataclass(frozen=True)
class IqSettings:
    sample_rate_hz: float
    bandwidth_hz: float
    """Of the bursts that are annotated."""
    hardware: str
    session: int = 0
    """Ticks start afresh in each."""
    budget_bytes: float = np.inf
    rotates: bool = False
    """At the budget the oldest recording makes room. Otherwise writing stops."""


@dataclass(frozen=True)
class Annotations:
    """Bursts of one kind."""

    label: str
    probes: Ints
    ticks: Ints
    length: int


@dataclass(frozen=True)
class Captured:
    ticks: Ints
    """(windows,), ascending."""
    windows: Complexes
    """complex64 (windows, samples), with full scale at 1."""
    frequency_hz: float
    annotations: tuple[Annotations, ...] = ()
    """Those that start outside the windows are left out."""


class IqWriter:
    def __init__(self, run: Path, node: str, settings: IqSettings) -> None:
        self._folder, self._node, self._settings = run / FOLDER, node, settings
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._sizes = {
            meta: meta.stat().st_size + meta.with_suffix(".sigmf-data").stat().st_size
            for meta in recordings(run, node)
        }
        self._number = max((int(meta.stem.rpartition("-")[2]) for meta in self._sizes), default=0)
        self._largest = min(_LARGEST_RECORDING_BYTES, settings.budget_bytes / _RECORDINGS_IN_BUDGET)
        self._open: _Recording | None = None
        self.deleted_samples = 0

    def add(self, captured: Captured) -> None:
        recording = self._open
        if recording and (self._sizes[recording.meta] >= self._largest or recording.entries >= _MOST_ENTRIES):
            self.close()
        entries = len(captured.ticks) + sum(len(bursts.ticks) for bursts in captured.annotations)
        size = SAMPLE_BYTES * captured.windows.size + _ENTRY_BYTES * entries
        self._make_room(size)
        recording = self._open = self._open or self._begin(captured.frequency_hz)
        recording.add(captured)
        self._sizes[recording.meta] += size

    def close(self) -> None:
        recording, self._open = self._open, None
        if recording:
            recording.close()

    def _make_room(self, size: int) -> None:
        while sum(self._sizes.values()) + size > self._settings.budget_bytes:
            oldest = next(iter(self._sizes), None)
            if not self._settings.rotates or not oldest:
                raise OSError(errno.EDQUOT, "record.budget_gb is used up")
            if self._open and self._open.meta == oldest:
                self.close()
            data = oldest.with_suffix(".sigmf-data")
            self.deleted_samples += data.stat().st_size // SAMPLE_BYTES
            for path in (oldest, index_path(oldest), data):
                path.unlink(missing_ok=True)
            del self._sizes[oldest]

    def _begin(self, frequency_hz: float) -> "_Recording":
        self._number += 1
        meta, settings = self._folder / f"{self._node}-{self._number:04}.sigmf-meta", self._settings
        fields = {
            "core:sample_rate": settings.sample_rate_hz,
            "core:hw": settings.hardware,
            "core:recorder": f"plsbench {metadata.version('plsbench')}",
            "plsbench:node": self._node,
            "plsbench:session": settings.session,
            "plsbench:bandwidth_hz": settings.bandwidth_hz,
            "plsbench:begun": datetime.now(UTC).isoformat(),
        }
        data, index = (
            open_for_appending(meta.with_suffix(".sigmf-data")),
            open_for_appending(index_path(meta)),
        )
        fcntl.flock(index, fcntl.LOCK_EX)  # it tells a reader that the writer lives
        begin_meta(meta, fields, frequency_hz)
        self._sizes[meta] = 0
        return _Recording(meta, data, index)


def recordings(run: Path, node: str) -> list[Path]:
    """The metadata files, oldest first."""
    metas = (run / FOLDER).glob(f"{node}-[0-9]*.sigmf-meta")
    return sorted(metas, key=lambda meta: (len(meta.name), meta.name))


@dataclass
class _Recording:
    meta: Path
    data: io.FileIO
    index: io.FileIO
    entries: int = 0
    following: tuple[int, float] | None = None
    """The tick and frequency that would go on from the last sample."""

    def add(self, captured: Captured) -> None:
        ticks, width = captured.ticks, captured.windows.shape[1]
        size = self.data.seek(0, io.SEEK_END)
        starts = size // SAMPLE_BYTES + width * np.arange(len(ticks))
        is_break = np.diff(ticks, prepend=ticks[0]) != width
        is_break[0] = self.following != (ticks[0], captured.frequency_hz)
        marks: list[tuple[int, int, str, int]] = []
        for bursts in captured.annotations:
            rows = np.maximum(np.searchsorted(ticks, bursts.ticks, "right") - 1, 0)
            offsets = bursts.ticks - ticks[rows]
            is_inside = (offsets >= 0) & (offsets < width)
            positions, probes = (starts[rows] + offsets)[is_inside], bursts.probes[is_inside]
            lengths = np.minimum(bursts.length, starts[-1] + width - positions)
            labels = [bursts.label] * len(probes)
            marks += zip(positions.tolist(), lengths.tolist(), labels, probes.tolist(), strict=True)
        line = IndexLine(captured.frequency_hz, starts[is_break].tolist(), ticks[is_break].tolist(), marks)
        append_whole(self.data, _to_counts(captured.windows).data)
        try:
            append_whole(self.index, msgspec.json.encode(line) + b"\n")
        except OSError:
            self.data.truncate(size)
            raise
        self.entries += len(line.starts) + len(marks)
        self.following = (int(ticks[-1]) + width, captured.frequency_hz)

    def close(self) -> None:
        with self.data, self.index:
            finish_meta(self.meta)


def _to_counts(windows: Complexes) -> Ints:
    scaled = windows.view(np.float32) * np.float32(FULL_SCALE)
    return np.clip(np.rint(scaled, out=scaled), -FULL_SCALE, FULL_SCALE - 1, out=scaled).astype("<i2")
