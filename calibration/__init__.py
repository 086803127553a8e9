"""Measuring and removing what is not reciprocal: the other radio's clock, and the oscillators' phase."""

from .clock import ClockTracker
from .phase import phase_correction

__all__ = ["ClockTracker", "phase_correction"]
