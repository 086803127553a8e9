"""A grid of settings in a TOML file, as campaigns and sweeps both have."""

import copy
import difflib
import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sized
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import msgspec

from ..base import InputError, Settings
from ..nodes import SENDERS
from .toml_files import ROADSIDE, read_toml
from .validation import assign, parse_override

MOST_COMBINATIONS, MOST_POINTS = 5_000, 100_000
_SECTIONS = ("settings", "grid")
_SHORT_NAMES = {"frequency_hz": "radio.frequency_hz", "rate_hz": "probing.rate_hz"}


def shipped_plans(kind: str) -> dict[str, Traversable]:
    """`kind` is `campaign` or `sweep`."""
    folder = resources.files("plsbench.hw_configs") / f"{kind}s"
    return {entry.name.removesuffix(".toml"): entry for entry in folder.iterdir()}


def read_plan(path: Path, kind: str) -> dict[str, Any]:
    shipped = shipped_plans(kind)
    source = path if path.is_file() else shipped.get(str(path).removesuffix(".toml"), path)
    return read_toml(source, path, kind, shipped)


def flatten_sections(plan: dict[str, Any], source: str) -> None:
    """Give the plan `settings` and a `grid`, each by dotted name."""
    for name in _SECTIONS:
        if not isinstance(section := plan.get(name, {}), dict):
            raise InputError(f"{source}: {name} should be a section, as in [{name}]")
        plan[name] = dict(flattened(section))


def override_plan(plan: dict[str, Any], model: type[Settings], overrides: Iterable[str], source: str) -> None:
    """Each names a key of the plan's file, or else a setting. One in the grid is held at that value."""
    for key, given in map(parse_override, overrides):
        for full, value in flattened({key: given}) if given != {} else [(key, given)]:
            section, name = full.partition(".")[0], full.removeprefix("settings.").removeprefix("grid.")
            if full.startswith("grid."):
                plan["grid"][name] = value
            elif name in plan["grid"]:
                plan["grid"][name] = [value]
            elif _is_own_key(section, model) and not full.startswith("settings."):
                assign(plan, full, value)
                flatten_sections(plan, source)
            else:
                plan["settings"][name] = value


def _is_own_key(name: str, model: type[Settings]) -> bool:
    """Or a slip of the pen for one, so that the advice is about the plan's file."""
    return bool(difflib.get_close_matches(name, model.model_fields, cutoff=0.8))


def axes_of(grid: Mapping[str, Any], source: str) -> dict[str, list[Any]]:
    """The values to try, each once."""
    if wrong := [key for key, values in grid.items() if not isinstance(values, list) or not values]:
        raise InputError(f"{source}: grid.{wrong[0]} should be a list of the values to try, as in [1, 2]")
    check_size(grid.values(), 1, source)
    return {key: [v for n, v in enumerate(values) if v not in values[:n]] for key, values in grid.items()}


def check_size(axes: Iterable[Sized], repeats: int, source: str) -> None:
    combinations = math.prod(map(len, axes))
    if combinations > MOST_COMBINATIONS or combinations * repeats > MOST_POINTS:
        each = f", {repeats:,} times each" * (repeats > 1)
        raise InputError(
            f"{source} asks for {combinations:,} combinations{each}; the limits are "
            f"{MOST_COMBINATIONS:,} combinations and {MOST_POINTS:,} points, so split it"
        )


def combinations_of(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def experiment_at(
    base: Mapping[str, Any], fixed: Mapping[str, Any], varied: Mapping[str, Any], source: str
) -> dict[str, Any]:
    """The table at one place in the grid. No axis may undo another, or its column would not be true."""
    table, axes = copy.deepcopy(dict(base)), dict[str, str]()
    for changes in (fixed, varied):
        for key, value in changes.items():
            for setting in [key] if ROADSIDE in base else _settings_meant(key, table, source):
                if changes is varied and axes.setdefault(setting, key) != key:
                    raise InputError(f"{source}: {axes[setting]} and {key} both set {setting}; drop one")
                assign(table, setting, copy.deepcopy(value))
    return table


def digest_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]


def shown(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def title_of(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {shown(value)}" for name, value in values.items())


def _settings_meant(key: str, table: Mapping[str, Any], source: str) -> list[str]:
    """Those of a key experiment that a short name stands for."""
    count = len(eves) if isinstance(eves := table.get("eves"), list) else 0
    nodes = {end: end for end in SENDERS} | {f"eve{index + 1}": f"eves.{index}" for index in range(count)}
    if key in ("rx_gain_db", "tx_backoff_db"):
        return [f"{node}.{key}" for node in (nodes.values() if key == "rx_gain_db" else SENDERS)]
    first, dot, rest = key.partition(".")
    if rest == "position_m" and first not in nodes:
        raise InputError(f"{source}: the experiment has no node {first}; it has {', '.join(nodes)}")
    return [_SHORT_NAMES.get(key, nodes.get(first, first) + dot + rest)]
