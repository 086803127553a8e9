"""What a campaign has done so far. A line is added before and after each attempt."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import pyarrow as pa

from ...traces.writing import table_of_records
from ..journal import Journal, replace_csv

INDEX = "captures.csv"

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
    folder: Annotated[str, msgspec.Meta(pattern=r"\Arun-\d+\Z")]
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


class CampaignJournal(Journal):
    WORK, FORMAT, LINE = "campaign", 1, Line

    def __init__(self, folder: Path, seed: int) -> None:
        """`seed` is for a campaign that begins. One that resumes keeps its own."""
        super().__init__(folder)
        self.seed = next((line.seed for line in self._found if isinstance(line, Header)), seed)
        self.attempts = _latest_attempts(self._found)
        self.calibrations = [line for line in self._found if isinstance(line, Calibrated)]
        if not self._found:
            self.add(Header(self.FORMAT, seed))

    def add(self, line: Line) -> None:
        self._writer.add([line])
        if isinstance(line, Attempt):
            self.attempts[line.folder] = line
        elif isinstance(line, Calibrated):
            self.calibrations.append(line)

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # the journal has it all
            replace_csv(self.folder / INDEX, index_of(list(self.attempts.values())))
        super().__exit__()


def is_campaign(folder: Path) -> bool:
    return CampaignJournal.is_in(folder)


def read_attempts(folder: Path) -> list[Attempt]:
    return list(_latest_attempts(CampaignJournal.read(folder)).values())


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


def _latest_attempts(lines: Sequence[Line]) -> dict[str, Attempt]:
    return {line.folder: line for line in lines if isinstance(line, Attempt)}
