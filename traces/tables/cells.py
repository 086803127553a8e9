"""From a column of text to numbers."""

import contextlib
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import compute

from ...base import Floats, InputError
from .arrow import as_floats

MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}")
PADDING = ' \t\xa0"'
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)$"
_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[,.]\d{3}$"


@dataclass(frozen=True)
class Spelling:
    """What is known of a file's decimal mark, from the surest to the least sure."""

    declared: str | None = None
    seen: str | None = None
    """Elsewhere in the file."""
    usual: str = "point"
    """In files with this separator."""


def to_numbers(cells: pa.ChunkedArray, where: str, spelling: Spelling) -> Floats:
    """float64, with NaN for an empty cell. Rows in messages count from the first below the header."""
    if (spelling.declared or spelling.seen or spelling.usual) == "point":
        with contextlib.suppress(pa.ArrowInvalid):
            return as_floats(cells)
    plain = _plain(cells)
    mark = spelling.declared or decimal_mark(plain) or spelling.seen or _usual_mark(plain, where, spelling)
    decimal, grouping = _MARKS[mark], _MARKS[_OTHER[mark]]
    is_grouped = _matches(plain, rf"^[+-]?[1-9]\d{{0,2}}([{grouping} ']\d{{3}})+([{decimal}]\d*)?$")
    if _any(is_grouped):
        plain = compute.if_else(
            is_grouped, compute.replace_substring_regex(plain, f"[{grouping} ']", ""), plain
        )
    is_wrong = compute.match_substring(plain, grouping)
    plain = compute.replace_substring(plain, ",", ".")
    if not _any(is_wrong):
        with contextlib.suppress(pa.ArrowInvalid):
            return as_floats(plain)
    is_number = _matches(plain, _NUMBER)
    row = compute.index(compute.or_(is_wrong, compute.invert(is_number)), True).as_py()
    style = f" with a decimal {mark}" * is_number[row].as_py()
    raise InputError(
        f"{where}, row {row + 1}: {cells[row].as_py()[:40]!r} is not a number{style}; "
        "correct it, or leave the cell empty if it is missing"
    )


def decimal_mark(cells: pa.ChunkedArray) -> str | None:
    """The mark that these cells show to be the decimal one, if they show one and no other."""
    cells = cells.filter(compute.invert(_matches(cells, _EITHER_WAY)))
    shown = [
        mark
        for mark, own, other in (("point", ".", ","), ("comma", ",", "."))
        if _any(
            _matches(cells, rf"^[+-]?([\d{other} ']*[{own}]\d+([eE][+-]?\d+)?|\d+([{other}]\d{{3}}){{2,}})$")
        )
    ]
    return shown[0] if len(shown) == 1 else None


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    plain = compute.utf8_lower(cells)
    plain = compute.if_else(compute.is_in(plain, pa.array(MISSING)), None, plain)
    if _any(_matches(plain, r"[^\d.,e+-]")):
        for odd, usual in (
            ("[\u2212\u2013]", "-"),
            ("[\xa0\u202f\u2009]", " "),
            ("\u2019", "'"),
            ("^'| ?dbm?$", ""),
        ):
            plain = compute.replace_substring_regex(plain, odd, usual)
    return plain


def _usual_mark(plain: pa.ChunkedArray, where: str, spelling: Spelling) -> str:
    """For a column whose marks could all be read either way, as in 1,234."""
    doubtful = plain.filter(_matches(plain, _EITHER_WAY))
    if not len(doubtful):
        return spelling.usual
    example = doubtful[0].as_py()
    mark = "comma" if "," in example else "point"
    # Grouping would show as 999 beside 1,000.
    if mark == spelling.usual == "point" or (
        spelling.usual == "comma" and not _any(_matches(plain, r"^[+-]?\d+$"))
    ):
        return mark
    raise InputError(
        f"{where}: the {mark} in {example!r} could mark decimals or thousands; "
        f"settle it with --decimal {mark} or --decimal {_OTHER[mark]}"
    )


def _matches(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return compute.match_substring_regex(cells, pattern)


def _any(flags: pa.ChunkedArray) -> bool:
    return bool(compute.any(flags).as_py())
