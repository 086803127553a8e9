"""Pairing the rows of several files: by sequence number, by nearest time, or by their order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..base import Floats, InputError, Ints
from .trace import Dropped

ABSENT = -1
_MOST_REPEATED = 0.2
_MOST_ROWS_A_PROBE = 16


@dataclass(frozen=True)
class Log:
    """One file's rows. Alice's comes first in a join."""

    name: str
    rows: int
    probe: Floats | None
    time_s: Floats | None
    values: Sequence[Floats]
    is_only_eves: bool


@dataclass
class Joined:
    picks: list[Ints] = field(default_factory=list)
    """For each log, (rows, k): its rows that belong to each row of the trace, or ABSENT.

    `k` is 1, except for an Eve who measured several times a probe.
    """
    probe: Floats | None = None
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def drop(self, rows: int, log: Log, why: str) -> None:
        if rows:
            self.dropped.append(Dropped(int(rows), log.name, why))


def join_by_row(logs: Sequence[Log]) -> Joined:
    joined, rows = Joined(), np.arange(logs[0].rows)
    for log in logs:
        joined.picks.append(np.where(rows < log.rows, rows, ABSENT)[:, None])
        joined.drop(max(log.rows - len(rows), 0), log, f"come after the last of {logs[0].name}")
    if len({log.rows for log in logs}) > 1:
        joined.notes.append(
            "The files differ in length, so their rows may not be the same probes. If they have sequence "
            "numbers or times, name them with --probe or --time."
        )
    return joined


def join_by_probe(logs: Sequence[Log]) -> Joined:
    """A probe that Alice lost keeps its row, because what Eve heard of it tells about its neighbours."""
    joined = Joined()
    counters = _unwrapped([np.asarray(log.probe) for log in logs])
    numbered = [
        _distinct(log, own, "sequence number", joined) for log, own in zip(logs, counters, strict=True)
    ]
    own = numbered[0][0]
    probes = np.unique(np.concatenate([numbers for numbers, _ in numbered]))
    joined.probe = probes = probes[(probes >= own[0]) & (probes <= own[-1])]
    for log, (numbers, rows) in zip(logs, numbered, strict=True):
        places = np.searchsorted(numbers, probes).clip(max=len(numbers) - 1)
        is_found = numbers[places] == probes
        joined.picks.append(np.where(is_found, rows[places], ABSENT)[:, None])
        joined.drop(len(numbers) - is_found.sum(), log, f"have numbers beyond those of {logs[0].name}")
        if not np.isin(own, numbers).any():
            raise InputError(
                f"{logs[0].name} has the sequence numbers {own[0]:.0f} to {own[-1]:.0f} and {log.name} has "
                f"{numbers[0]:.0f} to {numbers[-1]:.0f}, with none in common; try --join time or --join row"
            )
    return joined


def join_by_time(logs: Sequence[Log], tolerance_s: float | None) -> Joined:
    joined = Joined()
    (own, own_rows), *others = (_distinct(log, np.asarray(log.time_s), "time", joined) for log in logs)
    joined.picks.append(own_rows[:, None])
    interval = _interval(own)
    for log, (times, rows) in zip(logs[1:], others, strict=True):
        # All that an Eve measured counts against the key, so a faster log becomes several columns.
        count = (
            int(np.clip(interval / _interval(times) + 0.7, 1, _MOST_ROWS_A_PROBE)) if log.is_only_eves else 1
        )
        wanted = own + (0 if tolerance_s else _steady_offset(own, times, interval / count))
        wanted = (wanted[:, None] + (np.arange(count) - count // 2) * interval / count).ravel()
        order = np.argsort(wanted, kind="stable")
        places = np.empty(len(wanted), int)
        places[order] = _nearest(times, wanted[order])
        is_near = np.abs(times[places] - wanted) <= (tolerance_s or interval / 2)
        if count == 1:  # no row may serve two probes
            is_near &= _nearest(wanted, times)[places] == np.arange(len(wanted))
        if not is_near.any():
            raise InputError(
                f"no time in {log.name} is near one in {logs[0].name}: it starts {times[0] - own[0]:+,.3f} s "
                "from it; check the clocks, --time-unit, --date-order and --tolerance-s, or try --join row"
            )
        joined.picks.append(np.where(is_near, rows[places], ABSENT).reshape(-1, count))
        unused = len(times) - len(np.unique(places[is_near]))
        joined.drop(unused, log, f"have no row of {logs[0].name} near them in time")
        if count > 1:
            joined.notes.append(f"{log.name} has about {count} rows to a probe, and each became a column.")
    return joined


def _distinct(log: Log, keys: Floats, what: str, joined: Joined) -> tuple[Floats, Ints]:
    """The keys in order, and their rows. Of rows that share a key and differ, none can be trusted."""
    rows = np.flatnonzero(~np.isnan(keys))
    joined.drop(len(keys) - len(rows), log, f"have no {what}")
    rows = rows[np.argsort(keys[rows], kind="stable")]
    later = np.flatnonzero(np.diff(keys[rows]) == 0) + 1
    is_copy = np.ones(len(later), bool)
    for column in log.values:
        one, other = column[rows[later]], column[rows[later - 1]]
        is_copy &= (one == other) | (np.isnan(one) & np.isnan(other))
    is_kept = ~np.isin(keys[rows], keys[rows[later[~is_copy]]])
    if (conflicting := int((~is_kept).sum())) > _MOST_REPEATED * len(rows) + 2 or conflicting == len(rows):
        raise InputError(
            f"{log.name}: {conflicting:,} of {len(keys):,} rows share their {what} with another, so it does "
            "not tell the probes apart; choose another --join"
        )
    joined.drop(conflicting, log, f"share a {what} and differ")
    joined.drop(is_kept[later].sum(), log, "repeat another row")
    is_kept[later] = False
    return keys[rows[is_kept]], rows[is_kept]


def _unwrapped(counters: list[Floats]) -> list[Floats]:
    """A packet counter of 8 to 32 bits starts again at zero. The logs start within half a turn of Alice's."""
    if not (period := max(_period(counter[~np.isnan(counter)]) for counter in counters)):
        return counters
    unwrapped, start = [counter.copy() for counter in counters], None
    for counter in unwrapped:
        if len(known := np.unwrap(counter[~np.isnan(counter)], period=period, discont=0.75 * period)):
            start = known[0] if start is None else start
            counter[~np.isnan(counter)] = known + period * np.round((start - known[0]) / period)
    return unwrapped


def _period(counter: Floats) -> float:
    """0 if it never wraps. A log in another order steps back too often for that."""
    if len(counter) < 2 or counter.max() < 200:
        return 0
    period, steps = 2.0 ** np.ceil(np.log2(counter.max() + 1)), np.diff(counter)
    return float(period) if np.mean(steps < 0) < 0.1 and steps.min() < -0.9 * period else 0


def _interval(times: Floats) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else 1.0


def _steady_offset(own: Floats, times: Floats, interval: float) -> float:
    """A reply half an interval late would otherwise go now to its own probe and now to the next."""
    misses = times[_nearest(times, own)] - own
    misses = misses[np.abs(misses) < interval]
    mean = np.exp(2j * np.pi * misses / interval).mean() if len(misses) else 0
    share = np.angle(mean) / (2 * np.pi)
    return float(interval * (share + (share < -0.45))) if abs(mean) > 0.5 else 0.0


def _nearest(ordered: Floats, wanted: Floats) -> Ints:
    return np.asarray(np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted))
