"""What every trainer is given."""

from dataclasses import dataclass
from pathlib import Path

from ..base import Advance, ignore_progress


@dataclass(frozen=True)
class Job:
    out: Path
    """It exists. A checkpoint in it was left by the same recipe, and training goes on from there."""
    seed: int = 0
    data: tuple[Path, ...] = ()
    """Captured runs or tables to learn from. Without any, the data is simulated."""
    advance: Advance = ignore_progress
