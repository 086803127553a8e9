"""Filling in lost probes, and moving measurements onto common times at a lower rate."""

import numpy as np

from ...base import Flags, Floats, kernel

HALF_WIDTH_ROWS = 3
"""How far the low-pass filter reaches to each side, in output rows."""


def fill_gaps(values: Floats, is_present: Flags) -> Floats:
    """Replace the other rows of (n, columns) by a cubic through the two present rows on each side."""
    if is_present.all():
        return values
    present, missing = np.flatnonzero(is_present), np.flatnonzero(~is_present)
    if len(present) < 4:
        return np.zeros(values.shape)
    after = np.searchsorted(present, missing)
    knots = present[np.clip(after - 2, 0, len(present) - 4)[:, None] + np.arange(4)]
    wanted = np.clip(missing, present[0], present[-1])
    cubic = np.zeros((len(missing), values.shape[1]))
    for k in range(4):
        others = np.delete(knots, k, axis=1)
        weights = np.prod((wanted[:, None] - others) / (knots[:, k, None] - others), axis=1)
        cubic += weights[:, None] * values[knots[:, k]]
    # Across a long gap a cubic runs wild, so it is held near the values that it passes through.
    low, high = values[knots].min(axis=1), values[knots].max(axis=1)
    filled = values.copy()
    filled[missing] = np.clip(cubic, 2 * low - high, 2 * high - low)
    return filled


@kernel
def lowpass_rows(values: Floats, centres: Floats, period: float) -> Floats:
    """Sample (n, columns) at fractional rows `period` apart, through a Hann-windowed sinc of that rate."""
    rows = np.zeros((len(centres), values.shape[1]))
    reach = HALF_WIDTH_ROWS * period
    for i, centre in enumerate(centres):
        total = 0.0
        for source in range(max(int(centre - reach) + 1, 0), min(int(centre + reach) + 1, len(values))):
            offset = (source - centre) / period
            weight = np.sinc(offset) * (1 + np.cos(np.pi * offset / HALF_WIDTH_ROWS))
            total += weight
            for column in range(values.shape[1]):
                rows[i, column] += weight * values[source, column]
        for column in range(values.shape[1]):
            rows[i, column] /= total
    return rows


def share_present(is_present: Flags, centres: Floats, period: float) -> Floats:
    """The share of the input rows under each output row that were really measured."""
    totals = np.concatenate([[0], np.cumsum(is_present)])
    edges = np.arange(len(totals)) - 0.5
    low, high = (np.interp(centres + side * period / 2, edges, totals) for side in (-1, 1))
    return np.asarray((high - low) / period)
