"""From forecasts to bits."""

import numpy as np

from ...base import Flags, Floats, kernel
from ..mixture import bin_surprisal

_SMALLEST_SPREAD = 0.05  # in quantizer steps
_SWITCH_PROBABILITY = 1e-3


@kernel
def past_average(series: Floats, rate: float, start: float) -> Floats:
    """An exponentially weighted average of the values strictly before each one."""
    averages = np.empty(len(series))
    average = start
    for t in range(len(series)):
        averages[t] = average
        average += rate * (series[t] - average) + 1e-30  # which keeps clear of slow denormal numbers
    return averages


@kernel
def local_spread(errors: Floats, cycle: int, rate: float) -> Floats:
    """The standard deviation that the errors before each one suggest, in its own phase of the cycle."""
    spreads = np.empty(len(errors))
    for phase in range(cycle):
        sizes = np.abs(errors[phase::cycle])
        spreads[phase::cycle] = past_average(sizes, rate, sizes.mean())
    return 1.25 * spreads + 2 * _SMALLEST_SPREAD


@kernel
def _steady_spread(errors: Floats, fitted: Flags, cycle: int) -> Floats:
    spreads = np.empty(len(errors))
    for phase in range(cycle):
        squares, count = 0.0, 0
        for row in range(phase, len(errors), cycle):
            squares, count = squares + errors[row] ** 2 * fitted[row], count + fitted[row]
        spreads[phase::cycle] = max(np.sqrt(squares / max(count, 1)), _SMALLEST_SPREAD)
    return spreads


def forecast_surprisals(
    values: Floats, forecast: Floats, bounds: Floats, fitted: Flags, cycle: int
) -> tuple[Floats, Floats]:
    """Bits a row if the errors are Gaussian with one spread, and if they are logistic with a moving one."""
    errors = values - forecast
    steady = _steady_spread(errors, fitted, cycle)
    moving = 0.9 * local_spread(errors, cycle, 0.06)
    return bin_surprisal(bounds, forecast, steady, False), bin_surprisal(bounds, forecast, moving, True)


@kernel
def switching_surprisal(bits: Floats) -> Floats:
    """Bits a row for a predictor that follows whichever of (members, rows) has lately done best."""
    members, rows = bits.shape
    trust = np.full(members, 1 / members)
    mixed = np.empty(rows)
    for row in range(rows):
        total = 0.0
        for member in range(members):
            trust[member] *= np.exp2(-bits[member, row])
            total += trust[member]
        mixed[row] = -np.log2(total)
        for member in range(members):
            trust[member] = (1 - _SWITCH_PROBABILITY) * trust[member] / total + _SWITCH_PROBABILITY / members
    return mixed
