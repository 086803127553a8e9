"""Measuring and removing what is not reciprocal: clocks, oscillator phase, gain, mixer flaws and filters."""

from .clock import ClockTracker
from .corrections import Corrections
from .diagnosis import diagnose
from .file import Calibration, load_calibration
from .phase import phase_correction
from .survey import Glimpse, Survey

__all__ = [
    "Calibration",
    "ClockTracker",
    "Corrections",
    "Glimpse",
    "Survey",
    "diagnose",
    "load_calibration",
    "phase_correction",
]
