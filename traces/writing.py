"""Writing tables for other tools: CSV that is safe in a spreadsheet, and MATLAB."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from ..base import InputError

# A spreadsheet runs `=...`, `+...`, `-...` and `@...`, and converts `007`, `1-2`, `TRUE` and `Mar 3`.
_WOULD_NOT_STAY_TEXT = (
    r"(?i)^(\PL|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[^\pL\d]*\d)"
)
# Where its separator is a semicolon or a tab, it also starts a cell after each of those.
_FORMULA_WITHIN = r"([;\t\r\n][\s\x22]*)([=+@-])"
_MOMENT = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d$"  # which is a date in any case
_LARGEST_MATLAB_BYTES = 2**31
_BATCH_ROWS = 2**14


def write_csv(file: BinaryIO, table: pa.Table) -> None:
    """NaN becomes an empty cell. Text that a spreadsheet would interpret gets an apostrophe before it."""
    names = _as_text(pa.array(table.column_names, pa.string())).to_pylist()
    texts = [pa.array(names, pa.string()), *(c for c in table.columns if pa.types.is_string(c.type))]
    if not all(compute.all(compute.string_is_ascii(text), min_count=0).as_py() for text in texts):
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes the local code page
    table = table.rename_columns(names)
    with arrow_csv.CSVWriter(file, table.schema) as writer:
        for start in range(0, len(table), _BATCH_ROWS):
            columns = table.slice(start, _BATCH_ROWS).columns
            writer.write(pa.table(list(map(_as_cells, columns)), schema=table.schema))


def table_of_records(records: Sequence[Mapping[str, Any]]) -> pa.Table:
    """A column for every key. One that is not all numbers is text, with JSON for a list or a table."""
    columns = {}
    for name in dict.fromkeys(key for record in records for key in record):
        cells = [record.get(name) for record in records]
        if all(cell is None or isinstance(cell, int | float) for cell in cells):
            columns[name] = pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
        else:
            texts = [
                c if c is None or isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells
            ]
            columns[name] = pa.array(texts, pa.string())
    return pa.table(columns)


def matlab_fields(table: pa.Table) -> dict[str, Any]:
    """`x_0, x_1, ...` become the matrix `x`, `x_re` and `x_im` the complex `x`, and text a char matrix."""
    groups: dict[str, list[pa.ChunkedArray]] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        is_text = pa.types.is_string(column.type)
        stem = re.sub(r"^(?![a-zA-Z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))
        stem = (stem if is_text else re.sub(r"_\d+$", "", stem))[:60]
        while stem in groups and (is_text or pa.types.is_string(groups[stem][0].type)):
            stem += "_"
        groups.setdefault(stem, []).append(column)
    fields = {
        stem: np.array(columns[0].fill_null("").to_pylist(), str)
        if pa.types.is_string(columns[0].type)
        else np.array([column.to_numpy() for column in columns]).T
        for stem, columns in groups.items()
    }
    for stem in [name[:-3] for name in fields if name.endswith("_re") and f"{name[:-3]}_im" in fields]:
        fields[stem] = fields.pop(f"{stem}_re") + 1j * fields.pop(f"{stem}_im")
    return fields


def write_matlab(file: BinaryIO, variables: Mapping[str, Any]) -> None:
    """Version 5, which every MATLAB, Octave and SciPy reads. A mapping becomes a structure."""
    from scipy import io

    for name, value in variables.items():
        if _size_bytes(value) >= _LARGEST_MATLAB_BYTES:
            raise InputError(
                f"{name} would be over MATLAB's 2 GiB for a variable; export to CSV, or read the Parquet "
                "tables with parquetDatastore"
            )
    io.savemat(file, variables, long_field_names=True, oned_as="column")


def _size_bytes(value: Any) -> int:
    return sum(map(_size_bytes, value.values())) if isinstance(value, Mapping) else np.asarray(value).nbytes


def _as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        return compute.if_else(compute.is_nan(column), None, column)
    return _as_text(column) if pa.types.is_string(column.type) else column


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = compute.replace_substring_regex(cells, _FORMULA_WITHIN, r"\1'\2")
    is_at_risk = compute.match_substring_regex(cells, _WOULD_NOT_STAY_TEXT)
    is_at_risk = compute.and_not(is_at_risk, compute.match_substring_regex(cells, _MOMENT))
    return compute.if_else(is_at_risk, compute.binary_join_element_wise("'", cells, ""), cells)
