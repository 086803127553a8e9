"""From a column of text to numbers or times."""

import contextlib
from itertools import product

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ..base import Floats, InputError

_MISSING = pa.array(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"])
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}[,.]\d{3}$"
_DATE_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%d %b %Y",
    "%b %d, %Y",
)
_CLOCK_FORMATS = (" %H:%M:%S", " %I:%M:%S %p", " %H:%M", "")


def to_numbers(cells: pa.ChunkedArray, where: str) -> Floats:
    """float64, with NaN for an empty cell. Rows in messages count from the first below the header."""
    try:
        numbers = _cast(cells)
    except pa.ArrowInvalid:
        numbers = _cast(_plainly_spelt(cells, where))
    if np.isinf(numbers).any():
        row = int(np.isinf(numbers).argmax())
        raise InputError(
            f"{where}, row {row + 1}: {cells[row].as_py()!r} is infinite; empty the cell if it is missing"
        )
    return numbers


def refuse_grouping_points(cells: pa.ChunkedArray, where: str) -> None:
    """For a file in the style that writes a thousand as 1.000."""
    with_point = cells.filter(compute.match_substring(cells, "."))
    is_grouped = compute.match_substring_regex(with_point, _GROUPED)
    has_whole_numbers = compute.any(compute.match_substring_regex(cells, r"^[+-]?\d+$")).as_py()
    if has_whole_numbers and compute.all(is_grouped).as_py():
        raise InputError(
            f"{where}: the point in {with_point[0].as_py()!r} could mark decimals or thousands; "
            "write the numbers without grouping"
        )


def to_times(cells: pa.ChunkedArray, where: str) -> Floats:
    """Seconds, from numbers or from dates and times of day."""
    if not compute.any(compute.match_substring_regex(cells[:100], r"\d[-:/]\d|\d\.\d+\.\d")).as_py():
        return to_numbers(cells, where)
    stamps = compute.if_else(compute.equal(cells, ""), None, cells)
    stamps = compute.replace_substring_regex(stamps, r"^(\d\d?:\d\d)", r"1970-01-01 \1")
    has_zone = compute.any(compute.match_substring_regex(stamps, r":\d\d[.\d]*(Z|[+-]\d\d:?\d\d)$")).as_py()
    with contextlib.suppress(pa.ArrowInvalid):
        return _elapsed(stamps.cast(pa.timestamp("ns", "UTC" if has_zone else None)))

    whole = compute.replace_substring_regex(stamps, r"(:\d\d)[.,]\d+", r"\1")
    fraction = _cast(compute.replace_substring_regex(stamps, r"^.*:\d\d[.,](\d+).*$|^.*$", r"0.\1"))
    readings = []
    for date, clock in product(_DATE_FORMATS, _CLOCK_FORMATS):
        with contextlib.suppress(pa.ArrowInvalid):
            readings.append(_elapsed(compute.strptime(whole, date + clock, "ns")) + fraction)
    if readings and all(np.array_equal(other, readings[0], equal_nan=True) for other in readings):
        return readings[0]
    cause = "could have the day or the month first" if readings else "are not all in one known format"
    raise InputError(
        f"{where}: times such as {stamps.drop_null()[0].as_py()!r} {cause}; write them as seconds or as "
        "2026-03-14 09:26:53.5, or rename the column and it will be ignored"
    )


def _elapsed(stamps: pa.ChunkedArray) -> Floats:
    nanoseconds = stamps.cast(pa.int64())
    return np.asarray(compute.subtract(nanoseconds, compute.min(nanoseconds)).to_numpy() / 1e9)


def _cast(cells: pa.ChunkedArray) -> Floats:
    return np.asarray(cells.cast(pa.float64()).to_numpy(), float)


def _plainly_spelt(cells: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    plain = compute.replace_substring(compute.utf8_lower(cells), "\N{MINUS SIGN}", "-")
    plain = compute.if_else(compute.is_in(plain, _MISSING), None, plain)
    with_comma = plain.filter(compute.match_substring(plain, ","))
    if len(with_comma):
        has_point = compute.any(compute.match_substring(plain, ".")).as_py()
        if has_point or compute.all(compute.match_substring_regex(with_comma, _GROUPED)).as_py():
            raise InputError(
                f"{where}: the comma in {with_comma[0].as_py()!r} could mark decimals or thousands; "
                "write the numbers with a decimal point and no grouping"
            )
        plain = compute.replace_substring(plain, ",", ".")
    row = compute.index(compute.match_substring_regex(plain, _NUMBER), False).as_py()
    if row >= 0:
        raise InputError(
            f"{where}, row {row + 1}: {cells[row].as_py()[:40]!r} is not a number; "
            "correct it, or leave the cell empty if it is missing"
        )
    return plain
