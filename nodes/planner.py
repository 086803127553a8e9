"""Alice's decision of when a block is due, and how to reduce it. She makes it from her own probes alone."""

import math
from dataclasses import dataclass

import numpy as np

from ..keys import reasons
from ..keys.reduction import (
    HALF_WIDTH_ROWS,
    FadingPlan,
    count_taps,
    fill_gaps,
    measure_doppler,
    plan_fading,
    row_period,
)
from .probe_log import MOST_PROBES, ProbeLog
from .prober import measured_snr
from .settings import BOB, ProbingSettings

_FIRST_BLOCK_S = 2.5
_LONGEST_WAIT_S = 120.0
_FEWEST_PROBES = 32
_FEWEST_ROWS = 32  # fewer would not measure the Doppler
_FEWEST_LAST_ROWS = 12  # at the end of a run, where history has already measured it
_FEWEST_SYMBOLS = 160
_MOST_HISTORY_ROWS = 400
_LEAST_HEARD = 0.2


@dataclass(frozen=True)
class Block:
    probes: range
    plan: FadingPlan | None = None
    history_rows: int = 0
    reason: str | None = None
    """Why there is no plan."""

    @property
    def context(self) -> range:
        """Its probes, after those of its history."""
        assert self.plan
        return range(
            self.plan.probes.start - math.ceil(self.history_rows * self.plan.period), self.plan.probes.stop
        )


class Planner:
    def __init__(self, log: ProbeLog, probing: ProbingSettings) -> None:
        self._log, self._rate_hz, self._block_s = log, probing.rate_hz, probing.block_s
        self._next_row = 0.0
        self._due = min(_FIRST_BLOCK_S, probing.block_s) * probing.rate_hz
        self._longest = min(_LONGEST_WAIT_S * probing.rate_hz, MOST_PROBES / 2)

    def next_block(self, *, is_last: bool) -> Block | None:
        """A block of the probes that are in, or None if it is better to wait for more."""
        log = self._log
        fresh = range(math.ceil(self._next_row), log.end)
        if not is_last and (log.end < self._due or len(fresh) < _FEWEST_PROBES):
            return None
        block = self._plan(fresh, is_last)
        has_enough = (
            block.plan
            and block.plan.rows >= _FEWEST_ROWS
            and block.plan.rows * len(block.plan.orders) >= _FEWEST_SYMBOLS
        )
        is_hopeless = (
            not block.plan and block.reason == reasons.STATIC and len(fresh) >= self._block_s * self._rate_hz
        )
        if not (has_enough or is_hopeless or is_last or len(fresh) >= self._longest):
            self._due = log.end + 0.15 * len(fresh)
            return None
        self._next_row = block.plan.end if block.plan else log.end
        self._due = log.end + min(self._block_s * self._rate_hz, self._longest)
        return block

    def forget(self, block: Block) -> int:
        """Drop what no later block will use as history. Returns the first probe that is kept."""
        kept = min(_MOST_HISTORY_ROWS * block.plan.period, self._longest / 2) if block.plan else 0
        self._log.forget_before(int(self._next_row - kept))
        return self._log.start

    def _plan(self, fresh: range, is_last: bool) -> Block:
        log = self._log
        if len(fresh) < _FEWEST_PROBES:
            return Block(fresh, reason=reasons.TOO_SHORT)
        measured = log.between(BOB, fresh)
        is_heard = ~np.isnan(measured.noise)
        if is_heard.sum() < max(_LEAST_HEARD * len(fresh), _FEWEST_PROBES / 2):
            return Block(fresh, reason=reasons.UNHEARD.format(listener="Alice", share=is_heard.mean()))

        # History steadies the Doppler, but a channel that has just slowed must not live on it.
        windows = {fresh, range(max(log.start, fresh.start - 2 * len(fresh)), log.end)}
        dopplers = [self._doppler(window) for window in windows]
        if None in dopplers:
            return Block(fresh, reason=reasons.STATIC)
        period = row_period(min(doppler for doppler in dopplers if doppler))
        reach = HALF_WIDTH_ROWS * period
        first_row = max(self._next_row, log.start + reach)
        rows = max(math.floor((log.end - 1 - reach - first_row) / period) + 1, 0)
        history_rows = int(np.clip((first_row - reach - log.start) // period, 0, _MOST_HISTORY_ROWS))
        if rows < _FEWEST_LAST_ROWS or rows + history_rows < _FEWEST_ROWS:
            return Block(fresh, reason=reasons.TOO_SLOW.format(seconds=len(fresh) / self._rate_hz, rows=rows))
        timing = Block(fresh, FadingPlan(first_row, period, rows), history_rows)
        assert timing.plan
        plan = plan_fading(
            log.powers(BOB, timing.context),
            timing.plan,
            history_rows,
            count_taps(measured.csi[is_heard], period),
            measured_snr(measured),
        )
        return Block(range(fresh.start, min(math.ceil(plan.end), log.end)), plan, history_rows)

    def _doppler(self, probes: range) -> float | None:
        measured = self._log.between(BOB, probes)
        power = fill_gaps(np.abs(measured.csi[:, ::3]) ** 2, ~np.isnan(measured.noise))
        mean = power.mean(axis=0)
        return measure_doppler(power / mean, float(np.mean(2 * np.nanmean(measured.noise) / mean)))
