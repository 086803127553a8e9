"""Reading vehicles' tracks from a table."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import Flags, Floats, InputError
from ...traces import Table, TableSettings, read_table
from ...traces.tables import listed

_FOOT_M, _NGSIM_FRAME_S, _NGSIM_COLUMNS = 0.3048, 0.1, 18
_NGSIM = {"vehicle_id": 0, "frame_id": 1, "local_y": 5, "local_x": 4, "v_length": 8, "v_width": 9}
_OWN = (("vehicle",), ("time_s", "time"), ("x_m", "x"), ("y_m", "y"), ("length_m",), ("width_m",))
_CAR_M2 = 4.5 * 1.8
LONGEST_GAP_S = 1.0
_FASTEST_M_S = 100.0


@dataclass(frozen=True)
class Recording:
    """An unbroken stretch of one vehicle."""

    vehicle: str
    times_s: Floats
    positions_m: Floats
    """(times, 2): along the road and across it."""
    size_db: float
    """The ground that it covers, over a car's."""


def read_recordings(path: Path) -> list[Recording]:
    """Columns `vehicle`, `time_s`, `x_m`, `y_m` and perhaps `length_m` and `width_m`; or NGSIM's."""
    table = read_table(path, TableSettings())
    names, is_ngsim = _choose_columns(table)
    vehicles = table.labels(names[0])
    times_s = table.numbers(names[1]) * _NGSIM_FRAME_S if is_ngsim else table.times(names[1])
    lengths_m = [table.numbers(name) * (_FOOT_M if is_ngsim else 1) for name in names[2:]]
    if len({len(column) for column in (vehicles, times_s, *lengths_m)}) > 1:
        raise InputError(f"{path}: {listed(names)} differ in length; give each a value in every row")
    rows = np.arange(len(vehicles))

    def refuse(is_faulty: Flags, name: str, fault: str) -> None:
        if is_faulty.any():
            raise InputError(f"{path}, column {name}, row {rows[is_faulty].min() + 1}: {fault}")

    for name, is_empty in zip(names, [vehicles == "", *map(np.isnan, (times_s, *lengths_m))], strict=True):
        refuse(is_empty, name, "the value is missing; fill it in, or delete the row")
    for name, sizes_m in zip(names[4:], lengths_m[2:], strict=True):
        refuse(sizes_m <= 0, name, "a vehicle's size should be above 0")
    rows = np.lexsort((times_s, vehicles))
    positions_m = np.stack(lengths_m[:2], axis=1)[rows]
    steps_s, moves_m = np.diff(times_s[rows], prepend=0), np.hypot(*np.diff(positions_m, axis=0, prepend=0).T)
    follows = _same_as_last(vehicles[rows]) & (steps_s <= LONGEST_GAP_S * 1.001)
    is_repeat = follows & (steps_s == 0)
    refuse(is_repeat & (moves_m > 0), names[1], "another row puts this vehicle elsewhere at the same time")
    refuse(
        follows & (moves_m > _FASTEST_M_S * steps_s),
        names[2],
        f"the vehicle gets here at over {_FASTEST_M_S:.0f} m/s; check the value, and the units",
    )
    areas_m2 = lengths_m[2] * lengths_m[3] if len(lengths_m) == 4 else np.full(len(rows), _CAR_M2)
    starts = np.flatnonzero(~follows[~is_repeat])
    positions_m, rows = positions_m[~is_repeat], rows[~is_repeat]
    return [
        Recording(
            str(vehicles[rows[start]]),
            times_s[rows[start:end]] - times_s[rows[start]],
            positions_m[start:end],
            10 * math.log10(areas_m2[rows[start]] / _CAR_M2),
        )
        for start, end in itertools.pairwise([*starts, len(rows)])
        if end > start + 1
    ]


def _same_as_last(values: NDArray[Any]) -> Flags:
    return np.concatenate([[False], values[1:] == values[:-1]])


def _choose_columns(table: Table) -> tuple[list[str], bool]:
    """Vehicle, time, along, across and perhaps length and width; and whether they are NGSIM's."""
    own = [next((name for name in spellings if name in table.names), "") for spellings in _OWN]
    if all(own[:4]):
        return own if all(own) else own[:4], False
    if set(_NGSIM) <= set(table.names):
        return list(_NGSIM), True
    is_numbered = all(name.rpartition("_")[2] == str(place) for place, name in enumerate(table.names, 1))
    if is_numbered and len(table.names) == _NGSIM_COLUMNS:
        return [table.names[place] for place in _NGSIM.values()], True
    raise InputError(
        f"{table.path} has no column named {_OWN[own.index('')][0]}; it has {listed(table.names)}. "
        "Tracks need vehicle, time_s, x_m (along the road) and y_m (across it), or NGSIM's 18 columns"
    )
