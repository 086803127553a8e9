"""Finding and reading an experiment's file, shipped or the user's own, before its settings are checked."""

import tomllib
from collections.abc import Iterable, Sequence
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from ..base import InputError
from ..models.ris.generators import shipped_generators
from .validation import apply_override

NO_CALIBRATION = "none"
ROADSIDE = "roadside"
"""An experiment with this section is of another kind, with a model of its own."""
_PATHS = ("calibration", "network.keys", "road.tracks", "spoofer.model", "roadside.detector")
_NOT_PATHS = (NO_CALIBRATION, "rsu-detector")
_LARGEST_FILE_BYTES = 2**20
_SHIPPED = "plsbench.hw_configs"


def shipped_experiments() -> list[str]:
    names = (entry.name for entry in resources.files(_SHIPPED).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def shipped_text(name: str) -> str:
    if name not in shipped_experiments():
        raise InputError(
            f"no experiment named {name} is shipped; they are {', '.join(shipped_experiments())}"
        )
    return resources.files(_SHIPPED).joinpath(f"{name}.toml").read_text("utf-8")


def calibration_path(name: str | Path) -> Path:
    """Where `calibrate` saves by default, and where a run of an experiment file looks."""
    return Path(name).with_suffix(".calibration.json")


def read_experiment(name: str | Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """Read a TOML file, or a shipped experiment by its name, and apply `KEY=VALUE` overrides."""
    path, shipped = Path(name), str(name).removesuffix(".toml")
    is_shipped = not path.is_file() and shipped in shipped_experiments()
    source = resources.files(_SHIPPED) / f"{shipped}.toml" if is_shipped else path
    table = read_toml(source, name, "experiment", shipped_experiments())
    if not table:
        raise InputError(f"{name} holds no settings; plsbench init writes a file to start from")
    if not is_shipped:
        _resolve_paths(table, path)
    for override in overrides:
        apply_override(table, override)
    return table


def read_toml(source: Traversable, name: str | Path, kind: str, shipped: Iterable[str]) -> dict[str, Any]:
    """`kind` says what the file should be, and `shipped` names those that would do in its place."""
    try:
        with source.open("rb") as file:
            content = file.read(_LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"cannot read the {kind} {name}: {error.strerror}; "
            f"give a TOML file, or one of {', '.join(shipped)}"
        ) from error
    if len(content) > _LARGEST_FILE_BYTES:
        raise InputError(f"{name} is over 1 MiB, so it is no {kind} file")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:  # tomllib's own, bad UTF-8, or an integer of huge length
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}") from error


def _resolve_paths(table: dict[str, Any], path: Path) -> None:
    """Paths in a file start from its folder."""
    if calibration_path(path).exists() and ROADSIDE not in table:
        table.setdefault("calibration", calibration_path(path).name)
    for name, _, key in (setting.rpartition(".") for setting in _PATHS):
        section = table.get(name) if name else table
        if (
            isinstance(section, dict)
            and isinstance(value := section.get(key), str)
            and value not in _NOT_PATHS
        ):
            section[key] = str(path.parent / value)
    if isinstance(keys := table.get("keys"), dict) and (generator := keys.get("generator")):
        names = generator if isinstance(generator, list) else [generator]
        found = [
            str(path.parent / n) if isinstance(n, str) and n not in shipped_generators() else n for n in names
        ]
        keys["generator"] = found if isinstance(generator, list) else found[0]
    guard = table.get("guard")
    for names in guard.values() if isinstance(guard, dict) else ():
        if isinstance(names, list):
            names[:] = [str(path.parent / n) if str(n).lower().endswith(".onnx") else n for n in names]
