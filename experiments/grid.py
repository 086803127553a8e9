"""A grid of settings in a TOML file, as campaigns and sweeps both have."""

import itertools
import json
from collections.abc import Iterator, Mapping
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from ..base import InputError
from ..nodes import SENDERS
from .toml_files import read_toml
from .validation import apply_override

MOST_COMBINATIONS = 5_000
_SHORT_NAMES = {"frequency_hz": "radio.frequency_hz", "rate_hz": "probing.rate_hz"}


def shipped_plans(kind: str) -> dict[str, Traversable]:
    """`kind` is `campaign` or `sweep`."""
    folder = resources.files("plsbench.hw_configs") / f"{kind}s"
    return {entry.name.removesuffix(".toml"): entry for entry in folder.iterdir()}


def read_plan(path: Path, kind: str) -> dict[str, Any]:
    shipped = shipped_plans(kind)
    source = path if path.is_file() else shipped.get(str(path).removesuffix(".toml"), path)
    return read_toml(source, path, kind, shipped)


def axes_of(grid: Mapping[str, Any], source: str) -> dict[str, list[Any]]:
    """The values to try, by each setting's dotted name."""
    axes = dict(flattened(grid))
    if wrong := [key for key, values in axes.items() if not isinstance(values, list) or not values]:
        raise InputError(f"{source}: grid.{wrong[0]} should be a list of the values to try, as in [1, 2]")
    return axes


def combinations_of(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def assign(table: dict[str, Any], key: str, value: Any) -> None:
    apply_override(table, f"{key}={_as_toml(value)}")


def settings_meant(key: str, table: Mapping[str, Any], source: str) -> list[str]:
    """Those of a key experiment that a short name stands for."""
    count = len(eves) if isinstance(eves := table.get("eves"), list) else 0
    nodes = {end: end for end in SENDERS} | {f"eve{index + 1}": f"eves.{index}" for index in range(count)}
    if key in ("rx_gain_db", "tx_backoff_db"):
        return [f"{node}.{key}" for node in (nodes.values() if key == "rx_gain_db" else SENDERS)]
    first, dot, rest = key.partition(".")
    if rest == "position_m" and first not in nodes:
        raise InputError(f"{source}: the experiment has no node {first}; it has {', '.join(nodes)}")
    return [_SHORT_NAMES.get(key, nodes.get(first, first) + dot + rest)]


def shown(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def title_of(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {shown(value)}" for name, value in values.items())


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
