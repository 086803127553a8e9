"""Quantizers: the uniform one that loses almost nothing, and the textbook baselines.

A quantizer is any function of one end's values `(n,)`, centred near zero, and of the standard deviation of
the Alice-Bob noise, that returns `Levels`. Each end applies it to its own values.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..base import Flags, Floats, Ints

MAX_SYMBOL = 2**15 - 1


@dataclass(frozen=True)
class Levels:
    position: Floats
    """Each value on the scale of the symbols. Alice rounds it; Bob's decoder uses the fraction too."""
    bounds: Floats
    """position's shape + (2,): the lower and upper edge of each value's bin."""
    keep: Flags
    """False where this end wants the value left out of the key."""

    @property
    def symbols(self) -> Ints:
        return np.asarray(np.rint(self.position), np.int32)


Quantizer = Callable[[Floats, float], Levels]


def at_thresholds(values: Floats, thresholds: Floats, keep: Flags | None = None) -> Levels:
    """Hard decisions between ascending thresholds: the easy way to write a quantizer."""
    index = np.searchsorted(thresholds, values, side="left")
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    bounds = np.stack([edges[index], edges[index + 1]], axis=-1)
    return Levels(index.astype(float), bounds, np.ones(len(values), bool) if keep is None else keep)


@dataclass(frozen=True)
class Uniform:
    """Equal steps a little finer than the noise. Values on a lattice, like integer RSSI, keep to it."""

    step_over_noise: float = 0.55

    def __call__(self, values: Floats, noise: float) -> Levels:
        step, shift = self.step_over_noise * noise, 0.0
        if spacing := lattice_spacing(values):
            points = max(1, round(step / spacing))
            step, shift = points * spacing, (points + 1) % 2 * spacing / 2
        position = np.clip((values + shift) / step, -MAX_SYMBOL, MAX_SYMBOL)
        bounds = (np.rint(position)[:, None] + [-0.5, 0.5]) * step - shift
        bounds[position <= 0.5 - MAX_SYMBOL, 0] = -np.inf
        bounds[position >= MAX_SYMBOL - 0.5, 1] = np.inf
        return Levels(position, bounds, np.ones(len(values), bool))


@dataclass(frozen=True)
class TwoThreshold:
    """One bit a value, dropping those within `guard` standard deviations of the mean (RIS paper, eq. 26)."""

    guard: float = 0.1

    def __call__(self, values: Floats, noise: float) -> Levels:
        mean = values.mean()
        return at_thresholds(values, np.array([mean]), np.abs(values - mean) > self.guard * values.std())


@dataclass(frozen=True)
class Gray:
    """`2**bits` equally likely levels and hard decisions. Symbols become raw bits by a Gray code."""

    bits: int = 2

    def __call__(self, values: Floats, noise: float) -> Levels:
        thresholds = np.quantile(values, np.arange(1, 2**self.bits) / 2**self.bits)
        return at_thresholds(values, thresholds + lattice_spacing(values) / 2)


def lattice_spacing(values: Floats) -> float:
    """The spacing of the lattice that the values lie on and revisit, or 0 if they are continuous."""
    distinct = np.unique(values)
    if not 1 < len(distinct) <= len(values) / 2:
        return 0.0
    gaps = np.diff(distinct)
    multiples = gaps / gaps.min()
    if np.abs(multiples - np.rint(multiples)).max() > 0.05:
        return 0.0
    return float(gaps.sum() / np.rint(multiples).sum())


def quantize_columns(quantizer: Quantizer, values: Floats, noise: Floats) -> Levels:
    """Quantize each column of (rows, components) with its own noise. A missing value is not kept."""
    position, bounds = np.zeros(values.shape), np.zeros((*values.shape, 2))
    keep = np.zeros(values.shape, bool)
    for column, column_noise in enumerate(noise):
        rows = ~np.isnan(values[:, column])
        if not rows.any():
            continue
        levels = quantizer(values[rows, column], float(column_noise))
        position[rows, column], bounds[rows, column] = levels.position, levels.bounds
        keep[rows, column] = levels.keep
    return Levels(position, bounds, keep)
