"""Small tools for time series, shared by the reduction and the count."""

import math

import numpy as np
from scipy import fft, ndimage

from ..base import Flags, Floats, Ints

_DOMAIN_RANGE = 30.0  # nepers; it keeps exponentials finite
_LOG_RAYLEIGH_STD = 1.283  # nepers, of the logarithm of an exponential variable


class Domain:
    """A reading of values as a power. Fading is simplest in power, however a radio reports it."""

    NAMES = ("linear", "amplitude", "decibel", "logarithm")

    def __init__(self, name: str, values: Floats) -> None:
        self.name = name
        known = np.asarray(values[~np.isnan(values)], float)
        mean, spread = _moments(known)
        self._origin = float(known.min(initial=0)) if name == "amplitude" else mean
        self._rate = np.log(10) / 10 if name == "decibel" else _LOG_RAYLEIGH_STD / (spread or 1.0)

    def to_power(self, values: Floats) -> Floats:
        if self.name == "linear":
            return values
        if self.name == "amplitude":
            return np.asarray((values - self._origin) ** 2)
        return np.asarray(np.exp(((values - self._origin) * self._rate).clip(-_DOMAIN_RANGE, _DOMAIN_RANGE)))

    def from_power(self, power: Floats) -> Floats:
        if self.name == "linear":
            return power
        if self.name == "amplitude":
            return np.sqrt(np.maximum(power, 0)) + self._origin
        return np.asarray(
            np.log(np.maximum(power, 1e-3 * _moments(power)[1] + 1e-30)) / self._rate + self._origin
        )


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
    # Lagrange's weights, (missing, 4), in which a knot's own factor is left out.
    is_own, others = np.eye(4, dtype=bool), knots[:, None, :]
    factors = np.where(is_own, 1, wanted[:, None, None] - others) / (knots[:, :, None] - others + is_own)
    near = values[knots.T]
    cubic = np.einsum("mk,kmc->mc", factors.prod(axis=2), near)
    # Across a long gap a cubic runs wild, so it is held near the values that it passes through.
    low, high = near.min(axis=0), near.max(axis=0)
    filled = values.copy()
    filled[missing] = np.clip(cubic, 2 * low - high, 2 * high - low)
    return filled


def _moments(series: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of (n,), in a fraction of numpy's time for a short one."""
    count = max(len(series), 1)
    mean = float(np.add.reduce(series)) / count
    centred = series - mean
    return mean, math.sqrt(centred @ centred / count)


def standardize(values: Floats, rows: Flags | Ints | slice = slice(None)) -> Floats:
    """Zero mean and unit variance down each column, as measured on `rows`. A constant one becomes zeros."""
    if values.ndim == 1 and values.dtype == float:
        mean, deviation = _moments(values[rows])
        return (values - mean) / (deviation or 1.0)
    centred = values - values[rows].mean(axis=0)
    spread = centred[rows].std(axis=0)
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def delayed(series: Floats, lag: int) -> Floats:
    """`series[t - lag]`, with the nearest end standing in beyond the ends."""
    shifted, kept = np.empty_like(series), max(len(series) - abs(lag), 0)
    if lag >= 0:
        shifted[:lag], shifted[lag:] = series[0], series[:kept]
    else:
        shifted[:kept], shifted[kept:] = series[-lag:], series[-1]
    return shifted


def innovations(series: Floats) -> Floats:
    """What a short linear filter cannot predict, at unit variance, with outliers clipped and NaN as zero."""
    filled = standardize(fill_forward(series[:, None]))[:, 0]
    order = min(8, len(filled) // 4)
    covariance = np.array([filled[lag:] @ filled[: len(filled) - lag] for lag in range(order + 1)])
    covariance[0] = covariance[0] * 1.001 + 1e-9
    taps = np.linalg.solve(covariance[np.abs(np.arange(order) - np.arange(order)[:, None])], covariance[1:])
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
    """Correlates series of one length, along their last axis, at every lag. Each is transformed only once."""

    def __init__(self, length: int) -> None:
        self._size = fft.next_fast_len(2 * length, real=True)

    def transform(self, series: Floats) -> Floats:
        return np.asarray(fft.rfft(series.astype(np.float32), self._size))

    def sums(self, later: Floats, earlier: Floats) -> Floats:
        """Element `lag` is the sum of `later[t] * earlier[t - lag]`. Negative lags index from the end."""
        return np.asarray(fft.irfft(later * earlier.conj(), self._size))
