"""Moving measurements onto common times at a lower rate."""

import numpy as np

from ...base import Flags, Floats, kernel

HALF_WIDTH_ROWS = 3
"""How far the low-pass filter reaches to each side, in output rows."""


@kernel
def lowpass_rows(values: Floats, centres: Floats, period: float) -> Floats:
    """Sample (n, columns) at fractional rows `period` apart, through a Hann-windowed sinc of that rate."""
    rows = np.zeros((len(centres), values.shape[1]))
    reach = HALF_WIDTH_ROWS * period
    turn = np.exp(1j * np.pi / reach)
    for i, centre in enumerate(centres):
        first, total, row = max(int(centre - reach) + 1, 0), 0.0, rows[i]
        # The window's phasor turns by a fixed step, and the sinc's is its power.
        window = np.exp(1j * np.pi * (first - centre) / reach)
        for source in range(first, min(int(centre + reach) + 1, len(values))):
            angle, wave = np.pi * (source - centre) / period, 1 + 0j
            for _ in range(HALF_WIDTH_ROWS):
                wave *= window
            weight = (wave.imag / angle if abs(angle) > 1e-4 else 1.0) * (1 + window.real)
            total, window, measured = total + weight, window * turn, values[source]
            for column in range(len(row)):
                row[column] += weight * measured[column]
        row /= total
    return rows


def share_present(is_present: Flags, centres: Floats, period: float) -> Floats:
    """The share of the input rows under each output row that were really measured."""
    totals = np.concatenate([[0], np.cumsum(is_present)])
    edges = np.arange(len(totals)) - 0.5
    low, high = (np.interp(centres + side * period / 2, edges, totals) for side in (-1, 1))
    return np.asarray((high - low) / period)
