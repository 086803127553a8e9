"""Alice's decision of when a block is due, and how to reduce it. She makes it from her own probes alone."""

import math
from dataclasses import dataclass

import numpy as np

from ..base import Flags, InputError
from ..keys import reasons
from ..keys.reduction import (
    HALF_WIDTH_ROWS,
    FadingPlan,
    Rows,
    count_taps,
    filter_rows,
    measure_doppler,
    plan_fading,
    row_period,
)
from .probe_log import MOST_PROBES, ProbeLog
from .settings import BOB, ProbingSettings

_FIRST_BLOCK_S = 2.5
_LONGEST_WAIT_S = 120.0
FEWEST_PROBES = 32
_FEWEST_ROWS = 32  # fewer would not measure the Doppler
_FEWEST_LAST_ROWS = 12  # at the end of a run, where history has already measured it
_FEWEST_FIRST_SYMBOLS = 160
_FEWEST_SYMBOLS = 400
_MOST_HISTORY_ROWS = 400
_LEAST_HEARD = 0.2


@dataclass(frozen=True)
class Block:
    probes: range
    plan: FadingPlan
    history_rows: int
    rows: Rows
    """Alice's own, with their history."""

    @property
    def is_covered(self) -> Flags:
        return self.rows.coverage[self.history_rows :] > 0


def context_of(plan: FadingPlan, history_rows: int) -> range:
    """A plan's probes, after those of its history."""
    return range(plan.probes.start - math.ceil(history_rows * plan.period), plan.probes.stop)


@dataclass(frozen=True)
class Barren:
    """Probes from which no key can come."""

    probes: range
    reason: str
    may_ripen: bool = False
    """Waiting helps a slow channel, but not a still or a silent one."""


class Planner:
    def __init__(self, log: ProbeLog, probing: ProbingSettings) -> None:
        self._log, self._rate_hz = log, probing.rate_hz
        self._longest = min(_LONGEST_WAIT_S * probing.rate_hz, MOST_PROBES / 2)
        self._block_probes = min(probing.block_s * probing.rate_hz, self._longest)
        self._next_row = 0.0
        self._due = min(_FIRST_BLOCK_S * probing.rate_hz, self._block_probes)
        self.history_start = 0
        """No later block looks further back than this probe."""

    def next_block(self, end: int, *, is_last: bool = False) -> Block | Barren | None:
        """A block of the probes before `end`, or None if it is better to wait for more."""
        end = max(end, math.ceil(self._next_row))
        fresh = range(math.ceil(self._next_row), end)
        if not is_last and (end < self._due or len(fresh) < FEWEST_PROBES):
            return None
        block = self._plan(fresh)
        if not (is_last or len(fresh) >= self._longest or self._is_ripe(block)):
            self._due = end + 0.15 * len(fresh)
            return None
        self._due = end + self._block_probes
        if isinstance(block, Block):
            self._next_row = block.plan.end
            kept = min(_MOST_HISTORY_ROWS * block.plan.period, self._longest / 2)
            self.history_start = max(self.history_start, int(self._next_row - kept))
        else:
            self._next_row = self.history_start = end
        return block

    def start_afresh(self, probe: int) -> None:
        """After an alarm or a hop. A dwell is divided by its own mean, so a fixed response earns nothing."""
        self._next_row = self.history_start = probe
        self._due = probe + self._block_probes

    def _is_ripe(self, block: Block | Barren) -> bool:
        if isinstance(block, Barren):
            return not block.may_ripen and len(block.probes) >= self._block_probes
        fewest = _FEWEST_SYMBOLS if self._next_row else _FEWEST_FIRST_SYMBOLS
        return int(block.is_covered.sum()) >= max(_FEWEST_ROWS, fewest / len(block.plan.orders))

    def _too_few(self, fresh: range) -> Barren | None:
        if len(fresh) < FEWEST_PROBES:
            return Barren(fresh, reasons.TOO_SHORT)
        is_heard = self._log.between(BOB, fresh).is_heard
        if is_heard.sum() < max(_LEAST_HEARD * len(fresh), FEWEST_PROBES / 2):
            return Barren(fresh, reasons.UNHEARD.format(listener="Alice", share=is_heard.mean()))
        return None

    def _plan(self, fresh: range) -> Block | Barren:
        if barren := self._too_few(fresh):
            return barren
        log, measured = self._log, self._log.between(BOB, fresh)
        is_heard = measured.is_heard
        if measured.features[is_heard].mean() < 0:
            raise InputError("probing.feature must return powers, and these are negative on average")

        # History steadies the Doppler, but a channel that has just slowed must not live on it.
        recent = self._doppler(fresh)
        steady = recent and self._doppler(
            range(max(self.history_start, fresh.start - 2 * len(fresh)), fresh.stop)
        )
        if not recent or not steady:
            return Barren(fresh, reasons.STATIC)
        period = row_period(min(steady, 1.1 * recent))
        reach = HALF_WIDTH_ROWS * period
        first_row = max(self._next_row, self.history_start + reach)
        rows = max(math.floor((fresh.stop - 1 - reach - first_row) / period) + 1, 0)
        history_rows = int(np.clip((first_row - reach - self.history_start) // period, 0, _MOST_HISTORY_ROWS))
        if rows < _FEWEST_LAST_ROWS or rows + history_rows < _FEWEST_ROWS:
            slow = reasons.TOO_SLOW.format(seconds=len(fresh) / self._rate_hz, rows=rows)
            return Barren(fresh, slow, may_ripen=True)
        timing = FadingPlan(first_row, period, rows)
        powers = log.powers(BOB, context_of(timing, history_rows))
        filtered = filter_rows(powers, timing, history_rows)
        if np.count_nonzero(filtered.coverage[history_rows:]) < _FEWEST_LAST_ROWS:
            return Barren(fresh, reasons.UNHEARD.format(listener="Alice", share=is_heard.mean()))
        plan = plan_fading(powers, filtered, timing, count_taps(measured.csi[is_heard], period), measured.snr)
        return Block(range(fresh.start, math.ceil(plan.end)), plan, history_rows, filtered)

    def _doppler(self, probes: range) -> float | None:
        measured = self._log.between(BOB, probes)
        power = np.abs(measured.csi[:, ::3]) ** 2
        mean = np.nanmean(power, axis=0)
        return measure_doppler(power / mean, float(np.mean(2 * np.nanmean(measured.noise) / mean)))
