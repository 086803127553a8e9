"""What a campaign has left to do."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...traces.folder import DEFAULT_PARENT
from ..summary import Summary
from .disk import expected_bytes, free_bytes
from .journal import Attempt, read_attempts
from .plan import Campaign, Capture


def preview(campaign: Campaign, out: Path | None = None, *, redo_flagged: bool = False) -> Summary:
    """What is done and what is left, without touching anything."""
    out = out or DEFAULT_PARENT / campaign.name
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
        "bytes_free": free_bytes(out),
        "problems": {attempt.folder: attempt.problems for attempt in results if attempt.problems},
        "out": str(out),
    }


def captures_left(campaign: Campaign, attempts: Sequence[Attempt], redo_flagged: bool) -> list[Capture]:
    done = {a.capture for a in attempts if a.status == "good" or (a.is_complete and not redo_flagged)}
    return [capture for capture in campaign.captures if capture.key not in done]
