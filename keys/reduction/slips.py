"""Following a lag that changes, as when one log drops rows without a mark."""

import numpy as np

from ...base import Floats, Ints, kernel

_BAND = 32  # lags to each side of the track
_SEARCH = 2048  # lags to each side, once the track is lost
_WINDOW = 40
_REVIEW_ROWS = 64
_SLIP_NEPERS = 6.0
_LONG_SLIP_NEPERS = 11.0
_WORST_MISS_NEPERS = 3.5


@kernel
def track_lag(alice: Floats, eve: Floats, noise: float, start: int, stride: int) -> Ints:
    """The Viterbi path of `lag` in `eve[t + lag] = alice[t] + N(0, noise)`, within a band that follows it.

    Both are (n,), and `eve` may hold NaN. Rows `stride` apart are about independent.
    """
    count, width = len(alice), 2 * _BAND + 1
    margin = count + 2 * width
    padded = np.full(count + 2 * margin, np.nan, np.float32)
    for row in range(count):
        padded[margin + row] = eve[row]
    costs, moved = np.zeros(width, np.float32), np.empty(width, np.float32)
    has_slipped = np.empty((count, width), np.bool_)
    lowest, leader = np.empty(count, np.int64), np.empty(count, np.int64)
    low, best, weight = start - _BAND, _BAND, np.float32(0.4 / noise)
    for row in range(count):
        leader[row] = low + best
        if row % _REVIEW_ROWS == 0 and row >= _WINDOW * stride:
            is_search_due = row % (4 * _REVIEW_ROWS) == 0
            centre = _review(alice, eve, noise, row, leader[row], stride, is_search_due, low + _BAND)
            for state in range(width):
                before = state + centre - _BAND - low
                moved[state] = costs[before] - costs[best] if 0 <= before < width else 1e9
            costs, moved, low, least = moved, costs, centre - _BAND, np.float32(0)
        else:
            least = costs[best]
        lowest[row] = low
        value, origin, first = np.float32(alice[row]), leader[row] - low, np.uint64(margin + row + low)
        for state in range(width):
            slip = np.float32(_SLIP_NEPERS if abs(state - origin) <= 2 else _LONG_SLIP_NEPERS)
            stay = costs[state] - least
            has_slipped[row, state] = slip < stay
            miss = weight * (value - padded[first + np.uint64(state)]) ** 2
            miss = np.float32(1) if np.isnan(miss) else min(miss, np.float32(_WORST_MISS_NEPERS))
            costs[state] = min(stay, slip) + miss
        best = _BAND
        for state in range(width):
            if costs[state] < costs[best]:
                best = state
    lags = np.empty(count, np.int64)
    lag = low + best
    for row in range(count - 1, -1, -1):
        lags[row] = lag
        if has_slipped[row, lag - lowest[row]]:
            lag = leader[row]
    return lags


@kernel
def _review(
    alice: Floats, eve: Floats, noise: float, row: int, lag: int, stride: int, may_search: bool, centre: int
) -> int:
    """Where to centre the band: on a lag that has lately fitted. Noise must not carry it away."""
    limit = 2.5 * noise * _WINDOW
    for steps, span in ((_WINDOW // 4, stride), (_WINDOW, stride)):
        if (
            abs(lag) < len(alice)
            and _misfit(alice, eve, row, lag, span, steps, limit) < limit * steps / _WINDOW
        ):
            return lag
    if may_search:
        for candidate in range(max(centre - _SEARCH, -row), min(centre + _SEARCH, len(eve) - row)):
            misfit = _misfit(alice, eve, row, candidate, stride, _WINDOW, 0.6 * limit)
            if misfit < 0.6 * limit:
                centre, limit = candidate, misfit / 0.6
    return centre


@kernel
def _misfit(alice: Floats, eve: Floats, row: int, lag: int, stride: int, steps: int, enough: float) -> float:
    """The squared misses of the rows before this one, summed until they are `enough`."""
    if row + lag - steps * stride < 0 or row + lag > len(eve):
        return np.inf
    total = 0.0
    for back in range(1, steps * stride + 1, stride):
        miss = (alice[row - back] - eve[row + lag - back]) ** 2
        total += enough / _WINDOW if np.isnan(miss) else miss
        if total > enough:
            break
    return total
