"""Turning a table of settings into a model, with errors that name the key and the fix."""

import difflib
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..base import InputError

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], table: Mapping[str, Any], source: str) -> Model:
    _refuse_booleans(model, table, source)
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{source}: {_describe(model, error.errors()[0])}") from error


def apply_override(table: dict[str, Any], override: str) -> None:
    """Set `section.key=value` in a parsed file. The value is TOML, or else plain text."""
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals or not key:
        raise InputError(f"--set {override[:60]!r} should be KEY=VALUE, such as air.doppler_hz=5")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        value = text
    *path, last = key.split(".")
    place: Any = table
    try:
        for part in path:
            place = place[int(part)] if isinstance(place, list) else place.setdefault(part, {})
        place[int(last) if isinstance(place, list) else last] = value
    except (ValueError, IndexError, TypeError, AttributeError) as error:
        raise InputError(
            f"--set {key}: there is no such setting; entries of a list count from 0, as in eves.0.position_m"
        ) from error


def _refuse_booleans(model: type[BaseModel], table: Any, source: str, prefix: str = "") -> None:
    """Pydantic would read `true` as the number 1."""
    entries = (
        table.items() if isinstance(table, Mapping) else enumerate(table) if isinstance(table, list) else ()
    )
    flags = {key for key, annotation in _keys(model).items() if annotation is bool}
    for key, value in entries:
        if isinstance(value, bool) and f"{prefix}{key}" in _keys(model).keys() - flags:
            raise InputError(f"{source}: {prefix}{key} = {str(value).lower()} should not be true or false")
        _refuse_booleans(model, value, source, f"{prefix}{key}.")


def _describe(model: type[BaseModel], error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        if isinstance(error["input"], Mapping) and error["input"]:
            key += f".{next(iter(error['input']))}"
        known = list(_keys(model))
        same_name = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2].lower()]
        close = same_name or difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.5)
        return f"unknown setting {key}; " + (
            f"did you mean {close[0]}?" if close else "see docs/experiments.md"
        )
    if error["type"] == "missing":
        return f"{key} is missing; add it"
    problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(error["input"], Mapping):
        return f"{key}: {problem}" if key else problem
    shown = str(error["input"])[:60] or '""'
    if error["type"] == "literal_error" and isinstance(error["input"], str) and shown.isdigit():
        shown = f'"{shown}"'
    return f"{key} = {shown} {problem[0].lower()}{problem[1:]}"


@cache
def _keys(model: type[BaseModel], prefix: str = "") -> dict[str, Any]:
    """Every setting's dotted name, and its type."""
    keys = {}
    for name, field in model.model_fields.items():
        keys[prefix + name] = field.annotation
        inner = ".0." if get_origin(field.annotation) is tuple else "."
        for kind, suffix in [
            (field.annotation, "."),
            *((item, inner) for item in get_args(field.annotation)),
        ]:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys |= _keys(kind, prefix + name + suffix)
    return keys
