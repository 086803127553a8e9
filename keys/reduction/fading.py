"""Reducing live channel powers. Alice makes a public plan from her own probes, and every end follows it.

The plan holds two limits. There are at most `2 * Doppler` rows a second, and at most two components for
each tap, because that is how many real numbers a fading channel has to give.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage

from ...base import Flags, Floats, Ints
from ..series import fill_gaps
from .resample import HALF_WIDTH_ROWS, lowpass_rows, share_present

PLAN_BITS = 64
"""What a plan discloses: its period (10 bits), noise (9), length (5) and choice of orders (40)."""

_ORDERS = 40
_WORTHWHILE_SNR = 5.0
_SLOW_PERIOD = 2.0
_LEAST_SHARE = 0.25
_GAP_REACH_ROWS = 2  # beyond it, the filter gives a gap little weight


@dataclass(frozen=True)
class FadingPlan:
    first_row: float
    """In probes from the start of the run, on the times of Alice's transmissions."""
    period: float
    """Probes a row."""
    rows: int
    orders: tuple[int, ...] = ()
    """The polynomials across the subcarriers that each row is projected on."""
    noise: float = 1.0
    """The standard deviation of Alice's value less Bob's."""

    @property
    def probes(self) -> range:
        """The probes that the rows are made from."""
        reach = HALF_WIDTH_ROWS * self.period
        return range(max(int(self.first_row - reach), 0), int(self.end - self.period + reach) + 1)

    @property
    def end(self) -> float:
        return self.first_row + self.rows * self.period


@dataclass(frozen=True)
class Powers:
    """One direction of the channel, as one node measured it."""

    values: Floats
    """(probes, columns), NaN for a probe that was lost."""
    first_probe: int
    delay: float
    """How many probe periods after Alice's transmission each was measured."""

    @property
    def is_present(self) -> Flags:
        return ~np.isnan(self.values[:, 0])


@dataclass(frozen=True)
class Rows:
    """Powers at the plan's times, after those of any history."""

    power: Floats
    """(rows, columns)"""
    heard: Floats
    """(rows,): the share of each row's probes that were heard."""
    is_near_gap: Flags | bool = False

    @property
    def coverage(self) -> Floats:
        """That share, or 0 for a row that cannot be trusted."""
        return np.where((self.heard < _LEAST_SHARE) | self.is_near_gap, 0, np.minimum(self.heard, 1))

    def relative(self, shared: Flags) -> Floats:
        """Each column over its mean in the block's `shared` rows, which cancels gains and filters."""
        chosen = self.power[-len(shared) :][shared]
        mean = chosen.mean(axis=0) if len(chosen) else np.ones(self.power.shape[1])
        return np.asarray(self.power / np.where(mean > 0, mean, 1) - 1)

    def components(self, plan: FadingPlan, shared: Flags) -> Floats:
        """(rows, orders), NaN where a row cannot be trusted, or is in the block but is not `shared`."""
        is_good = self.coverage > 0
        is_good[-len(shared) :] &= shared
        projected = self.relative(is_good[-len(shared) :]) @ _basis(self.power.shape[1])[:, plan.orders]
        return np.where(is_good[:, None], projected, np.nan)


def row_period(doppler: float) -> float:
    """The probes a row for a Doppler in cycles a probe, rounded up so that ten bits can tell it."""
    return float(2 ** (np.ceil(64 * np.log2(max(1 / (2 * doppler), 1))) / 64))


def filter_rows(powers: Powers, plan: FadingPlan, history_rows: int = 0) -> Rows:
    # A channel that changes between probes cannot be interpolated: pair each with the nearest reply.
    delay = powers.delay if plan.period >= _SLOW_PERIOD else round(powers.delay)
    centres = plan.first_row + plan.period * np.arange(-history_rows, plan.rows) - powers.first_probe - delay
    centres = np.clip(np.rint(centres) if plan.period == 1 else centres, 0, len(powers.values) - 1)
    is_present = powers.is_present
    is_near_gap: Flags | bool = False
    if plan.period >= _SLOW_PERIOD:  # short gaps can be filled, but a long one spoils the rows around it
        is_long_gap = ndimage.binary_opening(~is_present, np.ones(max(round(plan.period / 2), 2) + 1))
        is_near_gap = share_present(is_long_gap, centres, 2 * _GAP_REACH_ROWS * plan.period) > 0
    power = lowpass_rows(np.asarray(fill_gaps(powers.values, is_present), float), centres, plan.period)
    return Rows(power, share_present(is_present, centres, plan.period), is_near_gap)


def plan_fading(powers: Powers, rows: Rows, timing: FadingPlan, taps: int, snr: float) -> FadingPlan:
    """Complete a plan that has only its timing. `snr` is that of one channel estimate."""
    is_good, basis = rows.coverage > 0, _basis(rows.power.shape[1])
    recent = powers.values[-4096:] / np.maximum(rows.power[is_good].mean(axis=0), 1e-300)
    # High differences of a slow channel are all noise. For a fast one, the receiver's figure bounds them.
    squares = np.diff(recent @ basis[:, basis.shape[1] // 2 :], 4, axis=0) ** 2
    squares = squares[~np.isnan(squares)]
    variance = (
        min(float(squares.mean()) / 70 if len(squares) > 16 else np.inf, 6 / snr) / timing.period + 1e-12
    )
    orders = _strongest_orders(rows.relative(is_good)[is_good] @ basis, variance, most=2 * taps)
    noise = 2 ** (round(8 * np.log2(np.sqrt(2 * variance))) / 8)
    return replace(timing, orders=tuple(map(int, orders)), noise=noise)


@cache
def _basis(columns: int) -> Floats:
    """Orthonormal polynomials, (columns, orders)."""
    vandermonde = np.polynomial.legendre.legvander(np.linspace(-1, 1, columns), min(columns, _ORDERS) - 1)
    basis, triangle = np.linalg.qr(vandermonde)
    return np.asarray(basis * np.sign(triangle.diagonal()))


def _strongest_orders(components: Floats, noise_variance: float, most: int) -> Ints:
    """Take the component with the most variance that those already taken do not explain, while it pays."""
    covariance = np.atleast_2d(np.cov(components.T))
    orders: list[int] = []
    while len(orders) < most:
        order = int(covariance.diagonal().argmax())
        if orders and covariance[order, order] < _WORTHWHILE_SNR * noise_variance:
            break
        orders.append(order)
        covariance = covariance - np.outer(covariance[order], covariance[order]) / (
            covariance[order, order] + 1e-300
        )
    return np.sort(orders)
