"""Reducing live channel powers. Alice makes a public plan from her own probes, and every end follows it.

The plan holds two limits. There are at most `2 * Doppler` rows a second, and at most two components for
each tap, because that is how many real numbers a fading channel has to give.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...base import Flags, Floats, Ints
from .resample import HALF_WIDTH_ROWS, fill_gaps, lowpass_rows, share_present

PLAN_BITS = 64
"""What a plan discloses: its period (10 bits), noise (9), length (5) and choice of orders (40)."""

_ORDERS = 40
_WORTHWHILE_SNR = 5.0
_SLOW_PERIOD = 2.0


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


def row_period(doppler: float) -> float:
    """The probes a row for a Doppler in cycles a probe, rounded up so that ten bits can tell it."""
    return float(2 ** (np.ceil(64 * np.log2(max(1 / (2 * doppler), 1))) / 64))


def reduce_fading(powers: Powers, plan: FadingPlan, history_rows: int = 0) -> tuple[Floats, Floats]:
    """The plan's rows, after as many earlier ones: (rows, orders). Also each row's share of heard probes."""
    rows, coverage = _filtered(powers, plan, history_rows)
    return rows @ _basis(rows.shape[1])[:, plan.orders], coverage


def plan_fading(powers: Powers, timing: FadingPlan, history_rows: int, taps: int, snr: float) -> FadingPlan:
    """Complete a plan that has only its timing. `snr` is that of one channel estimate."""
    rows, _ = _filtered(powers, timing, history_rows)
    basis = _basis(rows.shape[1])
    relative = _relative(powers, timing)[-4096:]
    # High differences of a slow channel are all noise. For a fast one, the receiver's figure bounds them.
    differences = np.diff(relative @ basis[:, basis.shape[1] // 2 :], 4, axis=0)
    variance = min(float(np.mean(differences**2)) / 70, 6 / snr) / timing.period + 1e-12
    orders = _strongest_orders(rows @ basis, variance, most=2 * taps)
    noise = 2 ** (round(8 * np.log2(np.sqrt(2 * variance))) / 8)
    return FadingPlan(timing.first_row, timing.period, timing.rows, tuple(map(int, orders)), noise)


def _relative(powers: Powers, plan: FadingPlan) -> Floats:
    """Each column over its mean during the block, which cancels the two ends' gains and filters."""
    filled = fill_gaps(powers.values, powers.is_present)
    span, start = plan.probes, powers.first_probe + round(powers.delay)
    mean = filled[max(span.start - start, 0) : span.stop - start].mean(axis=0, dtype=float)
    return np.asarray(filled / np.where(mean > 0, mean, 1) - 1)


def _filtered(powers: Powers, plan: FadingPlan, history_rows: int) -> tuple[Floats, Floats]:
    # A channel that changes between probes cannot be interpolated: pair each with the nearest reply.
    delay = powers.delay if plan.period >= _SLOW_PERIOD else round(powers.delay)
    centres = plan.first_row + plan.period * np.arange(-history_rows, plan.rows) - powers.first_probe - delay
    centres = np.clip(np.rint(centres) if plan.period == 1 else centres, 0, len(powers.values) - 1)
    coverage = share_present(powers.is_present, centres, plan.period)
    return lowpass_rows(_relative(powers, plan), centres, plan.period), coverage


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
