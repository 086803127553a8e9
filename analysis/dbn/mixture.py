"""Gaussian mixtures over integer levels: a level's probability is the mass in its bin, not a density."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...base import Floats, kernel

MOST_COMPONENTS = 9
NARROWEST = 0.12  # a component's standard deviation, in bins; without a floor EM collapses onto one level
_LEAST_MASS = 1e-12
_ITERATIONS = 300


@dataclass(frozen=True)
class Mixture:
    """Over the levels `0 .. levels - 1`, of which the first and the last take in the tails."""

    weights: Floats
    means: Floats
    deviations: Floats
    levels: int

    @property
    def masses(self) -> Floats:
        """(components, levels): each component's distribution."""
        edges = np.concatenate([[-np.inf], np.arange(self.levels - 1) + 0.5, [np.inf]])
        below = special.ndtr((edges - self.means[:, None]) / self.deviations[:, None])
        return np.asarray(np.maximum(np.diff(below), _LEAST_MASS))

    @property
    def distribution(self) -> Floats:
        return self.weights @ self.masses

    def bic(self, histogram: Floats) -> float:
        parameters = 3 * len(self.weights) - 1
        return float(parameters * np.log(max(histogram.sum(), 1)) - 2 * histogram @ np.log(self.distribution))

    def refitted(self, counts: Floats) -> "Mixture":
        """One M step, from how often each component gave each level: (components, levels)."""
        return Mixture(*_maximize(counts, self.means, self.deviations), self.levels)


def fit_mixture(histogram: Floats, components: int, iterations: int = _ITERATIONS) -> Mixture:
    """EM from two starts, equal shares and equal widths. There is at most a component a level."""
    seen = np.flatnonzero(histogram)
    components = min(components, len(seen))
    middles = (np.cumsum(histogram) - histogram / 2)[seen] / histogram.sum()
    fits = []
    for places in (middles, (np.arange(len(seen)) + 0.5) / len(seen)):
        groups = (places * components).astype(int)
        if len(np.unique(groups)) < components:
            continue
        counts = np.zeros((components, len(histogram)))
        counts[groups, seen] = histogram[seen]
        shares = counts / counts.sum(axis=1, keepdims=True)
        means = shares @ np.arange(len(histogram))
        variances = np.sum(shares * (np.arange(len(histogram)) - means[:, None]) ** 2, axis=1)
        start = counts.sum(axis=1) / counts.sum(), means, np.maximum(1.5 * np.sqrt(variances), NARROWEST)
        fits.append(Mixture(*_iterate(histogram.astype(float), *start, iterations), len(histogram)))
    return min(fits, key=lambda fit: fit.bic(histogram))


def choose_mixture(histogram: Floats) -> tuple[Mixture, list[float]]:
    """The mixture with the lowest BIC, and the BIC of 1, 2, ... components."""
    most = min(MOST_COMPONENTS, int(np.count_nonzero(histogram)))
    fits = [fit_mixture(histogram, components) for components in range(1, most + 1)]
    scores = [fit.bic(histogram) for fit in fits]
    return fits[int(np.argmin(scores))], scores


@kernel
def _iterate(
    histogram: Floats, weights: Floats, means: Floats, deviations: Floats, iterations: int
) -> tuple[Floats, Floats, Floats]:
    counts = np.empty((len(weights), len(histogram)))
    for _ in range(iterations):
        for component in range(len(weights)):
            for level in range(len(histogram)):
                mass = _bin(level, len(histogram), means[component], deviations[component])[0]
                counts[component, level] = weights[component] * max(mass, _LEAST_MASS)
        weights, means, deviations = _maximize(counts * (histogram / counts.sum(axis=0)), means, deviations)
    return weights, means, deviations


@kernel
def _maximize(counts: Floats, means: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
    """Where a value fell inside its bin is hidden too, so each bin gives its truncated moments."""
    totals = counts.sum(axis=1) + 1e-9
    new_means, new_deviations = means.copy(), deviations.copy()
    for component in range(len(means)):
        mean, deviation = means[component], deviations[component]
        first = second = 0.0
        for level in range(counts.shape[1]):
            mass, shift, square = _bin(level, counts.shape[1], mean, deviation)
            if mass < 1e-10:  # too far out for the ratios below, so take the bin's middle
                mass, shift = 1.0, (level - mean) / deviation
                square = shift**2
            first += counts[component, level] * shift / mass / totals[component]
            second += counts[component, level] * square / mass / totals[component]
        new_means[component] = mean + deviation * first
        new_deviations[component] = max(deviation * math.sqrt(max(second - first**2, 0.0)), NARROWEST)
    return totals / totals.sum(), new_means, new_deviations


@kernel
def _bin(level: int, levels: int, mean: float, deviation: float) -> tuple[float, float, float]:
    """The integrals of 1, u and u**2 under the standard normal density, over this level's bin."""
    low = (level - 0.5 - mean) / deviation if level else -30.0
    high = (level + 0.5 - mean) / deviation if level < levels - 1 else 30.0
    if low > 8 or high < -8:
        return 0.0, 0.0, 0.0
    mass = (math.erf(high / math.sqrt(2)) - math.erf(low / math.sqrt(2))) / 2
    at_low = math.exp(-(low**2) / 2) / math.sqrt(2 * math.pi)
    at_high = math.exp(-(high**2) / 2) / math.sqrt(2 * math.pi)
    return mass, at_low - at_high, mass + low * at_low - high * at_high
