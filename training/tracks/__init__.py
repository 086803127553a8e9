"""Learning the roadside unit's detector from honest tracks alone: their kinds, formulas and thresholds."""

from .trainer import PRESETS, train

__all__ = ["PRESETS", "train"]
