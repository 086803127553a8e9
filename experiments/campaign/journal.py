"""What a campaign has done so far. A line is added before and after each attempt, so a crash loses none."""

import contextlib
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
import pyarrow as pa

from ...base import InputError
from ...traces import RunFolder
from ...traces.run import LineWriter, read_lines
from ...traces.run.files import lock_folder, open_for_appending, replace_whole
from ...traces.writing import table_of_records, write_csv

FORMAT = 1
INDEX = "captures.csv"
_JOURNAL = "campaign.jsonl"

Status = Literal["good", "flagged", "failed", "cut short"]


class Header(msgspec.Struct, tag="campaign", frozen=True):
    campaign_format: int
    seed: int
    """Of the simulated radios, which stay the same throughout."""


class Calibrated(msgspec.Struct, tag="calibration", frozen=True):
    file: str
    conditions: dict[str, str | float]
    unix_time_s: float


class Attempt(msgspec.Struct, tag="attempt", frozen=True):
    folder: str
    capture: str
    values: dict[str, Any]
    labels: dict[str, Any]
    started: str
    status: Status = "cut short"
    problems: list[str] = []
    probes: int | None = None
    secret_bits: int | None = None
    restarts: int | None = None
    calibration: str | None = None

    @property
    def is_complete(self) -> bool:
        return self.status in ("good", "flagged")


Line = Header | Calibrated | Attempt


def is_campaign(folder: Path) -> bool:
    return (folder / _JOURNAL).is_file()


def read_attempts(folder: Path) -> list[Attempt]:
    return list({line.folder: line for line in _read(folder) if isinstance(line, Attempt)}.values())


def index_of(attempts: Sequence[Attempt]) -> pa.Table:
    return table_of_records(
        [
            {"folder": attempt.folder, "status": attempt.status}
            | attempt.values
            | {
                f"labels.{name}": label
                for name, label in attempt.labels.items()
                if name not in attempt.values
            }
            | {name: getattr(attempt, name) for name in ("started", "probes", "secret_bits", "restarts")}
            | {"calibration": attempt.calibration, "problems": "; ".join(attempt.problems)}
            for attempt in attempts
        ]
    )


class Journal:
    """Only one campaign at a time can hold it."""

    def __init__(self, folder: Path, seed: int) -> None:
        if not is_campaign(folder):
            RunFolder.create(folder, "", owners=())
        open_for_appending(folder / _JOURNAL).close()
        self.folder, self._lock = folder, lock_folder(folder, "campaign")
        lines = _read(folder)
        self._writer = LineWriter(folder / _JOURNAL)
        self.seed = next((line.seed for line in lines if isinstance(line, Header)), seed)
        self.attempts = {line.folder: line for line in lines if isinstance(line, Attempt)}
        self.calibrations = [line for line in lines if isinstance(line, Calibrated)]
        if not lines:
            self.add(Header(FORMAT, seed))

    def add(self, line: Line) -> None:
        self._writer.add([line])
        if isinstance(line, Attempt):
            self.attempts[line.folder] = line
        elif isinstance(line, Calibrated):
            self.calibrations.append(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        index = io.BytesIO()
        write_csv(index, index_of(list(self.attempts.values())))
        with contextlib.suppress(OSError):  # the journal has it all
            replace_whole(self.folder / INDEX, index.getvalue())
        self._writer.close()
        self._lock.close()


def _read(folder: Path) -> list[Line]:
    header = next(read_lines(folder / _JOURNAL), None)
    if header and (version := header.get("campaign_format")) != FORMAT:
        raise InputError(f"{folder} has format {version}, and this plsbench reads {FORMAT}; upgrade it")
    lines: list[Line] = list(read_lines(folder / _JOURNAL, Line))
    if not all(re.fullmatch(r"run-\d+", line.folder) for line in lines if isinstance(line, Attempt)):
        raise InputError(f"{folder / _JOURNAL} is damaged: a capture's folder should be named run-NUMBER")
    return lines
