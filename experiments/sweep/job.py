"""What goes to a worker for one point, and what comes back. Both travel as JSON."""

from typing import Any, Literal

import msgspec

Command = Literal["run", "distill", "analyze"]


class Job(msgspec.Struct, frozen=True):
    plsbench: str
    """The version that must do it."""
    command: Command
    settings: dict[str, Any]
    files: list[str] = []
    seed: int | None = None
    cwd: str = ""
    keep_in: str | None = None
    """Where to keep the point's own folder. Otherwise that is deleted, keys and all."""


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    figures: dict[str, float] = {}
    reason: str | None = None
    """Why there is no key."""
    cautions: list[str] = []
    """What the command itself would have warned of."""
    error: str | None = None
    folder: str | None = None
