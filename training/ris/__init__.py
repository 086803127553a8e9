"""The RIS paper's feature generators: trained against Mallory, explained, and tested by a neural Eve."""

from .recipe import train
from .settings import PRESETS, RisTraining

__all__ = ["PRESETS", "RisTraining", "train"]
