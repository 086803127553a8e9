"""The best test there is in the paper's model, where each look fades on its own and the path loss is known.

A look's power is exponential, so MEAN is a sufficient statistic and has a gamma distribution. Its mean is
`1 + L * p_user` when honest, and `L * p_eve` more under attack.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, gammainccinv

from ...base import Floats, power_to_db


@dataclass(frozen=True)
class EnergyTest:
    """A `PilotDetector` that is one threshold on MEAN. Its score is MEAN over the threshold, less 1."""

    threshold: float

    @classmethod
    def most_accurate(cls, honest_mean: float, attacked_mean: float) -> "EnergyTest":
        """Where the two likelihoods cross, which is the same place for any number of looks."""
        return cls(float(np.log(attacked_mean / honest_mean) / (1 / honest_mean - 1 / attacked_mean)))

    @classmethod
    def at_false_alarm(cls, honest_mean: float, looks: int, false_alarm: float) -> "EnergyTest":
        """Neyman and Pearson's test. `false_alarm` is a probability for each window and user."""
        return cls(float(honest_mean * gammainccinv(looks, false_alarm) / looks))

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(features[..., 0] / self.threshold - 1)

    def margin_db(self, features: Floats) -> Floats:
        return power_to_db(np.maximum(features[..., 0] / self.threshold, np.finfo(np.float32).tiny))

    def alarm_probability(self, mean: Floats | float, looks: int) -> Floats:
        """For a window whose MEAN has this expectation."""
        return np.asarray(gammaincc(looks, looks * self.threshold / np.asarray(mean)))

    def accuracy(self, honest_mean: float, attacked_mean: float, looks: int) -> float:
        """With half of the windows attacked."""
        false_alarm, detection = self.alarm_probability(np.array([honest_mean, attacked_mean]), looks)
        return float(1 - false_alarm + detection) / 2
