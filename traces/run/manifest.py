"""`run.json`: what a run was, written before its first probe."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from ...base import InputError
from .versioned import read_json, write_json

FORMAT = 1
_NAME = "run.json"


@dataclass(frozen=True)
class Manifest:
    run: str
    """Random, and the same on every host of one run."""
    nodes: tuple[str, ...]
    """All of the run's, on whichever host."""
    settings: dict[str, Any]
    """The experiment, with every default filled in."""
    seed: int | None = None
    calibration: dict[str, Any] | None = None
    created: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    plsbench: str = field(default_factory=lambda: metadata.version("plsbench"))
    run_format: int = FORMAT


def is_run(path: Path) -> bool:
    return (path / _NAME).is_file()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_json(folder / _NAME, manifest)


def read_manifest(folder: Path) -> Manifest:
    path, fix = folder / _NAME, "give a folder that plsbench run wrote"
    if not path.exists():
        raise InputError(f"{folder} is not a run's folder, since it has no {_NAME}; {fix}")
    manifest = read_json(path, Manifest, "run", FORMAT, fix)
    if not all(node.isalnum() for node in manifest.nodes):  # they name subfolders
        raise InputError(f"{path} is damaged: a node's name should be letters and digits")
    return manifest
