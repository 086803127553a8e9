"""Fitting the paper's detectors as the paper does, and scoring them on windows that they have never met."""

from dataclasses import dataclass

import numpy as np

from ...air.uplink import UplinkModel
from ...base import Floats
from ...models.pilots import EnergyTest, PilotDetector, pilot_features
from ...training.classifiers import CLASSIFIERS, ClassifierSettings, Detector, Svm
from ...training.pilot_windows import Windows

NAMES = {"network": "Network", "svm": "SVM", "kmeans": "k-means++", "optimum": "Optimum"}
PAPER = ClassifierSettings()
TEST_SHARE = 0.3


@dataclass(frozen=True)
class Trial:
    uplink: UplinkModel
    count: int
    """Of each class in the data set, the paper's n."""
    data: Windows
    train: Windows
    fresh: Windows
    detectors: dict[str, PilotDetector]
    scores: dict[str, Floats]
    """On the fresh windows. The paper's own 30% would be as few as 120."""

    @classmethod
    def run(cls, uplink: UplinkModel, count: int, fresh: Windows, rng: np.random.Generator) -> "Trial":
        data = Windows.simulate(uplink, count, rng)
        train, seed = data.split(TEST_SHARE, rng)[0], int(rng.integers(2**31))
        detectors: dict[str, PilotDetector] = {
            kind: Detector.fit(kind, train, PAPER, seed) for kind in CLASSIFIERS
        }
        detectors["optimum"] = best_test(uplink)
        scores = {kind: detector(fresh.features) for kind, detector in detectors.items()}
        return cls(uplink, count, data, train, fresh, detectors, scores)

    def measured(self, figure: str) -> dict[str, float]:
        return {kind: self.fresh.judge(scores)[figure] for kind, scores in self.scores.items()}

    def accuracies(self) -> dict[str, float]:
        """The optimum's is in closed form."""
        levels = self.uplink.honest_mean, self.uplink.attacked_mean
        best = best_test(self.uplink).accuracy(*levels, self.uplink.looks)
        return self.measured("accuracy") | {"optimum": best}

    def unscaled_svm_accuracy(self) -> float:
        svm = Svm.fit(self.train.features, self.train.is_attacked, PAPER, seed=0)
        return self.fresh.judge(svm(self.fresh.features))["accuracy"]


def best_test(uplink: UplinkModel) -> EnergyTest:
    return EnergyTest.most_accurate(uplink.honest_mean, uplink.attacked_mean)


def running_means_leak(looks: int, repeats: int, rng: np.random.Generator) -> dict[str, float]:
    """The network's accuracy on the paper's Table 1, whose rows are the running means of one run a class."""
    fresh, accuracies = _running_means(looks, 200, rng), []
    for seed in range(repeats):
        train, test = _running_means(looks, 1, rng).split(TEST_SHARE, rng)
        network = Detector.fit("network", train, PAPER, seed)
        accuracies.append([np.mean((network(w.features) > 0) == w.is_attacked) for w in (test, fresh)])
    return dict(zip(("same_runs", "fresh_runs"), np.mean(accuracies, axis=0).tolist(), strict=True))


def _running_means(looks: int, runs: int, rng: np.random.Generator) -> Windows:
    uplink, is_attacked = UplinkModel(looks=looks), np.arange(2 * runs) % 2 == 1
    received = uplink.receive(is_attacked, rng)
    features = [pilot_features(received[:, : look + 1], uplink.pilots, 1.0)[:, 0] for look in range(looks)]
    return Windows(np.concatenate(features, dtype=float), np.tile(is_attacked, looks))
