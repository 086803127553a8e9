"""Reading a table of two-way measurements from a CSV or TSV file, as people and spreadsheets save them."""

import codecs
import csv
import io
import re
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from ..base import Floats, InputError
from .cells import refuse_grouping_points, to_numbers, to_times
from .settings import TraceSettings
from .trace import Trace

LARGEST_FILE_BYTES = 2**31
_HEADER_SEARCH_LINES = 50
_SEPARATORS = ",;\t| "
_END_COLUMN = re.compile(r"(alice|bob)(?:_?(\d+))?")
_EVE_NUMBER = re.compile(r"eve_?(\d+)(?=_)|eve(\d+)")


def read_trace(path: Path, settings: TraceSettings | None = None) -> Trace:
    """Read the columns `alice` and `bob` (or `alice_0`, ...), and any `eve...`, `probe` and `time`."""
    trace = _parse(path, _read_text(path))
    pa.default_memory_pool().release_unused()  # the cells as text take several times the numbers' memory
    return trace


def _parse(path: Path, text: bytes) -> Trace:
    header_line, separator, names = _find_header(path, text)
    wanted = [
        name
        for name in names
        if _END_COLUMN.fullmatch(name) or name.startswith("eve") or name in ("time", "probe")
    ]
    if repeated := [name for name in wanted if wanted.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]}; rename one")
    cells = _read_cells(path, text, header_line, separator, names, wanted)

    if separator == ";":
        for name in wanted:
            refuse_grouping_points(cells[name], f"{path}, column {name}")

    def numbers(columns: list[str]) -> Floats:
        return np.column_stack([to_numbers(cells[name], f"{path}, column {name}") for name in columns])

    alice, bob = (_columns_of(end, wanted) for end in ("alice", "bob"))
    if [name[5:].strip("_") for name in alice] != [name[3:].strip("_") for name in bob]:
        raise InputError(
            f"{path} has the columns {_listed(alice)} for Alice but {_listed(bob)} for Bob; "
            "each of hers needs one of his with the same number"
        )
    eves: dict[str, list[str]] = {}
    for name in wanted:
        if name.startswith("eve"):
            number = _EVE_NUMBER.match(name)
            eves.setdefault(f"eve{number[1] or number[2]}" if number else "eve", []).append(name)
    return Trace(
        numbers(alice),
        numbers(bob),
        {eve: numbers(columns) for eve, columns in eves.items()},
        numbers(["probe"])[:, 0] if "probe" in wanted else None,
        to_times(cells["time"], f"{path}, column time") if "time" in wanted else None,
        {eve: tuple(columns) for eve, columns in eves.items()},
    )


def _read_text(path: Path) -> bytes:
    """The file as UTF-8."""
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {LARGEST_FILE_BYTES // 2**30} GiB; split it")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give the path of a CSV file") from error
    if b"\0" in content[:4096]:
        raise InputError(f"{path} is not a UTF-8 text file; save it as CSV in UTF-8")
    return content.removeprefix(codecs.BOM_UTF8)


def _find_header(path: Path, text: bytes) -> tuple[int, str, list[str]]:
    """The first line that names Alice and Bob, its separator, and its names in lower case."""
    lines = list(
        islice(io.TextIOWrapper(io.BytesIO(text), errors="replace", encoding="utf-8"), _HEADER_SEARCH_LINES)
    )
    closest: tuple[int, int, list[str]] = (0, 0, [])
    # A title may well say "Alice and Bob", so spaces separate columns only if nothing else does.
    for separator in _SEPARATORS:
        for number, line in enumerate(lines):
            if len(line) > 2**17 or line.isspace():
                continue
            cells = next(csv.reader([line.rstrip("\n")], delimiter=separator))
            names = [re.sub(r"[\s-]+", "_", cell.strip(" \t\xa0\"'#").lower()) for cell in cells]
            ends = {match[1] for name in names if (match := _END_COLUMN.fullmatch(name))}
            if len(ends) == 2:
                return number, separator, names
            if not closest[2] or ((len(ends), len(names)) > closest[:2] and separator != " "):
                closest = (len(ends), len(names), names)
    if not closest[2]:
        raise InputError(f"{path} is empty; it needs a header with the columns alice and bob, and rows below")
    missing = [end for end in ("alice", "bob") if not _columns_of(end, closest[2])]
    raise InputError(
        f"{path} has no column named {' or '.join(missing)} (its header seems to be: {_listed(closest[2])}); "
        "name the two ends' columns alice and bob, or alice_0, bob_0, ... for vectors"
    )


def _read_cells(
    path: Path, text: bytes, header_line: int, separator: str, names: list[str], wanted: list[str]
) -> pa.Table:
    """The wanted columns as text, without the rows that are blank in all of them."""
    unique_names = [name if name in wanted else f" {index}" for index, name in enumerate(names)]
    ragged: list[str] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        content = row.text.strip(_SEPARATORS + '"')
        if content and not content.startswith("#"):
            ragged.append(f"line {row.number} has {row.actual_columns} cells and the header has {len(names)}")
        return "error" if ragged else "skip"

    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(text if text.endswith(b"\n") else text + b"\n"),
            arrow_csv.ReadOptions(use_threads=False, skip_rows=header_line + 1, column_names=unique_names),
            arrow_csv.ParseOptions(
                delimiter=separator, invalid_row_handler=on_ragged, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
        )
    except pa.ArrowInvalid as error:
        cause = f"{ragged[0]}; fix or remove that line" if ragged else f"{error}; save it as CSV in UTF-8"
        raise InputError(f"{path}: {cause}") from error
    cells = pa.table({name: compute.utf8_trim_whitespace(cells[name]) for name in wanted})
    is_filled = reduce(compute.or_, (compute.not_equal(column, "") for column in cells.columns))
    return cells.filter(is_filled)


def _columns_of(end: str, names: list[str]) -> list[str]:
    matches = [match for name in names if (match := _END_COLUMN.fullmatch(name)) and match[1] == end]
    return [match[0] for match in sorted(matches, key=lambda match: int(match[2] or -1))]


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:8]) + ", ..." * (len(names) > 8)
