"""One node's writing, on a thread of its own. It never makes the caller wait, and counts what it loses."""

import errno
import queue
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from .iq_writer import Captured, IqSettings, IqWriter
from .lines import LineWriter
from .tables import Columns, TableWriter, count_rows

_FLUSH_S = 0.5
_BACKLOG_BYTES = 2**28
_SPARED_BYTES = 2**21  # left on the disk for the keys and the summary
_TOO_SLOW = "the disk is too slow"


@dataclass(frozen=True)
class Losses:
    """What was not written. Losses add."""

    rows: int = 0
    samples: int = 0
    rotated_samples: int = 0
    """Written, and deleted later to stay within the budget."""
    cause: str | None = None

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(
            self.rows + other.rows,
            self.samples + other.samples,
            self.rotated_samples + other.rotated_samples,
            other.cause or self.cause,
        )


@dataclass(frozen=True)
class _Job:
    write: Callable[[], None]
    size_bytes: int
    at_stake: Losses


class Recorder:
    """It writes `run/NODE/` and the node's share of `run/iq/`. What it is given must not change later."""

    def __init__(self, run: Path, node: str, iq: IqSettings | None = None) -> None:
        self._folder = run / node
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._iq = IqWriter(run, node, iq) if iq else None
        self._tables: dict[str, TableWriter] = {}
        self._lines: dict[str, LineWriter] = {}
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        # Of each pair, the caller's thread changes one and the writer's the other, so no lock is needed.
        self._taken_bytes = self._done_bytes = 0
        self._refused = self._failed = Losses()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def losses(self) -> Losses:
        rows = sum(table.lost_rows for table in list(self._tables.values()))
        return self._refused + self._failed + Losses(rows, 0, self._iq.deleted_samples if self._iq else 0)

    def add_rows(self, table: str, columns: Columns) -> None:
        """Every addition to a table has the same columns, of the same types."""

        def write() -> None:
            if table not in self._tables:
                self._tables[table] = TableWriter(self._folder / table)
            self._tables[table].add(columns)

        size = sum(column.nbytes for column in columns.values() if isinstance(column, np.ndarray))
        self._take(_Job(write, size, Losses(rows=count_rows(columns))))

    def add_line(self, name: str, line: object) -> None:
        def write() -> None:
            if name not in self._lines:
                self._lines[name] = LineWriter(self._folder / f"{name}.jsonl")
            self._lines[name].add([line])

        self._take(_Job(write, 0, Losses(rows=1)))

    def add_iq(self, captured: Captured) -> None:
        iq, windows = self._iq, captured.windows
        assert iq
        self._take(_Job(lambda: iq.add(captured), windows.nbytes, Losses(samples=windows.size)))

    def close(self) -> None:
        """Wait until all is written."""
        self._jobs.put(None)
        self._thread.join()

    def _take(self, job: _Job) -> None:
        if self._taken_bytes - self._done_bytes > _BACKLOG_BYTES:
            self._refused += replace(job.at_stake, cause=_TOO_SLOW)
        else:
            self._taken_bytes += job.size_bytes
            self._jobs.put(job)

    def _work(self) -> None:
        due = time.monotonic() + _FLUSH_S
        while True:
            if time.monotonic() >= due:
                due = time.monotonic() + _FLUSH_S
                for table in self._tables.values():
                    self._attempt(table.flush)
            try:
                job = self._jobs.get(timeout=max(due - time.monotonic(), 0))
            except queue.Empty:
                continue
            if job is None:
                break
            if shutil.disk_usage(self._folder).free < _SPARED_BYTES + job.size_bytes:
                self._fail(job.at_stake, OSError(errno.ENOSPC, "the disk is full"))
            else:
                self._attempt(job.write, job.at_stake)
            self._done_bytes += job.size_bytes
        for table in self._tables.values():
            self._attempt(partial(table.flush, is_last=True))
        for lines in self._lines.values():
            lines.close()
        if self._iq:
            self._attempt(self._iq.close)

    def _attempt(self, write: Callable[[], None], at_stake: Losses | None = None) -> None:
        try:
            write()
        except OSError as error:
            self._fail(at_stake or Losses(), error)

    def _fail(self, lost: Losses, error: OSError) -> None:
        self._failed += replace(lost, cause=error.strerror)
