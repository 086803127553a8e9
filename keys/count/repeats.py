"""Finding what has happened before: echoes at a fixed lag, and cycles."""

import numpy as np

from ...base import Floats, kernel
from ..series import Correlator, standardize

_SIGNIFICANT = 5.5  # standard errors; chance reaches it about once in 25 million lags
_MOST_ECHOES = 8
_LONGEST_CYCLE = 256
_CYCLE_ROWS = 2**15


def find_echoes(errors: Floats, beyond: int) -> list[list[tuple[int, int]]]:
    """For each column of (n, d), the `(column, lag)` pairs past `beyond` that it correlates with."""
    count, components = errors.shape
    correlator = Correlator(count)
    spectra = [correlator.transform(np.clip(column, -3, 3)) for column in standardize(errors).T]
    echoes = []
    for later in spectra:
        peaks = []
        for column in range(components):
            scores = np.abs(correlator.sums(later, spectra[column])[beyond + 1 : count]) / np.sqrt(count)
            lags = np.flatnonzero(scores > _SIGNIFICANT)
            peaks += [
                (scores[lag], column, int(lag) + beyond + 1) for lag in lags[np.argsort(-scores[lags])[:8]]
            ]
        echoes.append([(column, lag) for _, column, lag in sorted(peaks, reverse=True)[:_MOST_ECHOES]])
    return echoes


def find_cycle(errors: Floats) -> int:
    """The period with which the size of the errors repeats, as when each row is written k times; else 1."""
    sizes = standardize(np.minimum(np.abs(standardize(errors[:_CYCLE_ROWS])), 5))
    return _best_period(sizes, min(_LONGEST_CYCLE, len(sizes) // 16))


@kernel
def _best_period(sizes: Floats, longest: int) -> int:
    best, best_score = 1, 25.0
    for period in range(2, longest + 1):
        cycles = len(sizes) // period
        sums = np.zeros(period)
        for cycle in range(cycles):
            for phase in range(period):
                sums[phase] += sizes[cycle * period + phase]
        score = np.sum(sums**2) / cycles - 4 * period
        if score > best_score:
            best, best_score = period, score
    return best
