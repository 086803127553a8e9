"""A file's columns, found by name and converted only when they are asked for."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ...base import Floats, InputError
from ..settings import TableSettings
from ..trace import Dropped
from . import clock
from .cells import Spelling, to_numbers

LARGEST_BYTES = 2**31
MOST_COLUMNS = 20_000

Column: TypeAlias = NDArray[Any] | pa.ChunkedArray
"""Numbers or dates as an array, or text as Arrow strings."""


@dataclass
class Table:
    path: Path
    names: tuple[str, ...]
    """As `plain_name` spells them."""
    columns: Sequence[Column]
    """The variables of a MATLAB or NumPy file may differ in length."""
    settings: TableSettings = field(default_factory=TableSettings)
    spelling: Spelling = field(default_factory=Spelling)
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was assumed in reading the columns so far."""

    def select(self, wanted: str) -> list[str]:
        """The columns meant by `name`, `a,b`, `first..last` or `pattern*`; none if any part is unknown.

        A name also stands for its numbered columns, and a number for the column in that place.
        """
        if plain_name(wanted) in self._places and not re.search(r"[*?]|\.\.|\d,\d", wanted):
            return [plain_name(wanted)]
        parts = [self._select_part(part.strip()) for part in wanted.split(",")]
        return list(dict.fromkeys(name for part in parts for name in part)) if all(parts) else []

    def numbers(self, name: str) -> Floats:
        """float64 (rows,), with NaN for a missing value. Complex values give their magnitude."""
        column, where = self._column(name), self._where(name)
        if not isinstance(column, np.ndarray):
            values = to_numbers(column, where, self.spelling)
        elif column.dtype.kind == "c":
            values = np.abs(column).astype(float)
            self._note(f"{self.path.name} is complex, and raw phase is not reciprocal: took the magnitudes.")
        elif column.dtype.kind in "mM":
            raise InputError(f"{where} holds times, not measurements; choose another")
        else:
            values = np.asarray(column, float)
        if (is_infinite := np.isinf(values)).any():
            row = int(is_infinite.argmax()) + 1
            raise InputError(f"{where}, row {row}: the value is infinite; empty the cell if it is missing")
        return values

    def labels(self, name: str) -> NDArray[np.str_]:
        """(rows,) of text, such as the names of vehicles. A missing one is empty."""
        column = self._column(name)
        cells = pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column
        return np.array(cells.cast(pa.string()).fill_null("").to_pylist(), str)

    def times(self, *names: str, unit: str | None = None) -> Floats:
        """Seconds, since 1970 if they are dates. Two columns are a date and a time, and six a date vector."""
        columns, where = [self._column(name) for name in names], self._where(names[0])
        is_text = [not isinstance(column, np.ndarray) for column in columns]
        if len(names) == 6:
            return clock.from_date_vectors([self.numbers(name) for name in names], where)
        if len(names) == 2 and all(is_text):
            columns = [compute.binary_join_element_wise(*columns, " ")]
        if len(columns) != 1:
            raise InputError(
                f"{self.path}: {listed(names)} are not one time; give --time one column, a date and a time "
                "of day, or six columns from year to second"
            )
        if is_text[0] and clock.are_dates(columns[0]):
            return clock.from_text(columns[0], where, self.settings.date_order)
        if not is_text[0] and columns[0].dtype.kind in "mM":
            return clock.from_stamps(columns[0])
        values = self.numbers(names[0])
        if not (unit := unit or clock.unit_in_name(names[0])):
            unit = clock.unit_of_values(values, where)
            if unit != "s":
                self._note(f"{where}: read as dates that count in {unit}; --time-unit overrules that.")
        return clock.from_numbers(values, unit)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(name, []).append(place)
        return places

    def _column(self, name: str) -> Column:
        if not (places := self._places.get(name)):
            raise InputError(f"{self.path} has no column named {name}; it has {listed(self.names)}")
        if len(places) > 1:
            raise InputError(f"{self.path} has two columns named {name}; rename one")
        return self.columns[places[0]]

    def _select_part(self, part: str) -> list[str]:
        if ".." in part:
            first, last = (self._select_part(end) for end in part.split("..", 1))
            if not first or not last:
                return []
            return list(self.names[self._places[first[0]][0] : self._places[last[-1]][0] + 1])
        if "*" in part or "?" in part:
            pattern = re.sub(r"[^\w*?]+", "_", part.lower())
            return [name for name in self.names if fnmatchcase(name, pattern)]
        stem = plain_name(part)
        if stem in self._places:
            return [stem]
        if stem.isdecimal() and len(stem) < 9 and not self.names[0][0].isdecimal():
            return list(self.names[int(stem) - 1 : int(stem)])
        return [name for name in self.names if re.fullmatch(rf"{stem}(_\d+)+", name)]

    def _where(self, name: str) -> str:
        return f"{self.path}, column {name}"

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def plain_name(name: str) -> str:
    """Lower case, with one underscore for each run of spaces and punctuation: `ED RSSI` is `ed_rssi`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def column_names(header: Sequence[str], path: Path) -> tuple[str, ...]:
    """A column without a name is called by its place, from 1."""
    refuse_if_wide(path, len(header))
    return tuple(plain_name(name) or str(place) for place, name in enumerate(header, 1))


def listed(names: Sequence[str], most: int = 12) -> str:
    shown = [name[:30] for name in names]
    return ", ".join(shown if len(shown) <= most else [*shown[: most - 2], "...", shown[-1]])


def refuse_if_large(path: Path, size_bytes: int) -> None:
    if size_bytes > LARGEST_BYTES:
        raise InputError(f"{path} holds more than the limit of {LARGEST_BYTES // 2**30} GiB; split it")


def refuse_if_wide(path: Path, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{path} has {columns:,} columns, over the limit of {MOST_COLUMNS:,}; save it with a row a probe"
        )


@contextlib.contextmanager
def expecting(path: Path, kind: str) -> Iterator[None]:
    """The readers of binary formats raise errors of many types for a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as {kind} ({str(error)[:120]}); save it again, or correct its ending"
        ) from error
