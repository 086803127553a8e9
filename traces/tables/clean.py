"""The quick way through a text table whose cells are all plain: straight to numbers, on every core."""

import mmap
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from .arrow import as_floats
from .cells import PADDING, Spelling
from .dialect import Dialect
from .header import is_comment
from .table import Column

_PIECE_BYTES = 2**21
_LEAST_CELL_BYTES = 2
_MISSING = ["", "NA", "N/A", "#N/A", "NULL", "null", "None"]


def read_clean(path: Path, dialect: Dialect, spelling: Spelling) -> list[Column] | None:
    """None if anything in the file needs a closer look."""
    width, mark = dialect.opening.width, spelling.declared or spelling.seen
    rows = [row for row in dialect.rows[dialect.opening.first_row :] if len(row) == width]
    if not rows or (mark == "comma" and dialect.separator == ","):
        return None
    point = "," if mark == "comma" else "."
    is_numeric = [all(_is_plain_number(cell, point) for cell in cells) for cells in zip(*rows, strict=True)]
    if not is_numeric[0] and (not any(is_numeric) or any(is_comment(row[0]) for row in rows)):
        return None
    with path.open("rb") as file:
        text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if not mark and spelling.usual == "comma" and max(text.find(b"."), text.find(b",")) >= 0:  # as in 1.000
        return None
    types = {str(place): pa.float64() if flag else pa.string() for place, flag in enumerate(is_numeric)}
    conversion = arrow_csv.ConvertOptions(
        column_types=types, null_values=_MISSING, strings_can_be_null=True, decimal_point=point
    )
    pool = ThreadPoolExecutor(pa.cpu_count())
    try:
        pieces = pool.map(partial(_parse, dialect, conversion, pa.py_buffer(text)), _pieces(text, width))
        return _join(pieces, is_numeric, most_rows=len(text) // (_LEAST_CELL_BYTES * width) + 1)
    except pa.ArrowInvalid:
        return None
    finally:
        pool.shutdown(cancel_futures=True)


def _pieces(text: mmap.mmap, width: int) -> Iterator[slice]:
    """Whole lines. Small pieces use the same memory in turn, and fresh pages cost as much as the parsing."""
    start, size = 0, max(_PIECE_BYTES, 2**14 * width)
    while start < len(text):
        stop = text.find(b"\n", start + size) + 1 or len(text)
        yield slice(start, stop)
        start = stop


def _parse(dialect: Dialect, conversion: arrow_csv.ConvertOptions, text: pa.Buffer, piece: slice) -> pa.Table:
    reading = arrow_csv.ReadOptions(
        use_threads=False,
        block_size=min(piece.stop - piece.start + 1, 2**31 - 1),
        skip_rows=0 if piece.start else dialect.opening.first_row,
        column_names=[str(place) for place in range(dialect.opening.width)],
    )
    parsing = arrow_csv.ParseOptions(delimiter=dialect.separator)
    return arrow_csv.read_csv(pa.BufferReader(text[piece]), reading, parsing, conversion)


def _join(pieces: Iterator[pa.Table], is_numeric: list[bool], most_rows: int) -> list[Column] | None:
    # Only the pages that are filled take up memory.
    numbers = {place: np.empty(most_rows) for place, flag in enumerate(is_numeric) if flag}
    texts: dict[int, list[pa.Array]] = {place: [] for place, flag in enumerate(is_numeric) if not flag}
    rows = 0
    for piece in pieces:
        cells = piece.columns
        has_gaps = all(column.null_count for column in cells)
        has_empty_row = has_gaps and compute.any(reduce(compute.and_, map(compute.is_null, cells))).as_py()
        if has_empty_row or rows + len(piece) > most_rows:
            return None
        for place, column in numbers.items():
            as_floats(cells[place], out=column[rows : rows + len(piece)])
        for place, chunks in texts.items():
            chunks += compute.utf8_trim(cells[place], PADDING).chunks
        rows += len(piece)
    return [
        numbers[place][:rows] if flag else pa.chunked_array(texts[place], pa.string())
        for place, flag in enumerate(is_numeric)
    ]


def _is_plain_number(cell: str, point: str) -> bool:
    pattern = rf"[-+]?(nan|(\d+[{point}]?\d*|[{point}]\d+)(e[-+]?\d+)?)"
    return cell in _MISSING or (len(cell) < 64 and bool(re.fullmatch(pattern, cell, re.IGNORECASE)))
