"""Every result that a sweep's folder has had. A line is added as each point ends."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from ..journal import Journal
from .job import Result


class _Line(msgspec.Struct, frozen=True):
    sweep_format: int
    point: str
    result: Result


class SweepJournal(Journal):
    WORK, FORMAT, LINE = "sweep", 1, _Line

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.results = _latest(self._found)

    def add(self, point: str, result: Result) -> None:
        self._writer.add([_Line(self.FORMAT, point, result)])
        self.results[point] = result


def read_results(folder: Path) -> dict[str, Result]:
    return _latest(SweepJournal.read(folder))


def _latest(lines: Iterable[_Line]) -> dict[str, Result]:
    """By the key of each point."""
    return {line.point: line.result for line in lines}
