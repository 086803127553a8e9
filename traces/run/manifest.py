"""`run.json`: what a run was, written before its first probe."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from ...base import InputError
from .files import replace_whole

FORMAT = 1
_NAME = "run.json"
_LARGEST_FILE_BYTES = 2**22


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


@dataclass
class _Header:
    run_format: int


def is_run(path: Path) -> bool:
    return (path / _NAME).is_file()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    replace_whole(folder / _NAME, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / _NAME
    try:
        with path.open("rb") as file:
            text = file.read(_LARGEST_FILE_BYTES).decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).run_format) != FORMAT:
            raise InputError(f"{folder} has format {version}, and this plsbench reads {FORMAT}; upgrade it")
        manifest = msgspec.json.decode(text, type=Manifest)
    except OSError as error:
        raise InputError(f"{folder} is not a run's folder: cannot read {_NAME} ({error.strerror})") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not all(node.isalnum() for node in manifest.nodes):  # they name subfolders
        raise InputError(f"{path} is damaged: a node's name should be letters and digits")
    return manifest
