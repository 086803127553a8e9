"""Training the pilot-attack paper's detectors, on simulated windows or on labelled runs."""

from .trainer import PRESETS, PilotTraining, train

__all__ = ["PRESETS", "PilotTraining", "train"]
