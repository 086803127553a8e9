"""The network's arithmetic. Every inner loop runs across a batch of examples, and so vectorizes."""

import numpy as np

from ...base import Floats, Ints, kernel
from .bins import COMPONENTS, CUBIC, FLOOR, SLOPE

BATCH = 32
CATEGORIES = 128
_OUTPUTS = 3 * COMPONENTS  # logits, then means, then log spreads
_f, _u = np.float32, np.uint64  # an unsigned index needs no check for counting from the end


def count_parameters(features: int, hidden: int) -> int:
    return (features + 1) * hidden + _OUTPUTS * (hidden + features + 1 + CATEGORIES) + CATEGORIES + 1


@kernel
def split_parameters(parameters: Floats, features: int, hidden: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of the flat parameters: both layers (bias last), the categories' offsets, the edge shifts."""
    first_end = hidden * (features + 1)
    last_end = first_end + _OUTPUTS * (hidden + features + 1)
    offsets_end = last_end + CATEGORIES * _OUTPUTS
    return (
        parameters[:first_end].reshape(hidden, features + 1),
        parameters[first_end:last_end].reshape(_OUTPUTS, hidden + features + 1),
        parameters[last_end:offsets_end].reshape(CATEGORIES, _OUTPUTS),
        parameters[offsets_end:],
    )


@kernel
def _clip(value: np.float32, limit: float) -> np.float32:
    return min(max(value, _f(-limit)), _f(limit))


@kernel
def quick_exp(exponent: np.float32) -> np.float32:
    """To 0.1% within +-20. The library's is a call, which would stop a loop from vectorizing."""
    x = exponent * _f(1 / 64)
    power = _f(1) + x * (_f(1) + x * (_f(1 / 2) + x * (_f(1 / 6) + x * _f(1 / 24))))
    for _ in range(6):
        power *= power
    return power


@kernel
def _forward(
    first: Floats,
    last: Floats,
    offsets: Floats,
    features: Floats,
    category: Ints,
    rows: Ints,
    units: Floats,
    outputs: Floats,
) -> None:
    """Fill `units` with the hidden layer, the features and ones, and `outputs` with the mixtures.

    Those are weights, means in half scales from the anchors, and spreads in scales. Both are (any, BATCH).
    """
    hidden = len(first)
    inputs = units[hidden:]
    for lane in range(BATCH):
        row = _u(rows[lane])
        for i in range(features.shape[1]):
            inputs[i, lane] = features[row, i]
        for k in range(_OUTPUTS):
            outputs[k, lane] = offsets[_u(category[row]), k]
    inputs[-1] = 1
    np.dot(first, inputs, units[:hidden])
    for j in range(hidden):
        for lane in range(BATCH):
            units[j, lane] = max(units[j, lane], _f(0))
    moves = np.dot(last, units)
    for k in range(_OUTPUTS):
        for lane in range(BATCH):
            outputs[k, lane] += moves[k, lane]
    totals = np.zeros(BATCH, np.float32)
    for k in range(COMPONENTS):
        for lane in range(BATCH):
            outputs[k, lane] = quick_exp(_clip(outputs[k, lane], 20))
            outputs[2 * COMPONENTS + k, lane] = quick_exp(_clip(outputs[2 * COMPONENTS + k, lane], 8))
            totals[lane] += outputs[k, lane]
    for k in range(COMPONENTS):
        for lane in range(BATCH):
            outputs[k, lane] /= totals[lane]


@kernel
def predict(
    parameters: Floats, hidden: int, features: Floats, category: Ints, anchors: Floats, scale: Floats
) -> Floats:
    """Weights, means and spreads: (3, examples, COMPONENTS)."""
    first, last, offsets, _ = split_parameters(parameters, features.shape[1], hidden)
    units, outputs = np.zeros((last.shape[1], BATCH), np.float32), np.zeros((_OUTPUTS, BATCH), np.float32)
    mixtures = np.empty((3, len(scale), COMPONENTS))
    for start in range(0, len(scale), BATCH):
        rows = np.minimum(np.arange(start, start + BATCH), len(scale) - 1)
        _forward(first, last, offsets, features, category, rows, units, outputs)
        for lane, row in enumerate(rows):
            for k in range(COMPONENTS):
                mixtures[0, row, k] = outputs[k, lane]
                mixtures[1, row, k] = anchors[row, k] + scale[row] / 2 * outputs[COMPONENTS + k, lane]
                mixtures[2, row, k] = scale[row] * outputs[2 * COMPONENTS + k, lane]
    return mixtures


@kernel
def _share_and_density(z: np.float32, cubic: np.float32) -> tuple[np.float32, np.float32]:
    share = _f(1) / (_f(1) + quick_exp(_clip(_f(-SLOPE) * z * (_f(1) + cubic * z * z), 20)))
    return share, share * (_f(1) - share) * _f(SLOPE) * (_f(1) + _f(3) * cubic * z * z)


@kernel
def _score(outputs: Floats, lowers: Floats, uppers: Floats, slopes: Floats, edge_slopes: Floats) -> None:
    """The log likelihood's gradient in the raw outputs, and in each bin's two edges.

    `lowers` and `uppers` are those edges, in scales from each component's anchor.
    """
    masses = np.full(BATCH, FLOOR, np.float32)
    edge_slopes[:] = 0
    for k in range(COMPONENTS):
        cubic = _f(CUBIC if k < COMPONENTS - 1 else 0)
        for lane in range(BATCH):
            weight, mean = outputs[k, lane], _f(0.5) * outputs[COMPONENTS + k, lane]
            sharpness = _f(1) / outputs[2 * COMPONENTS + k, lane]
            lower = _clip((lowers[k, lane] - mean) * sharpness, 14)
            upper = _clip((uppers[k, lane] - mean) * sharpness, 14)
            # Mirrored onto the side of small shares, where single precision still tells them apart.
            side = _f(-1) if lower + upper > 0 else _f(1)
            below, at_lower = _share_and_density(side * lower, cubic)
            above, at_upper = _share_and_density(side * upper, cubic)
            slopes[k, lane] = weight * side * (above - below)
            slopes[COMPONENTS + k, lane] = weight * (at_lower - at_upper) * _f(0.5) * sharpness
            slopes[2 * COMPONENTS + k, lane] = weight * (at_lower * lower - at_upper * upper)
            masses[lane] += slopes[k, lane]
            edge_slopes[0, lane] -= weight * at_lower * sharpness
            edge_slopes[1, lane] += weight * at_upper * sharpness
    for k in range(_OUTPUTS):
        for lane in range(BATCH):
            prior = outputs[k, lane] if k < COMPONENTS else _f(0)
            slope = _clip(slopes[k, lane] / masses[lane] - prior, 8)
            slopes[k, lane] = slope if abs(slope) > _f(1e-12) else _f(0)  # denormal numbers are slow
    for lane in range(BATCH):
        edge_slopes[0, lane] /= masses[lane]
        edge_slopes[1, lane] /= masses[lane]


@kernel
def _adam_step(parameters: Floats, gradient: Floats, moments: Floats, rate: float, step: int) -> None:
    size = _f(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    means, squares = moments[0], moments[1]
    for i in range(len(parameters)):
        slope = gradient[i] + _f(1e-12)  # which keeps idle moments from becoming denormal
        means[i] += _f(0.1) * (slope - means[i])
        squares[i] += _f(0.01) * (slope * slope - squares[i])
        gradient[i] = 0
    for i in range(len(parameters)):
        parameters[i] += size * means[i] / (np.sqrt(squares[i]) + _f(0.5))


@kernel
def train(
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
    """Adam over the examples in `order`, with a rate that falls linearly to zero."""
    gradient, moments = np.zeros_like(parameters), np.zeros((2, len(parameters)), np.float32)
    first, last, offsets, shifts = split_parameters(parameters, features.shape[1], hidden)
    d_first, d_last, d_offsets, d_shifts = split_parameters(gradient, features.shape[1], hidden)
    units, outputs = np.zeros((last.shape[1], BATCH), np.float32), np.zeros((_OUTPUTS, BATCH), np.float32)
    lowers, uppers = np.zeros((COMPONENTS, BATCH), np.float32), np.zeros((COMPONENTS, BATCH), np.float32)
    slopes, edge_slopes = np.zeros_like(outputs), np.zeros((2, BATCH), np.float32)
    d_units, backward = np.zeros((hidden, BATCH), np.float32), np.zeros((hidden, _OUTPUTS), np.float32)
    # Without numbered bins, most parameters are idle, and lie at the end.
    has_edges, steps = edge.max() >= 0, len(order) // BATCH
    moving = (
        parameters if has_edges else parameters[: first.size + last.size + _OUTPUTS * (category.max() + 1)]
    )
    for step in range(steps):
        rows = order[step * BATCH : (step + 1) * BATCH]
        _forward(first, last, offsets, features, category, rows, units, outputs)
        for lane in range(BATCH):
            row = _u(rows[lane])
            lower, upper, sharpness = bounds[row, 0], bounds[row, 1], 1 / scale[row]
            if edge[row] >= 0:
                lower, upper = lower + shifts[edge[row]], upper + shifts[edge[row] + 1]
            for k in range(COMPONENTS):
                lowers[k, lane] = (lower - anchors[row, k]) * sharpness
                uppers[k, lane] = (upper - anchors[row, k]) * sharpness
        _score(outputs, lowers, uppers, slopes, edge_slopes)

        for lane in range(BATCH):
            row = _u(rows[lane])
            for k in range(_OUTPUTS):
                d_offsets[_u(category[row]), k] += slopes[k, lane]
            if edge[row] >= 0:
                d_shifts[edge[row]] += edge_slopes[0, lane] / scale[row]
                d_shifts[edge[row] + 1] += edge_slopes[1, lane] / scale[row]
        np.dot(slopes, units.T, d_last)
        for j in range(hidden):
            for k in range(_OUTPUTS):
                backward[j, k] = last[k, j]
        np.dot(backward, slopes, d_units)
        for j in range(hidden):
            for lane in range(BATCH):
                d_units[j, lane] *= units[j, lane] > 0
        np.dot(d_units, units[hidden:].T, d_first)
        _adam_step(moving, gradient, moments, rate * (1 - step / steps), step + 1)
        # Numbered bins are one unit wide, so their edges never cross.
        for i in range(len(shifts) * has_edges):
            shifts[i] = _clip(shifts[i], 0.49)
