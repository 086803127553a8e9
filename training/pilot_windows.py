"""Labelled windows of the uplink, and how well a detector tells them apart."""

from dataclasses import dataclass

import numpy as np

from ..air.uplink import UplinkModel
from ..base import Flags, Floats, Ints
from ..models.pilots import pilot_features

_SYMBOLS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Windows:
    """One row a window, so that no two rows share a pilot."""

    features: Floats
    """MEAN and RATIO, (rows, 2)."""
    is_attacked: Flags

    @classmethod
    def simulate(cls, uplink: UplinkModel, count: int, rng: np.random.Generator) -> "Windows":
        """`count` of each class, of the user whom Eve imitates."""
        is_attacked = np.arange(2 * count) % 2 == 1
        parts = np.array_split(is_attacked, batches(uplink, 2 * count))
        features = [pilot_features(uplink.receive(part, rng), uplink.pilots, 1.0)[:, 0] for part in parts]
        return cls(np.concatenate(features, dtype=float), is_attacked)

    def __len__(self) -> int:
        return len(self.is_attacked)

    def __getitem__(self, rows: Ints | Flags | slice) -> "Windows":
        return Windows(self.features[rows], self.is_attacked[rows])

    @property
    def honest_mean(self) -> float:
        return float(np.mean(self.features[~self.is_attacked, 0]))

    def balanced(self, most: int, rng: np.random.Generator) -> "Windows":
        """As many of one class as of the other, at random."""
        classes = [rng.permutation(np.flatnonzero(self.is_attacked == kind)) for kind in (False, True)]
        count = min(most, *map(len, classes))
        return self[np.concatenate([rows[:count] for rows in classes])]

    def split(self, test_share: float, rng: np.random.Generator) -> tuple["Windows", "Windows"]:
        """Rows to train on and rows to test on, at random. It leaks unless the rows are independent."""
        test, train = np.split(rng.permutation(len(self)), [round(test_share * len(self))])
        return self[train], self[test]

    def judge(self, scores: Floats) -> dict[str, float]:
        """As if the classes were of one size. As in the paper, the positive class is "no attack"."""
        detection = float(np.mean(scores[self.is_attacked] > 0))
        false_alarm = float(np.mean(scores[~self.is_attacked] > 0))
        passed = 1 - false_alarm + 1 - detection
        return {
            "accuracy": (1 - false_alarm + detection) / 2,
            "detection": detection,
            "false_alarm": false_alarm,
            "precision": (1 - false_alarm) / passed if passed else 0.0,
            "f1": 2 * (1 - false_alarm) / (1 + passed),
        }


def batches(uplink: UplinkModel, windows: int) -> int:
    """Into how many parts to cut a simulation, so that its memory is bounded."""
    return min(1 + windows * uplink.looks * uplink.pilot_length // _SYMBOLS_AT_ONCE, windows)
