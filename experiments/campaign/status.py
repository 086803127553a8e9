"""What a campaign has left to do, and whether the disk has room for it."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...base import PlsbenchError
from ...traces import RunFolder
from ...traces.folder import DEFAULT_PARENT
from ..recording import expected_bytes
from ..summary import Summary
from .journal import Attempt, is_campaign, read_attempts
from .plan import Campaign, Capture

_RESERVE_BYTES = 2**22  # above the level at which the nodes stop logging


class DiskFullError(PlsbenchError):
    """Not a `RunError`, since restarting would not help."""


def preview(campaign: Campaign, out: Path | None = None, *, redo_flagged: bool = False) -> Summary:
    """What is done and what is left, without touching anything."""
    out = out or DEFAULT_PARENT / campaign.name
    if not is_campaign(out):
        RunFolder.check_free(out)
    attempts = read_attempts(out)
    left = captures_left(campaign, attempts, redo_flagged)
    latest = {a.capture: a for a in sorted(attempts, key=lambda attempt: attempt.is_complete)}
    results = [latest[capture.key] for capture in campaign.captures if capture.key in latest]
    counts = Counter(attempt.status for attempt in results)
    return {
        "captures": len(campaign.captures),
        **{status: counts[status] for status in ("good", "flagged", "failed")},
        "left": len(left),
        "air_seconds_left": sum(capture.shared.duration_s for capture in left),
        "bytes_needed": sum(expected_bytes(capture.shared) for capture in left),
        "bytes_free": _free_bytes(out),
        "problems": {attempt.folder: attempt.problems for attempt in results if attempt.problems},
        "out": str(out),
    }


def captures_left(campaign: Campaign, attempts: Sequence[Attempt], redo_flagged: bool) -> list[Capture]:
    done = {a.capture for a in attempts if a.status == "good" or (a.is_complete and not redo_flagged)}
    return [capture for capture in campaign.captures if capture.key not in done]


def _free_bytes(folder: Path) -> int:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    return max(shutil.disk_usage(existing).free - _RESERVE_BYTES, 0)


def check_disk(folder: Path, needed_bytes: float = 0) -> None:
    if _free_bytes(folder) <= needed_bytes:
        raise DiskFullError(
            f"the disk of {folder} is full; what was captured is kept, so make room and run this again"
        )
