"""Small tools for time series, shared by the reduction and the count."""

import numpy as np
from scipy import fft, linalg, ndimage

from ..base import Flags, Floats, Ints, kernel

_DOMAIN_RANGE = 30.0  # nepers; it keeps exponentials finite
_LOG_RAYLEIGH_STD = 1.283  # nepers, of the logarithm of an exponential variable


class Domain:
    """A reading of values as a power. Fading is simplest in power, however a radio reports it."""

    NAMES = ("linear", "amplitude", "decibel", "logarithm")

    def __init__(self, name: str, values: Floats) -> None:
        self.name = name
        self._origin = (
            min(float(np.nanmin(values)), 0.0) if name == "amplitude" else float(np.nanmean(values))
        )
        spread = float(np.nanstd(values)) or 1.0
        self._rate = np.log(10) / 10 if name == "decibel" else _LOG_RAYLEIGH_STD / spread

    def to_power(self, values: Floats) -> Floats:
        if self.name == "linear":
            return values
        if self.name == "amplitude":
            return np.asarray((values - self._origin) ** 2)
        return np.asarray(
            np.exp(np.clip((values - self._origin) * self._rate, -_DOMAIN_RANGE, _DOMAIN_RANGE))
        )

    def from_power(self, power: Floats) -> Floats:
        if self.name == "linear":
            return power
        if self.name == "amplitude":
            return np.sqrt(np.maximum(power, 0)) + self._origin
        return np.asarray(np.log(np.maximum(power, 1e-3 * power.std() + 1e-30)) / self._rate + self._origin)


def fill_forward(values: Floats) -> Floats:
    """Replace each NaN of (rows, columns) by the last value before it, so that nothing leaks backwards."""
    is_present = ~np.isnan(values)
    if is_present.all():
        return values
    rows = np.arange(len(values))[:, None]
    latest = np.maximum.accumulate(np.where(is_present, rows, is_present.argmax(axis=0)), axis=0)
    return np.nan_to_num(np.take_along_axis(values, latest, axis=0))


def fill_between(values: Floats) -> Floats:
    """Replace each NaN of (rows, columns) by linear interpolation."""
    filled, rows = values.copy(), np.arange(len(values))
    for column in filled.T:
        missing = np.isnan(column)
        if missing.any():
            column[missing] = (
                0 if missing.all() else np.interp(rows[missing], rows[~missing], column[~missing])
            )
    return filled


def standardize(values: Floats, rows: Flags | Ints | slice = slice(None)) -> Floats:
    """Zero mean and unit variance down each column, as measured on `rows`. A constant one becomes zeros."""
    centred = values - values[rows].mean(axis=0)
    spread = centred[rows].std(axis=0)
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def delayed(series: Floats, lag: int) -> Floats:
    """`series[t - lag]`, with the nearest end standing in beyond the ends."""
    padded = np.pad(series, (max(lag, 0), max(-lag, 0)), "edge")
    return padded[: len(series)] if lag >= 0 else padded[-lag:]


def innovations(series: Floats) -> Floats:
    """What a short linear filter cannot predict, at unit variance, with outliers clipped and NaN as zero."""
    filled = standardize(fill_forward(series[:, None]))[:, 0]
    order = min(8, len(filled) // 4)
    covariance = np.array([filled[lag:] @ filled[: len(filled) - lag] for lag in range(order + 1)])
    covariance[0] = covariance[0] * 1.001 + 1e-9
    taps = linalg.solve_toeplitz(covariance[:-1], covariance[1:])
    errors = np.convolve(filled, np.concatenate([[1], -taps]))[: len(filled)]
    errors[np.isnan(series)] = 0
    return standardize(np.clip(standardize(errors), -3, 3))


def changes(series: Floats, stride: int) -> Floats:
    """What is new in (n,) over about `stride` rows, with calm and busy stretches weighted alike."""
    if stride == 1:
        change = innovations(series)
    else:
        smooth = ndimage.uniform_filter1d(fill_between(series[:, None])[:, 0], stride)
        change = standardize(smooth - ndimage.uniform_filter1d(smooth, 4 * stride + 1))
    power = ndimage.uniform_filter1d(change**2, 64 * stride)
    return standardize(change / np.sqrt(np.abs(power) + 0.05))


class Correlator:
    """Correlates series of one length at every lag, transforming each only once."""

    def __init__(self, length: int) -> None:
        self._size = fft.next_fast_len(2 * length, real=True)

    def transform(self, series: Floats) -> Floats:
        return np.asarray(fft.rfft(series.astype(np.float32), self._size))

    def sums(self, later: Floats, earlier: Floats) -> Floats:
        """Element `lag` is the sum of `later[t] * earlier[t - lag]`. Negative lags index from the end."""
        return np.asarray(fft.irfft(later * earlier.conj(), self._size))


@kernel
def past_average(series: Floats, rate: float, start: float) -> Floats:
    """An exponentially weighted average of the values strictly before each one."""
    averages = np.empty(len(series))
    average = start
    for t in range(len(series)):
        averages[t] = average
        average += rate * (series[t] - average) + 1e-30  # which keeps clear of slow denormal numbers
    return averages
