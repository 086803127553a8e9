"""Reading CSV, TSV and plain columns of numbers."""

import codecs
import io
import re
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from ...base import InputError
from ..settings import TableSettings
from ..trace import Dropped
from .arrow import of_texts
from .cells import PADDING, Spelling, decimal_mark
from .clean import read_clean
from .dialect import ONE_COLUMN, SPACES, Dialect, find_dialect
from .header import OPENING_ROWS, Opening, Row, is_comment
from .table import Column, Table, column_names

_OPENING_BYTES = 2**20
_NOT_TEXT = re.compile(rb"[\x00-\x08\x7f]")


def read_text(path: Path, settings: TableSettings) -> Table:
    dialect = find_dialect(path, _first_lines(path), settings.decimal)
    opening = dialect.opening
    names = names_of(path, opening)
    sample = of_texts([cell for row in dialect.rows[opening.first_row :] for cell in row])
    usual = "comma" if dialect.separator in (";", ONE_COLUMN) else "point"
    spelling = Spelling(settings.decimal, decimal_mark(sample), usual)
    table = Table(path, names, [], settings, spelling)
    if not opening.header and (skipped := sum(map(any, dialect.rows[: opening.first_row]))):
        table.dropped.append(Dropped(skipped, path.name, "stand above the values"))
    table.columns = read_clean(path, dialect, spelling) or tidy(
        table, _read_cells(path, dialect, table.dropped), opening.header
    )
    return table


def names_of(path: Path, opening: Opening) -> tuple[str, ...]:
    header = list(opening.header or ())
    if any(header[opening.width :]) or 0 < len(header) < opening.filled_width:
        raise InputError(
            f"{path}: the header has {len(header)} cells and the rows below have {opening.width}; "
            "give each column one name, and separate cells with semicolons if the numbers have decimal commas"
        )
    return column_names((header + [""] * opening.width)[: opening.width], path)


def tidy(table: Table, cells: list[pa.ChunkedArray], header: Row | None) -> list[Column]:
    """Without spaces around the cells, empty rows, comments, or the header again where logs were joined."""
    cells = [compute.utf8_trim(column, PADDING) for column in cells]
    is_kept = reduce(compute.or_, (compute.not_equal(column, "") for column in cells))
    marked = cells[0].filter(compute.match_substring_regex(cells[0], "^[#%]")).unique().to_pylist()
    is_comment_row = compute.is_in(cells[0], pa.array(filter(is_comment, marked), pa.string()))
    is_kept = compute.and_not(is_kept, is_comment_row)
    if header:
        is_header = reduce(compute.and_, map(compute.equal, cells, header))
        if repeats := compute.sum(is_header).as_py():
            table.dropped.append(Dropped(repeats, table.path.name, "repeat the header"))
            is_kept = compute.and_not(is_kept, is_header)
    return [compute.if_else(compute.equal(column, ""), None, column).filter(is_kept) for column in cells]


def _first_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        start = file.read(_OPENING_BYTES)
    if _NOT_TEXT.search(start[:4096]):
        raise InputError(
            f"{path} is not UTF-8 text; save it as CSV in UTF-8, or give it its format's ending "
            "(for raw IQ, give --iq-format)"
        )
    lines = io.StringIO(start.decode("utf-8-sig", "replace"), newline=None).read().split("\n")
    if len(start) == _OPENING_BYTES and len(lines) < 4:
        raise InputError(
            f"{path} has lines of over {_OPENING_BYTES // 2**12} KiB; save it with a row a probe"
        )
    is_last_whole = len(start) < _OPENING_BYTES
    return lines[: len(lines) - (not is_last_whole)][:OPENING_ROWS]


def _read_cells(path: Path, dialect: Dialect, dropped: list[Dropped]) -> list[pa.ChunkedArray]:
    text = path.read_bytes().removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()
    cut_line = text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :].decode()
    text = _single_spaced(text + b"\n") if dialect.separator == SPACES else text + b"\n"
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        content = row.text.strip(' \t,;|"\x1a')
        if not content or is_comment(content):
            return "skip"
        if row.actual_columns < row.expected_columns and row.text.split() == cut_line.split():
            dropped.append(Dropped(1, path.name, "break off at the end of the file"))
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(place) for place in range(dialect.opening.width)]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(use_threads=False, skip_rows=dialect.opening.first_row, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                invalid_row_handler=on_ragged,
                ignore_empty_lines=False,
                newlines_in_values=True,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path}: {error}; save it as CSV in UTF-8") from error
        raise InputError(
            f"{path}: line {ragged[0].number} has {ragged[0].actual_columns} cells and the others have "
            f"{ragged[0].expected_columns}; fix or remove that line"
        ) from error
    return list(cells.columns)


def _single_spaced(text: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    codes = np.frombuffer(text.replace(b"\t", b" "), np.uint8)
    for step in (1, -1):
        beside = np.roll(codes, step)
        codes = codes[
            (codes != ord(" ")) | ((beside != ord(" ")) & (beside != ord("\n")) & (beside != ord("\r")))
        ]
    return codes.tobytes()
