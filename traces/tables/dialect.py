"""Telling from its first lines how a text file separates its cells."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...base import InputError
from .header import Opening, Row, find_opening, is_comment, is_value

SPACES = " "
ONE_COLUMN = "\x1f"  # the unit separator, which no table holds
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_SAMPLE_LINES = 8
_LONGEST_CELL = 2**17  # the csv module's limit


@dataclass(frozen=True)
class Dialect:
    separator: str
    rows: list[Row]
    """The first lines, split."""
    opening: Opening


def find_dialect(path: Path, lines: Sequence[str], decimal: str | None) -> Dialect:
    """The separator is the one that leaves the most digits in cells that look like values."""
    sample = [line for line in lines if re.search(r"\d", line) and not is_comment(line)]
    sample = sample[len(sample) // 2 :][-_SAMPLE_LINES:]  # clear of any title
    digits = {separator: _digits_in_values(_split(sample, separator)) for separator in _SEPARATORS}
    if any(re.search("[,;|]", cell) and not is_value(cell) for row in _split(sample, SPACES) for cell in row):
        del digits[SPACES]  # its spaces are within dates or words
    separator = max(digits, key=lambda separator: digits[separator])
    if not digits[separator][1] or (separator == "," and _is_one_column(path, lines, decimal)):
        separator = ONE_COLUMN
    rows = _split(lines, separator)
    if not (opening := find_opening(rows)):
        problem = "has no rows of numbers" if any(map(str.strip, lines)) else "is empty"
        raise InputError(f"{path} {problem}; it needs a row for each probe")
    return Dialect(separator, rows, opening)


def _split(lines: Sequence[str], separator: str) -> list[Row]:
    def cells(line: str) -> Row:
        if separator == SPACES:
            line = re.sub(r"^[#%]\s+", "#", line.replace("\t", " ").strip())
        if len(line) > _LONGEST_CELL and max(map(len, line.replace('"', "").split(separator))) > 2**10:
            return [line[:80]]
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]

    try:
        return [cells(line) for line in lines]
    except csv.Error:
        return []


def _digits_in_values(rows: Sequence[Row]) -> tuple[int, bool]:
    """Also whether the separator occurs, which wins a tie."""
    digits = sum(sum(map(str.isdecimal, cell)) for row in rows for cell in row if is_value(cell))
    return digits, any(len(row) > 1 for row in rows)


def _is_one_column(path: Path, lines: Sequence[str], decimal: str | None) -> bool:
    """Whether lines such as `-32,144` are one number each."""
    opening = find_opening(_split(lines, ","))
    if opening is None or opening.width > 2:
        return False
    body = [line.strip() for line in lines[opening.first_row :] if line.strip()]
    if not all(is_value(line) or "," not in line for line in body):
        return False
    if decimal:
        return decimal == "comma"
    if opening.header:
        return len(opening.header) == 1
    above = [line for line in lines[: opening.first_row] if line.strip()]
    # Nobody writes the whole number 62 as 062, or leaves out the second of two columns without its comma.
    if any(re.search(r",0\d|^[-+]?\d+$", line) for line in body) or (above and "," not in above[-1]):
        return True
    raise InputError(
        f"{path}: lines such as {body[0][:40]!r} could be one number with a decimal comma, or two columns; "
        "settle it with --decimal comma or --decimal point"
    )
