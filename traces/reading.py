"""From files to a trace."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base import Flags, Floats, InputError, Ints
from .joins import ABSENT, Joined, Log, join_by_probe, join_by_row, join_by_time
from .roles import Source, find_keys, find_sources
from .settings import TraceSettings
from .stored import open_run, stored_table
from .tables import Table, listed, read_table
from .trace import Dropped, Origin, Trace, numbered

_SINCE_1970_S = 1e8


def read_trace(*sources: Path | str | Table, settings: TraceSettings | None = None) -> Trace:
    """Read one table, a table for each node, or the folder of a run or an import."""
    settings = settings or TraceSettings()
    if not sources:
        raise InputError("give at least one file to read")
    if run := open_run(sources, settings):
        return run.two_way(settings.feature)
    tables = [s if isinstance(s, Table) else read_table(stored_table(Path(s)), settings) for s in sources]
    trace = _from_tables(tables, settings)
    del tables
    pa.default_memory_pool().release_unused()  # the cells as text take several times the numbers' memory
    return trace


def _from_tables(tables: Sequence[Table], settings: TraceSettings) -> Trace:
    probes, times = find_keys(tables, "probe", settings.probe), find_keys(tables, "time", settings.time)
    sources = find_sources(
        tables, settings, [{*one, *other} for one, other in zip(probes, times, strict=True)]
    )
    values = [[tables[source.file].numbers(column) for column in source.columns] for source in sources]
    logs = {}
    for file in dict.fromkeys(source.file for source in sources):
        own = [
            column for s, columns in zip(sources, values, strict=True) if s.file == file for column in columns
        ]
        is_only_eves = file not in (sources[0].file, sources[1].file)
        logs[file] = _log(tables[file], probes[file], times[file], own, is_only_eves, settings)
    how, joined = _join(list(logs.values()), settings)
    picks_of_file: dict[int, Ints] = dict(zip(logs, joined.picks, strict=False))  # none for a lone file
    picks = [picks_of_file.get(source.file) for source in sources]
    if settings.shift_bob:
        rows = np.arange(len(values[1][0]))[:, None] if picks[1] is None else picks[1]
        picks[1] = _shifted(rows, settings.shift_bob)
    arrays, names = _gather(sources, values, picks)

    def first_of(keys: dict[int, Floats | None]) -> Floats | None:
        found = ((key, picks_of_file.get(file)) for file, key in keys.items() if key is not None)
        return next((key if rows is None else _take(key, rows[:, 0]) for key, rows in found), None)

    dropped = [entry for table in tables for entry in table.dropped] + joined.dropped
    origin = Origin(
        _describe(tables, sources, {"probe": probes, "time": times}),
        how,
        (*dropped, *_incomplete(tables, sources, arrays, picks)),
        (*(note for table in tables for note in table.notes), *joined.notes),
    )
    probe = (
        first_of({file: log.probe for file, log in logs.items()}) if joined.probe is None else joined.probe
    )
    time_s = _from_start(first_of({file: log.time_s for file, log in logs.items()}))
    alice, bob = arrays.pop("alice"), arrays.pop("bob")
    return Trace(alice, bob, arrays, probe, time_s, {eve: names[eve] for eve in arrays}, origin)


def _gather(
    sources: Sequence[Source], values: Sequence[list[Floats]], picks: Sequence[Ints | None]
) -> tuple[dict[str, Floats], dict[str, tuple[str, ...]]]:
    """Each node's (rows, columns), and the names of its columns."""
    nodes: dict[str, list[Floats]] = {}
    names: dict[str, tuple[str, ...]] = {}
    for source, columns, rows in zip(sources, values, picks, strict=True):
        taken = columns if rows is None else [_take(column, pick) for pick in rows.T for column in columns]
        nodes.setdefault(source.node, []).extend(taken)
        own_names = source.names if len(taken) == len(columns) else numbered(source.names[0], len(taken))
        names[source.node] = (*names.get(source.node, ()), *own_names)
    # Each column stays in one piece, which is several times quicker to fill and to write.
    return {node: np.array(own).T if len(own) > 1 else own[0][:, None] for node, own in nodes.items()}, names


def _shifted(picks: Ints, rows: int) -> Ints:
    sources = np.arange(len(picks)) + max(min(rows, len(picks)), -len(picks))
    return np.where(((sources >= 0) & (sources < len(picks)))[:, None], picks[sources % len(picks)], ABSENT)


def _log(
    table: Table,
    probe: list[str],
    time: list[str],
    values: list[Floats],
    is_only_eves: bool,
    settings: TraceSettings,
) -> Log:
    if len(probe) > 1:
        raise InputError(f"{table.path}: {listed(probe)} are several columns; give --probe one")
    numbers = table.numbers(probe[0]) if probe else None
    time_s = table.times(*time, unit=settings.time_unit) if time else None
    lengths = sorted({len(column) for column in (*values, numbers, time_s) if column is not None})
    if len(lengths) > 1:
        raise InputError(
            f"{table.path}: the variables have {lengths[0]:,} and {lengths[-1]:,} rows; to join them, give "
            "the file once for each node, with options such as --alice 1:a --bob 2:b --time 1:ta,2:tb"
        )
    if not lengths[0]:
        raise InputError(f"{table.path} has no rows of numbers; it needs a row for each probe")
    return Log(table.path.name, lengths[0], numbers, time_s, values, is_only_eves)


def _join(logs: Sequence[Log], settings: TraceSettings) -> tuple[str | None, Joined]:
    if len(logs) == 1:
        return None, Joined()
    lacking = {
        "probe": [log.name for log in logs if log.probe is None],
        "time": [log.name for log in logs if log.time_s is None],
        "row": [],
    }
    # Whoever names a key means it to be used, and would not notice a join by row.
    allowed = [how for how, files in lacking.items() if not files]
    named = "probe" if settings.probe else "time" if settings.time else None
    how = settings.join or (
        named if named and allowed == ["row"] and len(lacking[named]) < len(logs) else allowed[0]
    )
    if lacking[how]:
        raise InputError(
            f"{lacking[how][0]} has no {how} column to be joined by; name each file's, as in "
            f"--{how} 1:NAME,2:NAME, or use --join row"
        )
    if how == "time":
        return how, join_by_time(logs, settings.tolerance_s)
    return how, join_by_probe(logs) if how == "probe" else join_by_row(logs)


def _take(column: Floats, rows: Ints) -> Floats:
    return np.where(rows == ABSENT, np.nan, column[rows])


def _from_start(time_s: Floats | None) -> Floats | None:
    """Dates become seconds from the first, to the microsecond that a double holds of them."""
    if time_s is None or not (start := np.fmin.reduce(time_s)) > _SINCE_1970_S:
        return time_s
    return np.asarray(np.round(time_s - start, 6))


def _incomplete(
    tables: Sequence[Table],
    sources: Sequence[Source],
    arrays: dict[str, Floats],
    picks: Sequence[Ints | None],
) -> list[Dropped]:
    """The rows that can give no key, each under its first cause. They stay in the trace, with NaN."""
    dropped, is_counted = [], np.zeros(len(arrays["alice"]), bool)
    for source, rows in zip(sources, picks, strict=True):
        causes: dict[str, Flags] = {}
        if rows is not None:
            causes[f"have no row for {source.node}"] = np.asarray((rows == ABSENT).any(axis=1))
        if np.isnan(arrays[source.node].min()):
            causes[f"lack a value for {source.node}"] = np.asarray(np.isnan(arrays[source.node]).any(axis=1))
        for why, is_hit in causes.items():
            if count := int((is_hit & ~is_counted).sum()):
                dropped.append(Dropped(count, tables[source.file].path.name, why))
            is_counted |= is_hit
    return dropped


def _describe(
    tables: Sequence[Table], sources: Sequence[Source], keys: dict[str, list[list[str]]]
) -> dict[str, str]:
    found = [(source.node, source.file, source.columns) for source in sources]
    found += [(key, file, own) for key, columns in keys.items() for file, own in enumerate(columns) if own]
    places: dict[str, list[str]] = {}
    for role, file, columns in found:
        places.setdefault(role, []).append(f"{tables[file].path.name}: {listed(columns, most=4)}")
    return {role: "; ".join(own) for role, own in places.items()}
