"""The journal of a campaign or a sweep: lines that are added as the work goes on, so a crash loses none."""

import io
from pathlib import Path
from typing import Any, ClassVar, Self

import pyarrow as pa

from ..traces import RunFolder
from ..traces.run import LineWriter, read_lines
from ..traces.run.files import lock_folder, open_for_appending, replace_whole
from ..traces.run.versioned import check_format
from ..traces.writing import write_csv


class Journal:
    """It is `WORK.jsonl`, whose first line has `WORK_format`. Only one command at a time can hold it."""

    WORK: ClassVar[str]
    FORMAT: ClassVar[int]
    LINE: ClassVar[Any]

    def __init__(self, folder: Path) -> None:
        if not self.is_in(folder):
            RunFolder.create(folder, "", owners=())
            open_for_appending(self._path(folder)).close()
        self.folder, self._lock = folder, lock_folder(folder, self.WORK)
        self._found = self.read(folder)
        self._writer = LineWriter(self._path(folder))

    @classmethod
    def is_in(cls, folder: Path) -> bool:
        return cls._path(folder).is_file()

    @classmethod
    def read(cls, folder: Path) -> list[Any]:
        """Without holding it. A folder that is taken by something else is refused."""
        if not cls.is_in(folder):
            RunFolder.check_free(folder)
        if first := next(read_lines(cls._path(folder)), None):
            check_format(folder, first.get(f"{cls.WORK}_format"), cls.FORMAT)
        return list(read_lines(cls._path(folder), cls.LINE))

    @classmethod
    def _path(cls, folder: Path) -> Path:
        return folder / f"{cls.WORK}.jsonl"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()
        self._lock.close()


def replace_csv(path: Path, table: pa.Table) -> None:
    """For the tables that are written afresh from a journal."""
    content = io.BytesIO()
    write_csv(content, table)
    replace_whole(path, content.getbuffer())
