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
    count, correlator = len(errors), Correlator(len(errors))
    spectra = correlator.transform(standardize(errors).T.clip(-3, 3))
    echoes = []
    for later in spectra:
        scores = np.abs(correlator.sums(later, spectra)[:, beyond + 1 : count]) / count**0.5
        columns, lags = np.nonzero(scores > _SIGNIFICANT)
        strongest = np.argsort(-scores[columns, lags])[:_MOST_ECHOES]
        echoes.append([(int(columns[peak]), int(lags[peak]) + beyond + 1) for peak in strongest])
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
