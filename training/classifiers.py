"""The pilot-attack paper's three classifiers. They need no torch, so a study can fit them on any install.

Each is fitted on scaled features, (rows, 2), and gives scores, (rows,), where above 0 means attack.
"""

from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.special import expit, softmax
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from ..base import Flags, Floats, Settings
from .pilot_windows import Windows

_ADAM_DECAYS, _ADAM_EPSILON = (0.9, 0.999), 1e-8


class ClassifierSettings(Settings):
    """The paper's, which leaves only the number of epochs open."""

    hidden: int = Field(10, ge=1, le=256)
    learning_rate: float = Field(0.05, gt=0, le=1)
    epochs: int = Field(400, ge=1, le=100_000)
    svm_gamma: float = Field(0.5, gt=0)
    svm_c: float = Field(1.0, gt=0, le=1000)


@dataclass(frozen=True)
class Scaling:
    """To the range from 0 to 1. Beyond it an RBF kernel forgets its data, so features are clipped to it."""

    low: Floats
    span: Floats

    @classmethod
    def fit(cls, features: Floats) -> "Scaling":
        span = np.ptp(features, axis=0)
        return cls(features.min(axis=0), np.where(span > 0, span, 1))

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(np.clip((features - self.low) / self.span, 0, 1))


@dataclass(frozen=True)
class Network:
    """One hidden layer of sigmoids, and an output for each class. The score is the log of the odds."""

    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    @classmethod
    def untrained(cls, inputs: int, hidden: int, seed: int) -> "Network":
        rng = np.random.default_rng(seed)
        first, second = (rng.uniform(-1, 1, (n + 1, m)) / n**0.5 for n, m in ((inputs, hidden), (hidden, 2)))
        return cls(first[1:], first[0], second[1:], second[0])

    @classmethod
    def fit(cls, scaled: Floats, is_attacked: Flags, settings: ClassifierSettings, seed: int) -> "Network":
        """Adam on the softmax's cross-entropy (eq. 14), with all rows in each step."""
        network = cls.untrained(scaled.shape[1], settings.hidden, seed)
        targets, (fast, slow) = np.eye(2)[is_attacked.astype(int)], _ADAM_DECAYS
        state = [(part, np.zeros_like(part), np.zeros_like(part)) for part in vars(network).values()]
        for step in range(1, settings.epochs + 1):
            gradients = network._gradients(scaled, targets)
            for (part, mean, square), gradient in zip(state, gradients, strict=True):
                mean += (1 - fast) * (gradient - mean)
                square += (1 - slow) * (gradient**2 - square)
                spread = np.sqrt(square / (1 - slow**step)) + _ADAM_EPSILON
                part -= settings.learning_rate * mean / (1 - fast**step) / spread
        return network

    def __call__(self, scaled: Floats) -> Floats:
        _, logits = self._layers(scaled)
        return np.asarray(logits[:, 1] - logits[:, 0])

    def _layers(self, scaled: Floats) -> tuple[Floats, Floats]:
        hidden = expit(scaled @ self.hidden_weights + self.hidden_bias)
        return hidden, hidden @ self.output_weights + self.output_bias

    def _gradients(self, scaled: Floats, targets: Floats) -> tuple[Floats, ...]:
        hidden, logits = self._layers(scaled)
        at_output = (softmax(logits, axis=1) - targets) / len(scaled)
        at_hidden = at_output @ self.output_weights.T * hidden * (1 - hidden)
        return scaled.T @ at_hidden, at_hidden.sum(axis=0), hidden.T @ at_output, at_output.sum(axis=0)


@dataclass(frozen=True)
class Svm:
    """With the kernel `exp(-gamma * |x - x'|^2)`, whose minus sign the paper drops."""

    vectors: Floats
    weights: Floats
    bias: float
    gamma: float

    @classmethod
    def fit(cls, scaled: Floats, is_attacked: Flags, settings: ClassifierSettings, seed: int) -> "Svm":
        svm = SVC(C=settings.svm_c, gamma=settings.svm_gamma, random_state=seed).fit(scaled, is_attacked)
        return cls(svm.support_vectors_, svm.dual_coef_[0], svm.intercept_[0], settings.svm_gamma)

    def __call__(self, scaled: Floats) -> Floats:
        parts = np.array_split(scaled, 1 + len(scaled) * len(self.vectors) // 2**22)
        sums = [rbf_kernel(part, self.vectors, self.gamma) @ self.weights for part in parts]
        return np.asarray(np.concatenate(sums) + self.bias)


@dataclass(frozen=True)
class Clusters:
    """k-means++ with two centres. It sees no labels: an attack adds power, so the louder cluster is Eve's."""

    honest: Floats
    attacked: Floats

    @classmethod
    def fit(cls, scaled: Floats, is_attacked: Flags, settings: ClassifierSettings, seed: int) -> "Clusters":
        centres = KMeans(2, init="k-means++", n_init=4, random_state=seed).fit(scaled).cluster_centers_
        return cls(*centres[np.argsort(centres[:, 0])])

    def __call__(self, scaled: Floats) -> Floats:
        return np.asarray(np.sum((scaled - self.honest) ** 2 - (scaled - self.attacked) ** 2, axis=1))


Classifier = Network | Svm | Clusters
CLASSIFIERS: dict[str, type[Classifier]] = {"network": Network, "svm": Svm, "kmeans": Clusters}


@dataclass(frozen=True)
class Detector:
    """A classifier behind its scaling, which makes it a `PilotDetector`."""

    scaling: Scaling
    classifier: Classifier

    @classmethod
    def fit(cls, kind: str, windows: Windows, settings: ClassifierSettings, seed: int) -> "Detector":
        scaling = Scaling.fit(windows.features)
        scaled = scaling(windows.features)
        return cls(scaling, CLASSIFIERS[kind].fit(scaled, windows.is_attacked, settings, seed))

    def __call__(self, features: Floats) -> Floats:
        return self.classifier(self.scaling(features))
