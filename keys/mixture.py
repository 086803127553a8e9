"""A small mixture density network over quantizer bins. Bob's model of Alice is one, and so is Eve's.

Each of four components starts at an anchor (a forecast that the caller supplies) and a common scale. One
hidden layer, a linear path and an offset for each category of example then move its weight, mean and
spread. Three components are Gaussian and the widest is logistic. The edges of the bins can be learned too,
since the steps of a radio's RSSI are far from even.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..base import Floats, Ints, kernel

COMPONENTS = 4
CATEGORIES = 128
_OUTPUTS = 3 * COMPONENTS
_BATCH = 32
_CUBIC = 0.0443  # with it, the logistic function is the normal distribution's to within 1.4e-4
_SLOPE = 1.5976
_FLOOR = 1e-7
_START_LOGITS = (1.5, 1.0, 0.0, -1.5)
_START_LOG_SPREADS = (-0.2, 0.0, 0.1, 0.6)


@dataclass(frozen=True)
class Examples:
    """One row a symbol. All lengths are in the units of the value that was quantized."""

    features: Floats
    """float32 (n, features), each of about unit size."""
    category: Ints
    """(n,) below CATEGORIES."""
    anchors: Floats
    """(n, COMPONENTS)"""
    scale: Floats
    """(n,)"""
    bounds: Floats
    """(n, 2): the lower and upper edge of the bin that the value fell in."""
    edge: Ints
    """(n,): the number of that lower edge, below CATEGORIES; -1 keeps the bin as it is."""

    def __len__(self) -> int:
        return len(self.scale)

    def __getitem__(self, rows: Ints | slice) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(parts: "list[Examples]") -> "Examples":
        return Examples(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Examples)))


class Mixtures(NamedTuple):
    """Each (n, COMPONENTS)."""

    weights: Floats
    means: Floats
    spreads: Floats


class Network:
    def __init__(self, features: int, hidden: int) -> None:
        self.hidden = hidden
        self._rng = np.random.default_rng(0)
        size = (features + 1) * hidden + _OUTPUTS * (hidden + features + 1 + CATEGORIES) + CATEGORIES + 1
        self.parameters = np.zeros(size, np.float32)
        first, last, _, _ = _layers(self.parameters, features, hidden)
        first[:] = self._rng.normal(size=first.shape) / np.sqrt(features)
        last[:COMPONENTS, -1] = _START_LOGITS
        last[2 * COMPONENTS :, -1] = _START_LOG_SPREADS

    @property
    def edge_shifts(self) -> Floats:
        """How far each numbered edge has moved."""
        return self.parameters[-CATEGORIES - 1 :]

    def train(self, examples: Examples, draws: int, rate: float = 0.01) -> None:
        """Maximize the likelihood with Adam, over this many randomly drawn examples."""
        order = self._rng.integers(len(examples), size=draws // _BATCH * _BATCH)
        _train(
            self.parameters,
            self.hidden,
            examples.features,
            examples.category,
            examples.anchors,
            examples.scale,
            examples.bounds,
            examples.edge,
            order,
            rate,
        )

    def predict(self, features: Floats, category: Ints, anchors: Floats, scale: Floats) -> Mixtures:
        return Mixtures(*_predict(self.parameters, self.hidden, features, category, anchors, scale))

    def surprisal(self, examples: Examples) -> Floats:
        """Bits, (n,)."""
        mixtures = self.predict(examples.features, examples.category, examples.anchors, examples.scale)
        return _surprisal(*mixtures, examples.bounds, examples.edge, self.edge_shifts)


@kernel
def cumulative(z: float, is_logistic: bool) -> float:
    """The distribution function of a component with mean 0 and spread 1."""
    exponent = _SLOPE * z * (1.0 if is_logistic else 1.0 + _CUBIC * z * z)
    return float(1.0 / (1.0 + np.exp(-min(max(exponent, -60.0), 60.0))))


@kernel
def bin_surprisal(bounds: Floats, means: Floats, spreads: Floats, is_logistic: bool) -> Floats:
    """The bits of each bin in `bounds` (n, 2) under one component."""
    bits = np.empty(len(means))
    for i in range(len(means)):
        upper = cumulative((bounds[i, 1] - means[i]) / spreads[i], is_logistic)
        lower = cumulative((bounds[i, 0] - means[i]) / spreads[i], is_logistic)
        bits[i] = -np.log2(min(upper - lower + _FLOOR, 1.0))
    return bits


@kernel
def _layers(parameters: Floats, features: int, hidden: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of the flat parameters: both layers (bias last), the categories' offsets, the edge shifts."""
    first_end = (features + 1) * hidden
    last_end = first_end + _OUTPUTS * (hidden + features + 1)
    offsets_end = last_end + CATEGORIES * _OUTPUTS
    return (
        parameters[:first_end].reshape(features + 1, hidden),
        parameters[first_end:last_end].reshape(_OUTPUTS, hidden + features + 1),
        parameters[last_end:offsets_end].reshape(CATEGORIES, _OUTPUTS),
        parameters[offsets_end:],
    )


@kernel
def _forward(first: Floats, last: Floats, features: Floats, row: int, units: Floats, outputs: Floats) -> None:
    """Fill `units` with the hidden layer, the features and a one; add the layer's result to `outputs`."""
    inputs, hidden = first.shape[0] - 1, first.shape[1]
    for j in range(hidden):
        units[j] = first[inputs, j]
    for i in range(inputs):
        value = features[row, i]
        units[hidden + i] = value
        for j in range(hidden):
            units[j] += value * first[i, j]
    for j in range(hidden):
        units[j] = max(units[j], np.float32(0))
    units[-1] = 1
    for k in range(_OUTPUTS):
        total = np.float32(0)
        for j in range(len(units)):
            total += last[k, j] * units[j]
        outputs[k] += total


@kernel
def _to_mixture(outputs: Floats, anchors: Floats, row: int, scale: float, mixture: Floats) -> None:
    """Fill the rows of `mixture` with weights, means and spreads."""
    total = 0.0
    for k in range(COMPONENTS):
        mixture[0, k] = np.exp(min(max(outputs[k], -20.0), 20.0))
        mixture[1, k] = anchors[row, k] + 0.5 * scale * outputs[COMPONENTS + k]
        mixture[2, k] = scale * np.exp(min(max(outputs[2 * COMPONENTS + k], -8.0), 8.0))
        total += mixture[0, k]
    for k in range(COMPONENTS):
        mixture[0, k] /= total


@kernel
def _predict(
    parameters: Floats, hidden: int, features: Floats, category: Ints, anchors: Floats, scale: Floats
) -> Floats:
    first, last, offsets, _ = _layers(parameters, features.shape[1], hidden)
    units, outputs = np.empty(last.shape[1], np.float32), np.empty(_OUTPUTS, np.float32)
    mixture, mixtures = np.empty((3, COMPONENTS)), np.empty((3, len(scale), COMPONENTS))
    for row in range(len(scale)):
        for k in range(_OUTPUTS):
            outputs[k] = offsets[category[row], k]
        _forward(first, last, features, row, units, outputs)
        _to_mixture(outputs, anchors, row, scale[row], mixture)
        for part in range(3):
            for k in range(COMPONENTS):
                mixtures[part, row, k] = mixture[part, k]
    return mixtures


@kernel
def _shifted_bin(bounds: Floats, row: int, edge: int, shifts: Floats) -> tuple[float, float]:
    if edge < 0:
        return bounds[row, 0], bounds[row, 1]
    return bounds[row, 0] + shifts[edge], bounds[row, 1] + shifts[edge + 1]


@kernel
def _surprisal(
    weights: Floats, means: Floats, spreads: Floats, bounds: Floats, edge: Ints, shifts: Floats
) -> Floats:
    bits = np.empty(len(edge))
    for row in range(len(edge)):
        lower, upper = _shifted_bin(bounds, row, edge[row], shifts)
        mass = _FLOOR
        for k in range(COMPONENTS):
            mean, spread, is_logistic = means[row, k], spreads[row, k], k == COMPONENTS - 1
            below = cumulative((lower - mean) / spread, is_logistic)
            mass += weights[row, k] * (cumulative((upper - mean) / spread, is_logistic) - below)
        bits[row] = -np.log2(min(mass, 1.0))
    return bits


@kernel
def _cumulative_and_density(z: float, is_logistic: bool) -> tuple[float, float]:
    share = cumulative(z, is_logistic)
    return share, share * (1 - share) * _SLOPE * (1.0 if is_logistic else 1.0 + 3 * _CUBIC * z * z)


@kernel
def _score(mixture: Floats, scale: float, lower: float, upper: float, slopes: Floats) -> tuple[float, float]:
    """Fill `slopes` with the log likelihood's gradient in the outputs; return it in the two edges."""
    mass, lower_slope, upper_slope = _FLOOR, 0.0, 0.0
    for k in range(COMPONENTS):
        weight, mean, spread = mixture[0, k], mixture[1, k], mixture[2, k]
        z_lower = min(max((lower - mean) / spread, -40.0), 40.0)
        z_upper = min(max((upper - mean) / spread, -40.0), 40.0)
        below, at_lower = _cumulative_and_density(z_lower, k == COMPONENTS - 1)
        above, at_upper = _cumulative_and_density(z_upper, k == COMPONENTS - 1)
        mass += weight * (above - below)
        slopes[k] = weight * (above - below)
        slopes[COMPONENTS + k] = weight * (at_lower - at_upper) * 0.5 * scale / spread
        slopes[2 * COMPONENTS + k] = weight * (at_lower * z_lower - at_upper * z_upper)
        lower_slope -= weight * at_lower / spread
        upper_slope += weight * at_upper / spread
    for k in range(_OUTPUTS):
        slope = slopes[k] / mass - (mixture[0, k] if k < COMPONENTS else 0.0)
        slopes[k] = min(max(slope, -8.0), 8.0)
    return lower_slope / mass, upper_slope / mass


@kernel
def _adam_step(parameters: Floats, gradient: Floats, moments: Floats, rate: float, step: int) -> None:
    size = np.float32(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    # The small constants keep idle moments from decaying into denormal numbers, which are slow.
    for i in range(len(parameters)):
        slope = gradient[i]
        moments[0, i] += np.float32(0.1) * (slope + np.float32(1e-12) - moments[0, i])
        moments[1, i] += np.float32(0.01) * (slope * slope + np.float32(1e-12) - moments[1, i])
        parameters[i] += size * moments[0, i] / (np.sqrt(moments[1, i]) + np.float32(0.5))
        gradient[i] = 0


@kernel
def _train(
    parameters: Floats,
    hidden: int,
    features: Floats,
    category: Ints,
    anchors: Floats,
    scale: Floats,
    bounds: Floats,
    edge: Ints,
    order: Ints,
    rate: float,
) -> None:
    gradient, moments = np.zeros_like(parameters), np.zeros((2, len(parameters)), np.float32)
    first, last, offsets, shifts = _layers(parameters, features.shape[1], hidden)
    d_first, d_last, d_offsets, d_shifts = _layers(gradient, features.shape[1], hidden)
    units, d_hidden = np.empty(last.shape[1], np.float32), np.empty(hidden, np.float32)
    outputs, slopes = np.empty(_OUTPUTS, np.float32), np.empty(_OUTPUTS, np.float32)
    mixture = np.empty((3, COMPONENTS))
    for draw, row in enumerate(order):
        for k in range(_OUTPUTS):
            outputs[k] = offsets[category[row], k]
        _forward(first, last, features, row, units, outputs)
        _to_mixture(outputs, anchors, row, scale[row], mixture)
        lower, upper = _shifted_bin(bounds, row, edge[row], shifts)
        lower_slope, upper_slope = _score(mixture, scale[row], lower, upper, slopes)
        if edge[row] >= 0:
            d_shifts[edge[row]] += lower_slope
            d_shifts[edge[row] + 1] += upper_slope

        for j in range(hidden):
            d_hidden[j] = 0
        for k in range(_OUTPUTS):
            slope = slopes[k]
            d_offsets[category[row], k] += slope
            for j in range(len(units)):
                d_last[k, j] += slope * units[j]
            for j in range(hidden):
                d_hidden[j] += slope * last[k, j]
        for j in range(hidden):
            d_hidden[j] *= units[j] > 0
        for i in range(len(first)):
            value = units[np.uint64(hidden + i)]
            for j in range(hidden):
                d_first[i, j] += value * d_hidden[j]

        if draw % _BATCH == _BATCH - 1:
            _adam_step(parameters, gradient, moments, rate * (1 - draw / len(order)), draw // _BATCH + 1)
            for i in range(len(shifts)):  # numbered bins are one unit wide, so their edges never cross
                shifts[i] = min(max(shifts[i], np.float32(-0.49)), np.float32(0.49))
