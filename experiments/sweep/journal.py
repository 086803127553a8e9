"""Every result that a sweep's folder has had. A line is added as each point ends, so a crash loses none."""

from pathlib import Path
from typing import Self

import msgspec

from ...base import InputError
from ...traces import RunFolder
from ...traces.run import LineWriter, read_lines
from ...traces.run.files import lock_folder, open_for_appending
from .job import Result

FORMAT = 1
_JOURNAL = "sweep.jsonl"


class _Line(msgspec.Struct, frozen=True):
    sweep_format: int
    point: str
    result: Result


def read_results(folder: Path) -> dict[str, Result]:
    """The latest of each point, by its key. A folder that a sweep could not take is refused."""
    if not (folder / _JOURNAL).is_file():
        RunFolder.check_free(folder)
    first = next(read_lines(folder / _JOURNAL), None)
    if first and (version := first.get("sweep_format")) != FORMAT:
        raise InputError(f"{folder} has format {version}, and this plsbench reads {FORMAT}; upgrade it")
    return {line.point: line.result for line in read_lines(folder / _JOURNAL, _Line)}


class Journal:
    """Only one sweep at a time can hold it."""

    def __init__(self, folder: Path) -> None:
        if not (folder / _JOURNAL).is_file():
            RunFolder.create(folder, "", owners=())
            open_for_appending(folder / _JOURNAL).close()
        self._lock = lock_folder(folder, "sweep")
        self.results, self._writer = read_results(folder), LineWriter(folder / _JOURNAL)

    def add(self, point: str, result: Result) -> None:
        self._writer.add([_Line(FORMAT, point, result)])
        self.results[point] = result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()
        self._lock.close()
