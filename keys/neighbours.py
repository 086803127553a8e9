"""Nearest-neighbour geometry: is one quantity a function of others, and how many are free?"""

import numpy as np

from ..base import Floats, Ints

_NEIGHBOURS = 16
_MOST_REFERENCES = 8192
_CHUNK = 2**14
_FEWEST_TREE_PAIRS = 2**20  # fewer are compared sooner than the tree's library loads


def local_forecast(inputs: Floats, target: Floats, rows: slice = slice(None)) -> Floats:
    """Predict `target[rows]` by a linear fit among the other rows whose `inputs` (n, k) are nearest."""
    stride = -(-len(inputs) // _MOST_REFERENCES)
    references, answers = inputs[::stride], target[::stride]
    count = min(_NEIGHBOURS + 2 * inputs.shape[1], len(references) - 1)
    wanted = np.arange(len(inputs))[rows]
    forecasts = []
    for chunk in np.array_split(wanted, -(-len(wanted) // _CHUNK)):
        nearest = _nearest(references, inputs[chunk], count + 1)
        offsets = references[nearest] - inputs[chunk, None]
        design = np.concatenate([np.ones((*nearest.shape, 1)), offsets], axis=2)
        design[nearest * stride == chunk[:, None]] = 0  # a row does not predict itself
        gram = design.transpose(0, 2, 1) @ design
        ridge = 1e-3 * np.square(offsets).sum(axis=(1, 2)) + 1e-9
        gram += ridge[:, None, None] * np.diag([0.0] + [1.0] * inputs.shape[1])
        forecasts.append(np.linalg.solve(gram, design.transpose(0, 2, 1) @ answers[nearest, None])[:, 0, 0])
    return np.concatenate(forecasts)


def _nearest(references: Floats, points: Floats, count: int) -> Ints:
    """The rows of the references that are nearest to each point, in order: (points, count)."""
    if len(references) * len(points) > _FEWEST_TREE_PAIRS:
        from scipy.spatial import KDTree

        return np.asarray(KDTree(references).query(points, count)[1])
    squares = sum(
        np.square(own[:, None] - theirs) for own, theirs in zip(points.T, references.T, strict=True)
    )
    nearest = np.argpartition(squares, count - 1)[:, :count]
    return np.take_along_axis(nearest, np.take_along_axis(np.asarray(squares), nearest, 1).argsort(), 1)


def intrinsic_dimension(points: Floats) -> int:
    """How many of the dimensions of (n, d) the points fill.

    In k dimensions the distance to the r-th neighbour grows as `r**(1/k)` (Levina and Bickel). Points that
    grow like a Gaussian cloud of their own covariance fill them all. Thinner ones lie on a curved sheet,
    and get the dimension of the largest round cloud that is no fuller than they are at any scale.
    """
    points = points[:: -(-len(points) // _MOST_REFERENCES)]
    count, dimensions = len(points), int(points.shape[1])
    ranks = [rank for rank in (2, 6, 18, 54, 162, 486) if rank <= count / 4]
    if len(ranks) < 2:
        return 1

    def growth(sample: Floats) -> Floats:
        asked = sample[:: -(-count // 512)]
        offsets = sample[_nearest(sample, asked, ranks[-1] + 1)[:, ranks]] - asked[:, None]
        distances = np.linalg.norm(offsets, axis=2)
        return np.asarray(np.diff(np.log(distances + 1e-12 * sample.std()), axis=1).mean(axis=0))

    own = growth(points)
    cloud = np.random.default_rng(0).normal(size=points.shape)
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    tolerance = 1.08 + 2 / np.sqrt(count)
    if count > dimensions and np.all(own < tolerance * growth(cloud * spreads)):
        return dimensions
    return next(
        (k - 1 for k in range(2, dimensions) if np.any(own > tolerance * growth(cloud[:, :k]))),
        dimensions - 1,
    )
