"""Finding where the signal that Alice and Bob share ends in frequency.

Fresh randomness in every row leaves the spectrum of the row-to-row changes flat or rising, as in RSSI
logged once a second. Oversampled fading shows a cliff instead, and shows it most clearly as a power.
The cross-spectrum holds none of either end's noise.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ...base import Floats
from ..series import Domain, standardize

_CLIFF_DEPTH = 10
_SIGNIFICANT = 4.5  # standard errors
_HIGHEST_EDGE = 0.4  # cycles a row
_BAND_RATIO = 2**0.25
_FEWEST_BINS = 8
_WILDEST_KURTOSIS = 100
_MOST_COLUMNS = 8


@dataclass(frozen=True)
class Cliff:
    edge: float
    """In cycles a row. For a fading power it is twice the Doppler, and so also the safe rate of rows."""
    domain: str


def find_cliff(alice: Floats, bob: Floats) -> Cliff | None:
    """For two (rows, columns) on an even grid with nothing missing."""
    columns = np.unique(np.linspace(0, alice.shape[1] - 1, _MOST_COLUMNS).astype(int))
    spectra = {name: _SharedSpectrum(alice[:, columns], bob[:, columns], name) for name in Domain.NAMES}
    edges = {
        name: edge
        for name, spectrum in spectra.items()
        if (name == "linear" or spectrum.kurtosis < _WILDEST_KURTOSIS) and (edge := spectrum.edge())
    }
    if not edges:
        return None
    edge = min(edges.values())
    return Cliff(edge, min(edges, key=lambda name: spectra[name].leakage(1.25 * edge)))


def as_power(table: Floats, domain: str) -> Floats:
    return np.stack([Domain(domain, column).to_power(column) for column in table.T], axis=1)


class _SharedSpectrum:
    def __init__(self, alice: Floats, bob: Floats, domain: str) -> None:
        own, theirs = (np.diff(standardize(as_power(table, domain)), axis=0) for table in (alice, bob))
        self.kurtosis = float(np.mean(np.square(own * own)) / (np.mean(own**2) ** 2 + 1e-300))
        count = len(own)
        taper = np.sin(
            np.pi / 2 * np.minimum(10 * np.minimum(np.arange(count), np.arange(count)[::-1]) / count, 1)
        )
        size = fft.next_fast_len(count, real=True)
        first, second = (fft.rfft(table * taper[:, None] ** 2, size, axis=0) for table in (own, theirs))
        signs = np.where(np.einsum("rc,rc->c", standardize(alice), standardize(bob)) < 0, -1, 1)
        cross = (first * second.conj()) @ signs
        self._frequencies = fft.rfftfreq(size)
        self._sums = np.concatenate([[0], np.cumsum(cross.real)])
        # The imaginary part is pure noise, of the size of that in the real part. The taper adds a little.
        self._squares = np.concatenate([[0], np.cumsum(1.15 * cross.imag**2)])

    def _level(self, low: float, high: float) -> tuple[float, float]:
        """The mean over a band, and its standard error."""
        start, stop = np.searchsorted(self._frequencies, [low, high])
        bins = max(stop - start, 1)
        variance = max(self._squares[stop] - self._squares[start], 0)
        return float(self._sums[stop] - self._sums[start]) / bins, float(np.sqrt(variance)) / bins

    def edge(self) -> float | None:
        bounds = [0.5]
        while (lower := min(bounds[-1] / _BAND_RATIO, bounds[-1] - _FEWEST_BINS * self._frequencies[1])) > 0:
            bounds.append(lower)
        bounds.append(0.0)
        bands = [(low, high, *self._level(low, high)) for high, low in itertools.pairwise(bounds)]
        shared = [band for band in bands if band[2] > _SIGNIFICANT * band[3]]
        if not shared:
            return None
        peak = max(level for _, _, level, _ in shared)
        low, high = next((low, high) for low, high, level, _ in shared if level > peak / _CLIFF_DEPTH)
        level, error = self._level(1.1 * high, min(2 * high, 0.5))
        is_cliff = (low + high) / 2 < _HIGHEST_EDGE and level + 2 * error < peak / 3
        return max((low + high) / 2, float(self._frequencies[1])) if is_cliff else None

    def leakage(self, frequency: float) -> float:
        """How much is shared in the octaves above this frequency, at most, relative to what is below."""
        level, error = self._level(frequency, min(3 * frequency, 0.5))
        return (abs(level) + error) / max(self._level(0, frequency)[0], 1e-300)
