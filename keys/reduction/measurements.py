"""A user's arrays: checked, laid on an even grid, and cleared of what would blind a predictor."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...base import Flags, Floats, InputError, Ints
from ..quantizers import lattice_spacing

FEWEST_ROWS = 64
MOST_VALUES = 20_000_000
MOST_COLUMNS = 1024
_MOST_GRID_GROWTH = 4


@dataclass(frozen=True)
class Measurements:
    """One row a probe. Every array is float (rows, columns), and NaN is a missing value."""

    alice: Floats
    bob: Floats
    eves: Mapping[str, Floats]
    times: Floats | None = None
    """(rows,): probe numbers or times. They put the rows in order and show where probes were lost."""

    @classmethod
    def of(
        cls,
        alice: ArrayLike,
        bob: ArrayLike,
        eve: ArrayLike | Mapping[str, ArrayLike] | None = None,
        times: ArrayLike | None = None,
    ) -> "Measurements":
        """Check arrays of shape (rows,) or (rows, columns). `eve` is one array, or several by name."""
        named = eve if isinstance(eve, Mapping) else {} if eve is None else {"eve": eve}
        own = _as_table("alice", alice)
        measurements = cls(
            own,
            _as_table("bob", bob, len(own)),
            {name: _as_table(name, heard, len(own)) for name, heard in named.items()},
            None if times is None else _as_table("times", times, len(own))[:, 0],
        )
        if own.shape[1] != measurements.bob.shape[1]:
            raise InputError(
                f"alice has {own.shape[1]} columns and bob has {measurements.bob.shape[1]}; "
                "give both the same measurements"
            )
        if (paired := int(measurements.is_paired.sum())) < FEWEST_ROWS:
            raise InputError(
                f"too few rows: {paired} have a value for both alice and bob, and at least {FEWEST_ROWS} "
                "are needed (a key usually takes a thousand)"
            )
        return measurements

    @property
    def is_paired(self) -> Flags:
        return is_complete(self.alice) & is_complete(self.bob)

    def on_grid(self) -> "Measurements":
        """In time order, with an empty row for each lost probe, so that a lag is always the same time."""
        if self.times is None or np.isnan(self.times).all():
            return self
        known = np.flatnonzero(~np.isnan(self.times))
        times = np.interp(np.arange(len(self.times)), known, self.times[known])
        steps = np.diff(times)
        # A counter that wraps or restarts steps back rarely, and its rows are already in order.
        is_shuffled = np.mean(steps < 0) > 0.1
        order = np.argsort(times, kind="stable") if is_shuffled else np.arange(len(times))
        places = np.empty(len(times), int)
        places[order] = _grid_places(np.diff(times[order]))

        def spread(table: Floats) -> Floats:
            grid = np.full((places.max() + 1, table.shape[1]), np.nan)
            grid[places] = table
            return grid

        return Measurements(
            spread(self.alice), spread(self.bob), {n: spread(t) for n, t in self.eves.items()}
        )


def is_complete(table: Floats) -> Flags:
    return np.asarray(~np.isnan(table).any(axis=1))


def _grid_places(steps: Floats) -> Ints:
    forward = steps[steps > 0]
    if len(forward) < len(steps) / 2:  # the clock is coarser than the probes, so it shows no gaps
        return np.arange(len(steps) + 1)
    shortest = np.quantile(forward, 0.2)
    period = np.median(forward[forward < 1.5 * shortest])
    slots = np.maximum(np.rint(steps / period), 1)
    longest = float(len(steps))
    while np.minimum(slots, longest).sum() > _MOST_GRID_GROWTH * len(steps):
        longest = np.ceil(longest / 2)
    return np.concatenate([[0], np.cumsum(np.minimum(slots, longest))]).astype(int)


def _as_table(name: str, values: ArrayLike, rows: int | None = None) -> Floats:
    if np.iscomplexobj(values):
        raise InputError(f"{name} is complex, and raw phase is not reciprocal; pass its magnitude")
    try:
        table: Floats = np.ma.filled(np.ma.asarray(values, float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if table.ndim not in (1, 2) or 0 in table.shape[1:]:
        raise InputError(f"{name} must have the shape (rows,) or (rows, columns), not {table.shape}")
    table = table[:, None] if table.ndim == 1 else table
    if rows is not None and len(table) != rows:
        raise InputError(f"{name} has {len(table)} rows and alice has {rows}; use NaN for a missing value")
    if table.size > MOST_VALUES or table.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"{name} has {len(table):,} rows of {table.shape[1]:,} columns; the limits are {MOST_VALUES:,} "
            f"values and {MOST_COLUMNS:,} columns, so split it (or transpose it, if a row is not a probe)"
        )
    if np.isinf(table).any():
        row = int(np.isinf(table).any(axis=1).argmax())
        raise InputError(f"{name} holds infinity at index {row}; use NaN for a missing value")
    return np.asarray(table)


def tame(table: Floats) -> Floats:
    """Pull in wild values, and number the levels of a column that has only a few uneven ones."""
    table = table.copy()
    for column in table.T:
        is_present = ~np.isnan(column)
        values = column[is_present]
        if not len(values):
            continue
        levels = np.unique(values)
        if len(levels) <= min(256, len(values) / 20) and not lattice_spacing(values):
            values = np.searchsorted(levels, values).astype(float)
        low, high = np.quantile(values, [0.005, 0.995], method="nearest")
        if high > low:
            values = np.clip(values, low - 2 * (high - low), high + 2 * (high - low))
        _, exponent = np.frexp(np.abs(values).max())
        column[is_present] = np.ldexp(values, -exponent) if abs(exponent) > 64 else values  # squares must fit
    return table
