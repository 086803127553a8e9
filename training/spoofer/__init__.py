"""Training the roadside unit's attackers: PPO with and without the mask, and one against the detector."""

from .environment import SpoofingEnv
from .trainer import PRESETS, train

__all__ = ["PRESETS", "SpoofingEnv", "train"]
