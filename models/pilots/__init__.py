"""Detecting an Eve who transmits during the pilots: the paper's detectors, and the optimal energy test."""

from .paper import FEATURES, SHIPPED_DETECTORS, PaperDetector, PilotDetector, pilot_features
from .paper_energy import EnergyTest

__all__ = ["FEATURES", "SHIPPED_DETECTORS", "EnergyTest", "PaperDetector", "PilotDetector", "pilot_features"]
