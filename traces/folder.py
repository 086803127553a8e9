"""The folder that a run writes. Only its owner can enter it, and it is never written twice."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ..base import InputError

DEFAULT_PARENT = Path("runs")
_UNFINISHED = "unfinished-run"
_KEY_OWNERS = ("alice", "bob")


@dataclass(frozen=True)
class RunFolder:
    path: Path
    owners: tuple[str, ...] = _KEY_OWNERS
    """The nodes whose keys it holds."""

    @classmethod
    def create(cls, path: Path | None, label: str, owners: tuple[str, ...] = _KEY_OWNERS) -> "RunFolder":
        """Claim a new or empty folder, by default `runs/LABEL-TIME`."""
        if path is None:
            stem = f"{label}-{datetime.now():%Y%m%d-%H%M%S}"
            names = (stem + f"-{attempt}" * (attempt > 1) for attempt in count(1))
            path = next(DEFAULT_PARENT / name for name in names if not (DEFAULT_PARENT / name).exists())
        cls.check_free(path)
        folder = cls(path, owners)
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.chmod(0o700)
            for owner in owners:  # creating these is the claim, should two runs race for the folder
                folder.new_file(f"{owner}.key").close()
        except OSError as error:
            raise InputError(
                f"cannot use {path} as the output folder ({error.strerror}); choose another with --out"
            ) from error
        return folder

    @staticmethod
    def check_free(path: Path | None) -> None:
        if path and path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"the output folder {path} is already in use, and a run is never overwritten; "
                "choose another with --out"
            )

    def resumable_run(self) -> str:
        """The run that a node left unfinished here, or nothing."""
        marker = self.path / _UNFINISHED
        return marker.read_text() if marker.is_file() else ""

    def mark_unfinished(self, run: str) -> None:
        """An empty name removes the mark."""
        marker = self.path / _UNFINISHED
        marker.write_text(run) if run else marker.unlink(missing_ok=True)

    def new_file(self, name: str) -> BinaryIO:
        return open(self.path / name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600))

    def key_path(self, owner: str) -> Path:
        return self.path / f"{owner}.key"

    def append_key(self, owner: str, key: bytes) -> None:
        with self.key_path(owner).open("ab") as file:
            file.write(key)
            file.flush()
            os.fsync(file.fileno())

    def trim_keys(self, bits: int) -> bool:
        """Cut the keys to the bits that both ends confirmed, and tell whether they are the same."""
        paths = [self.key_path(owner) for owner in self.owners]
        for path in paths:
            os.truncate(path, min(bits // 8, path.stat().st_size))
        return len({path.read_bytes() for path in paths}) <= 1

    def write_json(self, name: str, content: Mapping[str, object]) -> None:
        with self.new_file(name) as file:
            file.write(json.dumps(content, indent=2, allow_nan=False).encode() + b"\n")
