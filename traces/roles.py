"""Deciding which columns of which file are Alice's, Bob's and each Eve's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..base import InputError
from .settings import TraceSettings
from .tables import Table, listed, plain_name
from .trace import numbered

_NONE = "none"
_END_COLUMN = re.compile(r"(alice|bob)((?:_?\d{1,9}(?:_\d{1,9})*)?)(?:_rssi)?(?:_dbm?)?")
_EVE_NUMBER = re.compile(r"eve_?(\d+)(?=_)|eve(\d+)")
_KEY_COLUMNS = {
    "probe": ("probe", "sequence", "seq"),
    "time": ("time", *(f"time_{prefix}s" for prefix in ("", "m", "u", "\N{MICRO SIGN}", "n")), "timestamp"),
}


@dataclass(frozen=True)
class Source:
    """Columns of one file that belong to one node."""

    node: str
    file: int
    columns: Sequence[str]
    names: Sequence[str]
    """What the trace calls them."""


def find_keys(tables: Sequence[Table], key: str, wanted: str | None) -> list[list[str]]:
    """For each file, its column of sequence numbers or its columns of time, if it has any.

    Where the files name them differently, `wanted` is a list such as `1:id,2:seq`.
    """
    if wanted is None:
        return [[name for name in _KEY_COLUMNS[key] if name in table.names][:1] for table in tables]
    found: list[list[str]] = [[] for _ in tables]
    for part in [] if wanted.lower() == _NONE else re.split(r",(?=[^,]*:)", wanted):
        for file, columns in _look_up(tables, part, f"--{key}").items():
            found[file] = columns
    return found


def find_sources(tables: Sequence[Table], settings: TraceSettings, keys: Sequence[set[str]]) -> list[Source]:
    """Alice's, then Bob's, then the Eves'. `keys` are each file's columns of time and sequence numbers."""
    alice = _end(tables, settings.alice, keys)
    sources = [alice, _end(tables, settings.bob, keys, alice)]
    for place, wanted in enumerate(settings.eve):
        if wanted.lower() != _NONE:
            sources.append(_given_eve(tables, wanted, place))
    if _NONE not in map(str.lower, settings.eve):
        sources += _unnamed_eves(tables, keys, sources)
    _check(tables, sources)
    _note_unused_by_eve(tables, keys, sources)
    return sources


def _end(
    tables: Sequence[Table], wanted: str | None, keys: Sequence[set[str]], alice: Source | None = None
) -> Source:
    node, place = ("bob", 1) if alice else ("alice", 0)
    if wanted:
        found = _look_up(tables, wanted, f"--{node}")
    else:
        found = {file: names for file, table in enumerate(tables) if (names := _named(table, node))}
    if found:
        # Other columns of Alice's own file could as well be Bob's, and the second file an Eve's.
        is_open = alice and found.get(alice.file, alice.columns) != alice.columns
        file, columns = _choose(tables, found, None if is_open else place, f"--{node}", wanted or node)
    elif len(tables) > 1 and (columns := _only_measurement(tables[place], keys[place])):
        file = place
    else:
        table = tables[min(place, len(tables) - 1)]
        raise InputError(
            f"{table.path} has no column named {node} (it has {listed(table.names)}); "
            "say which are the two ends' with --alice COLUMNS --bob COLUMNS"
        )
    return Source(node, file, columns, numbered(node, len(columns)))


def _given_eve(tables: Sequence[Table], wanted: str, place: int) -> Source:
    name = f"eve{place + 1}"
    if match := re.fullmatch(r"(eve\w*)=(.+)", wanted, re.IGNORECASE):
        name, wanted = plain_name(match[1]), match[2]
    file, columns = _choose(tables, _look_up(tables, wanted, "--eve"), 2 + place, "--eve", wanted)
    names = numbered(name, len(columns))
    return Source(_eve_of(names[0]), file, columns, names)


def _unnamed_eves(tables: Sequence[Table], keys: Sequence[set[str]], given: list[Source]) -> list[Source]:
    """Every other column that starts with `eve`, and every file that has no role yet."""
    eves = given[2:]
    for file, table in enumerate(tables):
        taken = {column for source in given if source.file == file for column in source.columns} | keys[file]
        free = [name for name in table.names if name not in taken]
        groups: dict[str, list[str]] = {}
        for name in free:
            if name.startswith("eve"):
                groups.setdefault(_eve_of(name), []).append(name)
        if not groups and all(source.file != file for source in given):
            stems = {_stem(column) for end in given[:2] for column in end.columns}
            like_the_ends = [name for name in free if _stem(name) in stems]
            if not (columns := like_the_ends or _only_measurement(table, keys[file])):
                raise InputError(
                    f"{table.path} is neither Alice's nor Bob's (it has {listed(table.names)}); "
                    f"say which columns are Eve's with --eve {file + 1}:COLUMNS"
                )
            groups[""] = columns
        for node, columns in groups.items():
            if node and all(eve.node != node for eve in eves):
                eves.append(Source(node, file, columns, columns))
            else:
                used = {eve.node for eve in eves} | groups.keys()
                node = next(f"eve{n}" for n in range(1, len(used) + 2) if f"eve{n}" not in used)
                eves.append(Source(node, file, columns, numbered(node, len(columns))))
    return eves[len(given) - 2 :]


def _note_unused_by_eve(tables: Sequence[Table], keys: Sequence[set[str]], sources: list[Source]) -> None:
    """A measurement of hers that is left out makes the key too long."""
    for file, table in enumerate(tables):
        used = {column for source in sources if source.file == file for column in source.columns} | keys[file]
        unused = [name for name in table.names if name not in used]
        if unused and file not in (sources[0].file, sources[1].file):
            table.notes.append(
                f"Left out {listed(unused)} of {table.path.name}; if Eve measured them, add them to --eve."
            )


def _check(tables: Sequence[Table], sources: Sequence[Source]) -> None:
    alice, bob = sources[:2]
    numbers = [[_number(column) for column in end.columns] for end in (alice, bob)]
    are_named = all(_END_COLUMN.fullmatch(column) for column in (*alice.columns, *bob.columns))
    if len(alice.columns) != len(bob.columns) or (
        are_named and len(numbers[0]) > 1 and numbers[0] != numbers[1]
    ):
        raise InputError(
            f"Alice has the columns {listed(alice.columns)} and Bob has {listed(bob.columns)}; "
            "each of hers needs one of his, so choose them with --alice and --bob"
        )
    if alice.file == bob.file and (both := [name for name in alice.columns if name in bob.columns]):
        raise InputError(f"the column {both[0]} is both Alice's and Bob's; give each end its own")
    names = [name for source in sources for name in source.names]
    if len(set(names)) < len(names):
        raise InputError("two of the Eves' columns have one name; rename one, or use --eve eve2=COLUMNS")
    for file, table in enumerate(tables):
        if all(source.file != file for source in sources):
            raise InputError(
                f"no column of {table.path} has a role; give it one, as in --eve {file + 1}:COLUMNS, "
                "or leave the file out"
            )


def _look_up(tables: Sequence[Table], wanted: str, option: str) -> dict[int, list[str]]:
    """The files that have these columns."""
    label, _, rest = wanted.rpartition(":")
    files = [
        file
        for file, table in enumerate(tables)
        if label.strip() in (str(file + 1), str(table.path), table.path.name, table.path.stem)
    ]
    files, wanted = (files, rest) if files else (list(range(len(tables))), wanted)
    if found := {file: columns for file in files if (columns := tables[file].select(wanted))}:
        return found
    known = "; ".join(f"{tables[file].path} has {listed(tables[file].names)}" for file in files)
    raise InputError(f"{option} {wanted}: there is no such column ({known})")


def _choose(
    tables: Sequence[Table], found: dict[int, list[str]], place: int | None, option: str, wanted: str
) -> tuple[int, list[str]]:
    """Where several files have the columns, they are in the order Alice, Bob, Eve."""
    if len(found) == 1:
        return next(iter(found.items()))
    if place is not None and place in found:
        return place, found[place]
    raise InputError(
        f"{option} {wanted}: {' and '.join(tables[file].path.name for file in found)} each have that; "
        f"say which file by its place, as in {' or '.join(f'{option} {file + 1}:{wanted}' for file in found)}"
    )


def _named(table: Table, node: str) -> list[str]:
    names = [name for name in table.names if name.startswith(node) and _END_COLUMN.fullmatch(name)]
    return sorted(set(names), key=lambda name: (_number(name), name))


def _number(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,9}", name)]


def _only_measurement(table: Table, keys: set[str]) -> list[str]:
    """A node's own file needs no option if all but its keys are one measurement, or one array."""
    names = [name for name in table.names if name not in keys]
    stems = set(map(_stem, names))
    is_array = len(stems) == 1 and (stems != {""} or names[0].startswith("0"))
    return names if len(names) == 1 or is_array else []


def _stem(name: str) -> str:
    """The array that a column is from."""
    return re.sub(r"(_\d+)+$|^\d+(_\d+)*$", "", name)


def _eve_of(column: str) -> str:
    number = _EVE_NUMBER.match(column)
    return f"eve{number[1] or number[2]}" if number else "eve"
