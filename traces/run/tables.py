"""A table that grows: a folder of Parquet files, which pandas opens as one at any moment.

Parquet cannot be appended to. So the newest rows go to small pieces in the subfolder `N`, and once there are
enough of them they are written again as the one part `N.parquet`.
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from ...base import Complexes, InputError
from .files import hidden, replace_whole

Columns = Mapping[str, NDArray[Any] | str | float]
"""Arrays of one length. A lone number or text stands for every row."""

_PART_ROWS = 8192
_MOST_PIECES = 512


def complex_columns(name: str, values: Complexes) -> Columns:
    """complex64 (rows, n) as the columns `NAME_re_0, ...` and `NAME_im_0, ...`."""
    parts = {"re": np.ascontiguousarray(values.real.T), "im": np.ascontiguousarray(values.imag.T)}
    return {f"{name}_{part}_{i}": column for part, rows in parts.items() for i, column in enumerate(rows)}


def count_rows(columns: Columns) -> int:
    return next(len(column) for column in columns.values() if isinstance(column, np.ndarray))


class TableWriter:
    """Rows that could not be written stay in hand until a part is due, and are then given up."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._part = 1 + max((int(path.stem) for path in folder.glob("[0-9]*")), default=0)
        self._pieces: list[pa.RecordBatch] = []
        self._pending: list[Columns] = []
        self.lost_rows = 0

    def add(self, columns: Columns) -> None:
        self._pending.append(columns)

    def flush(self, *, is_last: bool = False) -> None:
        fresh = [_batch(self._pending)] if self._pending else []
        batches = self._pieces + fresh
        is_full = sum(map(len, batches)) >= _PART_ROWS or len(batches) >= _MOST_PIECES
        pieces = self._folder / f"{self._part:06}"
        if batches and (is_full or is_last):
            self._part, self._pieces, self._pending = self._part + 1, [], []
            try:
                _write(pieces.with_suffix(".parquet"), batches, is_durable=pieces.exists())
            except OSError:
                self.lost_rows += sum(map(len, fresh))
                raise
            if pieces.exists():
                shutil.rmtree(pieces.rename(hidden(pieces)))
        elif fresh:
            pieces.mkdir(mode=0o700, exist_ok=True)
            _write(pieces / f"{len(batches):03}.parquet", fresh)
            self._pieces, self._pending = batches, []


def read_table(folder: Path, columns: Sequence[str] | None = None) -> pa.Table | None:
    """None if not a row was written."""
    files = []
    for entry in sorted(folder.glob("[0-9]*")):
        if entry.is_file():
            files.append(entry)
        elif not entry.with_suffix(".parquet").exists():  # else a crash came just before the pieces went
            files += sorted(entry.glob("[0-9]*"))
    try:
        return parquet.read_table(files, columns=columns, partitioning=None) if files else None
    except pa.ArrowInvalid as error:
        raise InputError(f"the table {folder} is damaged: {error}") from error


def _batch(additions: list[Columns]) -> pa.RecordBatch:
    lengths = list(map(count_rows, additions))
    arrays = {}
    for name, first in additions[0].items():
        parts = [columns[name] for columns in additions]
        is_array = isinstance(first, np.ndarray)
        arrays[name] = _array(np.concatenate(parts) if is_array else np.repeat(np.array(parts), lengths))
    return pa.record_batch(arrays)


def _array(values: NDArray[Any]) -> pa.Array:
    """From its buffer, since `pa.array` would import pandas in the middle of a run."""
    if values.dtype.kind == "U":
        words, choices = np.unique(values, return_inverse=True)
        encoded = [word.encode() for word in words]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
        return pa.Array.from_buffers(pa.string(), len(words), buffers).take(_array(choices))
    content = np.packbits(values, bitorder="little") if values.dtype == bool else values
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(content)]
    )


def _write(path: Path, batches: list[pa.RecordBatch], *, is_durable: bool = False) -> None:
    content = pa.BufferOutputStream()
    # Measurements are mostly noise, so compression and dictionaries would only cost time.
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    parquet.write_table(pa.Table.from_batches(batches), content, store_schema=False, **options)
    replace_whole(path, memoryview(content.getvalue()), is_durable=is_durable)
