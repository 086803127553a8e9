"""A table that grows: a folder of Parquet files, which pandas opens as one at any moment.

Parquet cannot be appended to. So the newest rows go to small pieces in the subfolder `N`, and once there are
enough of them they are written again as the one part `N.parquet`.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from ...base import Complexes, Floats, InputError
from .files import hidden, replace_whole

Columns = Mapping[str, NDArray[Any] | str | float]
"""Arrays of one length. A lone number or text stands for every row, and a matrix for numbered columns."""

_PART_ROWS = 8192
_MOST_PIECES = 512


def complex_columns(name: str, values: Complexes) -> dict[str, Floats]:
    """complex64 (rows, n) as the columns `NAME_re_0, ...` and `NAME_im_0, ...`."""
    return {**_columns(f"{name}_re", values.real), **_columns(f"{name}_im", values.imag)}


def complex_values(table: pa.Table, name: str) -> Complexes:
    """The inverse of `complex_columns`."""
    count = sum(column.startswith(f"{name}_re_") for column in table.column_names)
    parts = [table[f"{name}_{part}_{i}"].to_numpy() for i in range(count) for part in ("re", "im")]
    return np.column_stack(parts).view(np.complex64)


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
        is_full |= sum(map(len, fresh)) >= _PART_ROWS / 4  # at that pace, writing it twice would not pay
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


def read_parts(folder: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """The rows in order, a file at a time."""
    for entry in sorted(folder.glob("[0-9]*")):
        if entry.is_dir() and entry.with_suffix(".parquet").exists():
            continue  # a crash came just before the pieces went
        for path in sorted(entry.glob("[0-9]*")) if entry.is_dir() else [entry]:
            try:
                yield parquet.ParquetFile(path).read(columns, use_threads=False)
            except (pa.ArrowInvalid, OSError) as error:
                raise InputError(f"cannot read {path}: {error}") from error


def read_table(folder: Path, columns: Sequence[str] | None = None) -> pa.Table | None:
    """None if not a row was written."""
    parts = list(read_parts(folder, columns))
    return pa.concat_tables(parts) if parts else None


def _batch(additions: list[Columns]) -> pa.RecordBatch:
    lengths = list(map(count_rows, additions))
    arrays: dict[str, pa.Array] = {}
    for name, first in additions[0].items():
        parts = [columns[name] for columns in additions]
        is_array = isinstance(first, np.ndarray)
        values = np.concatenate(parts) if is_array else np.repeat(np.array(parts), lengths)
        flat = _columns(name, values)
        arrays |= {name: _array(column) for name, column in flat.items()}
    # A lost value is NaN, and columns that cannot be null are written twice as fast.
    schema = pa.schema(pa.field(name, array.type, nullable=False) for name, array in arrays.items())
    return pa.record_batch(list(arrays.values()), schema)


def _columns(name: str, values: NDArray[Any]) -> Mapping[str, NDArray[Any]]:
    if values.ndim == 1:
        return {name: values}
    if np.iscomplexobj(values):
        return complex_columns(name, values)
    return {f"{name}_{i}": column for i, column in enumerate(np.ascontiguousarray(values.T))}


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
