"""Finding and reading an experiment's file, shipped or the user's own, before its settings are checked."""

from collections.abc import Callable, Iterable, Sequence
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from ..base import InputError
from ..models.ris.generators import shipped_generators
from .validation import apply_override, parse_toml

NO_CALIBRATION = "none"
ROADSIDE = "roadside"
"""An experiment with this section is of another kind, with a model of its own."""
_NAMES_A_FILE: dict[str, Callable[[str], bool]] = {
    "calibration": lambda name: name != NO_CALIBRATION,
    "roadside.detector": lambda name: name != "rsu-detector",
    "keys.generator": lambda name: name not in shipped_generators(),
    **dict.fromkeys(("guard.detectors", "guard.compare"), lambda name: name.lower().endswith(".onnx")),
    **dict.fromkeys(("network.keys", "road.tracks", "spoofer.model"), lambda _: True),
}
_LARGEST_FILE_BYTES = 2**20
_SHIPPED = "plsbench.hw_configs"


def shipped_experiments() -> list[str]:
    names = (entry.name for entry in resources.files(_SHIPPED).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def shipped_text(name: str) -> str:
    if (name := name.removesuffix(".toml")) not in shipped_experiments():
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
    if table.keys() & {"experiment", "traces", "grid"}:
        raise InputError(f"{name} plans many runs; give it to plsbench capture or plsbench sweep")
    if not is_shipped:
        _resolve_paths(table, path)
    for override in overrides:
        apply_override(table, override)
    return table


def read_experiment_in(folder: Path, name: str) -> dict[str, Any]:
    """One that another file names: beside that file, or else shipped."""
    return read_experiment((folder / name).absolute() if (folder / name).is_file() else name)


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
        return parse_toml(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:  # tomllib's own, bad UTF-8, or an integer of huge length
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}") from error


def _resolve_paths(table: dict[str, Any], path: Path) -> None:
    """Paths in a file start from its folder."""
    if calibration_path(path).exists() and ROADSIDE not in table:
        table.setdefault("calibration", calibration_path(path).name)

    def resolved(value: Any, is_file: Callable[[str], bool]) -> Any:
        return str(path.parent / value) if isinstance(value, str) and is_file(value) else value

    for setting, is_file in _NAMES_A_FILE.items():
        name, _, key = setting.rpartition(".")
        section = table.get(name) if name else table
        if isinstance(section, dict) and (value := section.get(key)):
            is_list = isinstance(value, list)
            section[key] = (
                [resolved(each, is_file) for each in value] if is_list else resolved(value, is_file)
            )
