"""Finding the header and the first row of values among the opening rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .cells import MISSING

OPENING_ROWS = 200
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUE = re.compile(
    r"'?[-+\u2212\u2013]?(inf|[.,]?\d+([.,]\d*|([.,' \xa0\u202f\u2019]\d{3})+([.,]\d+)?)?(e[+-]?\d+)?)"
    r"( ?dbm?)?"
    rf"|(\d{{1,4}}[-/. ](\d\d?|{_MONTH})[-/. ]\d{{1,4}}|{_MONTH} \d\d?,? \d{{4}})?"
    r"[ t]?(\d\d?:\d\d(:\d\d)?([.,]\d+)?\s?([ap]m|z|utc|[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[\[(].*[\])]|[mun\N{MICRO SIGN}]?s|sec|db[mi]?|dbfs|[kmg]?hz|m|ft|deg|#|[-=]*", re.IGNORECASE
)

Row = Sequence[str]


@dataclass(frozen=True)
class Opening:
    header: Row | None
    first_row: int
    """The index of the first row below the header and its units."""
    width: int
    filled_width: int
    """Without the empty columns that a separator at the end of each line makes."""


def is_value(cell: str) -> bool:
    """Whether it looks like a number, a date or a time."""
    return 0 < len(cell) < 64 and bool(_VALUE.fullmatch(cell))


def _body_of(rows: Sequence[Row]) -> list[Row]:
    """The later rows that hold values, which no title or header is among."""
    with_values = [row for row in rows if any(map(is_value, row)) and not is_comment(row[0])]
    return with_values[len(with_values) // 2 :]


def is_comment(cell: str) -> bool:
    return cell.startswith(("#", "%")) and not re.match(r"#[A-Z/0]+[!?]?$", cell)  # but #N/A is a cell


def find_opening(rows: Sequence[Row]) -> Opening | None:
    """The cells must be stripped of spaces. None if there are no values."""
    if not (body := _body_of(rows)):
        return None
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width]
    filled_width = max(place + 1 for row in body for place, cell in enumerate(row) if cell)
    numeric = [
        place
        for place, cells in enumerate(zip(*body, strict=True))
        if sum(map(is_value, cells)) > sum(map(_is_word, cells))
    ]
    header, most_words, first_values = None, 1, None
    for index, row in enumerate(rows):
        cells = [row[place] if place < len(row) else "" for place in numeric]
        words, values = sum(map(_is_word, cells)), sum(map(is_value, cells))
        if not words and len(row) == width and any(row) and not is_comment(row[0]):
            first_values = index if first_values is None else first_values
            if values > len(cells) / 2:
                break
        is_filled = words + values > len(cells) / 2 or (cells and not cells[0] and all(cells[1:]))
        has_header = header is not None and not is_comment(rows[header][0])
        is_note = has_header and (not row or _is_units(row) or is_comment(row[0]))
        if words >= most_words and is_filled and not is_note:
            header, most_words = index, words
    if header is None:
        return Opening(None, first_values or 0, width, filled_width)
    has_units = header + 1 < len(rows) and _is_units(rows[header + 1])
    return Opening(rows[header], header + 1 + has_units, width, filled_width)


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_value(cell)


def _is_units(row: Row) -> bool:
    return any(map(_is_word, row)) and all(map(_UNIT.fullmatch, row))
