"""Two-way measurements as arrays, wherever they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..base import Flags, Floats


@dataclass(frozen=True)
class Dropped:
    rows: int
    file: str
    why: str


@dataclass(frozen=True)
class Origin:
    """How files became a trace."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For each role, where it was found."""
    join: str | None = None
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trace:
    """One row a probe. Measurements are float (rows, columns), with NaN for a missing value."""

    alice: Floats
    bob: Floats
    eves: Mapping[str, Floats]
    probe: Floats | None
    """(rows,): sequence numbers."""
    time_s: Floats | None
    """(rows,)"""
    eve_columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The name of each column of each Eve, such as `eve1_from_alice_0`."""
    origin: Origin = Origin()

    @property
    def order(self) -> Floats | None:
        """What puts the rows in order and shows lost probes: the `times` of `keys.distill`."""
        return self.time_s if self.probe is None else self.probe

    @property
    def is_paired(self) -> Flags:
        """(rows,): whether both ends have every value."""
        return np.asarray(~(np.isnan(self.alice).any(axis=1) | np.isnan(self.bob).any(axis=1)))

    @property
    def seconds(self) -> float | None:
        span = np.nan if self.time_s is None else np.fmax.reduce(self.time_s) - np.fmin.reduce(self.time_s)
        return None if np.isnan(span) else float(span)

    def columns(self) -> dict[str, Floats]:
        """Every (rows,) column, under the name by which a table is read without options."""
        keys = {"probe": self.probe, "time": self.time_s}
        named = {name: column for name, column in keys.items() if column is not None}
        for role, table in {"alice": self.alice, "bob": self.bob, **self.eves}.items():
            names = self.eve_columns.get(role) or numbered(role, table.shape[1])
            named |= dict(zip(names, table.T, strict=True))
        return named


def numbered(name: str, count: int) -> tuple[str, ...]:
    return (name,) if count == 1 else tuple(f"{name}_{index}" for index in range(count))
