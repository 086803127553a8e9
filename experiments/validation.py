"""Turning a table of settings into a model, with errors that name the key and the fix."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..base import InputError

Model = TypeVar("Model", bound=BaseModel)

_PLAINER = {
    "float_parsing": "should be one number without a unit, such as 0.5 or 2.4e9",
    "tuple_type": """should be a list in brackets, such as [5, 1] or ["a", "b"]""",
}


def validate(model: type[Model], table: Mapping[str, Any], source: str) -> Model:
    try:
        settings = model.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{source}: {_describe(model, error.errors()[0])}") from error
    if key := next(_flags_read_as_numbers(table, settings.model_dump()), None):
        raise InputError(f"{source}: {key[1:]} should not be true or false")
    return settings


def parse_toml(text: str) -> dict[str, Any]:
    """No setting is a date, so one that is written bare, as in a label, becomes text."""
    table: dict[str, Any] = msgspec.to_builtins(tomllib.loads(text))
    return table


def parse_value(text: str) -> Any:
    """TOML, or else plain text."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return float(text) if re.fullmatch(r"[+-]?\.\d+", text) else text  # TOML lacks .5


def parse_override(override: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals or not key:
        raise InputError(f"--set {override[:60]!r} should be KEY=VALUE, such as air.doppler_hz=5")
    return key, parse_value(text)


def apply_override(table: dict[str, Any], override: str) -> None:
    assign(table, *parse_override(override))


def assign(table: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted name in a parsed file."""
    *path, last = key.split(".")
    place: Any = table
    try:
        for part in path:
            place = place[int(part)] if isinstance(place, list) else place.setdefault(part, {})
        place[int(last) if isinstance(place, list) else last] = value
    except (ValueError, IndexError, TypeError, AttributeError) as error:
        raise InputError(
            f"{key}: there is no such setting; entries of a list count from 0, as in eves.0.position_m"
        ) from error


def _flags_read_as_numbers(given: Any, read: Any, key: str = "") -> Iterator[str]:
    """Pydantic takes `true` for the number 1."""
    if isinstance(given, bool) and not isinstance(read, bool):
        yield key
    elif isinstance(given, Mapping) and isinstance(read, Mapping):
        for name in given.keys() & read.keys():
            yield from _flags_read_as_numbers(given[name], read[name], f"{key}.{name}")
    elif isinstance(given, list) and isinstance(read, list | tuple):
        for index, pair in enumerate(zip(given, read, strict=False)):
            yield from _flags_read_as_numbers(*pair, f"{key}.{index}")


def _describe(model: type[BaseModel], error: ErrorDetails) -> str:
    key, given = ".".join(map(str, error["loc"])), error["input"]
    if error["loc"][-1:] == ("bool",):  # the first of the types that a label may have
        return f"{key.removesuffix('.bool')} should be a word, a number, true or false"
    if error["type"] == "extra_forbidden":
        return _unknown(model, f"{key}.{next(iter(given))}" if isinstance(given, Mapping) and given else key)
    if error["type"] == "missing":
        return f"{key} is missing; add it"
    problem = _PLAINER.get(error["type"]) or error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(given, Mapping):
        return f"{key}: {problem}" if key else problem
    if isinstance(given, bool):
        return f"{key} should not be true or false"
    shown = str(given)[:60] or '""'
    if error["type"] == "literal_error" and isinstance(given, str) and shown.isdigit():
        shown = f'"{shown}"'
    fix = "; a newer file needs an upgrade of plsbench" * (key == "format")
    return f"{key} = {shown} {problem[0].lower()}{problem[1:]}{fix}"


def _unknown(model: type[BaseModel], key: str) -> str:
    known, last = setting_names(model), key.rpartition(".")[2].lower()
    elsewhere = [name for name in known if name.rpartition(".")[2] == last]
    close = difflib.get_close_matches(key.lower(), elsewhere or known, n=1, cutoff=0 if elsewhere else 0.6)
    return f"unknown setting {key}; " + (f"did you mean {close[0]}?" if close else "see docs/experiments.md")


def setting_names(model: type[BaseModel], prefix: str = "") -> list[str]:
    """Each is dotted. Those in a list are named as in its first entry."""
    names = []
    for name, field in model.model_fields.items():
        names.append(prefix + name)
        separator = ".0." if get_origin(field.annotation) is tuple else "."
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                names += setting_names(kind, prefix + name + separator)
    return names
