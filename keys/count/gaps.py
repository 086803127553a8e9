"""Counting against an Eve who has a noisy view of each value."""

from dataclasses import replace

import numpy as np

from ...base import Floats
from ..mixture import bin_surprisal
from .surprisal import Count, Source


def with_eve(count: Count, name: str, bits: Floats) -> Count:
    """The count if this Eve, or this better predictor for her, joins the others."""
    rivals = [bits * count.used, *([count.by_eve[name]] if name in count.by_eve else [])]
    by_eve = {**count.by_eve, name: min(rivals, key=np.sum)}
    worst = min(by_eve, key=lambda eve: by_eve[eve][count.used].sum())
    return replace(count, surprisal=by_eve[worst], worst_eve=worst, by_eve=by_eve)


def view_surprisal(source: Source, view: Floats, doubt: Floats) -> Floats:
    """Bits (rows, 1) to an Eve who has `view` (rows,) of a single column, and knows when it is good.

    Her error is Gaussian, with a variance that is fitted as a straight line in `doubt` (rows,).
    """
    rows, bits = source.used[:, 0] & ~np.isnan(view + doubt), np.zeros(source.values.shape)
    if rows.any():
        values = source.values[rows, 0]
        means = _fitted_line(view[rows], values)
        squares = (values - means) ** 2
        spreads = np.sqrt(np.maximum(_fitted_line(doubt[rows], squares), 0.1 * squares.mean() + 1e-30))
        bits[rows, 0] = bin_surprisal(source.levels.bounds[rows, 0], means, spreads, False)
    return bits


def _fitted_line(inputs: Floats, targets: Floats) -> Floats:
    centred = inputs.astype(float) - inputs.mean(dtype=float)
    return np.asarray(targets.mean() + centred * (centred @ targets) / (centred @ centred + 1e-300))
