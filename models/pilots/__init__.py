"""Detecting an Eve who transmits during the pilots: the keyed pilot, and the paper's detectors."""

from .keyed import evidence_threshold, keyed_evidence, keyed_pilots
from .paper import FEATURES, SHIPPED_DETECTORS, PaperDetector, PilotDetector, pilot_features
from .paper_energy import EnergyTest

__all__ = [
    "FEATURES",
    "SHIPPED_DETECTORS",
    "EnergyTest",
    "PaperDetector",
    "PilotDetector",
    "evidence_threshold",
    "keyed_evidence",
    "keyed_pilots",
    "pilot_features",
]
