"""Telling a spoofed track from an honest one: learned formulas, tests from physics, and their fusion."""

from .fusion import (
    STL,
    TESTS,
    Alarm,
    FusedDetector,
    Limit,
    Verdict,
    alarmed,
    fit_limits,
    judge_replica,
    track_scores,
)
from .logic import SHIPPED_DETECTOR, Kinds, TrackLogic
from .physics import PHYSICS

__all__ = [
    "PHYSICS",
    "SHIPPED_DETECTOR",
    "STL",
    "TESTS",
    "Alarm",
    "FusedDetector",
    "Kinds",
    "Limit",
    "TrackLogic",
    "Verdict",
    "alarmed",
    "fit_limits",
    "judge_replica",
    "track_scores",
]
