"""Exact robustness (eqs. 28 to 32). A formula is compiled to a short program that one kernel runs.

A window stops at the end of the track. Over no slots at all, `always` holds and `eventually` does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base import Floats, InputError, Ints, kernel
from .formula import Always, And, Formula, Junction, Not, Predicate, Temporal

_PREDICATE, _NEGATE, _LESSER, _LEAST_AHEAD = range(4)


@dataclass(frozen=True)
class Violation:
    clause: Formula
    robustness: float
    slot: int | None
    """Where an `always` is broken worst."""

    def __str__(self) -> str:
        where = "" if self.slot is None else f" at slot {self.slot}"
        return f"{self.clause} fails by {-self.robustness:.3g}{where}"


class Monitor:
    """Tracks are (slots, signals) or (tracks, slots, signals), with the signals in the order given here."""

    def __init__(self, formula: Formula, signals: Sequence[str]) -> None:
        self.formula, self._signals = formula, tuple(signals)
        self._steps: list[tuple[int, ...]] = []
        self._rows: list[list[float]] = []
        self._compile(formula, 1, 0, 0, 0)
        self._program, self._weights = np.array(self._steps, np.int64), np.array(self._rows)
        self._height = int(self._program[:, 1].max()) + 1
        self._clauses = [Monitor(each, signals) for each in formula.operands] if type(formula) is And else []

    def robustness(self, tracks: Floats) -> Floats:
        """At the first slot of each track. The formula holds where it is at least 0."""
        return self._run(tracks, 1)[..., 0]

    def over_time(self, tracks: Floats) -> Floats:
        """At every slot."""
        return self._run(tracks, None)

    def violation(self, track: Floats) -> Violation | None:
        """The clause of a conjunction that one track breaks worst, or else the whole formula."""
        if (robustness := float(self.robustness(track))) >= 0:
            return None
        if self._clauses:
            return min(self._clauses, key=lambda clause: float(clause.robustness(track))).violation(track)
        slot = None
        if isinstance(always := self.formula, Always):
            inner = Monitor(always.operand, self._signals).over_time(track)
            slot = always.first + int(inner[always.first : always.last + 1].argmin())
        return Violation(self.formula, robustness, slot)

    def _run(self, tracks: Floats, slots: int | None) -> Floats:
        tracks = np.ascontiguousarray(tracks, np.float64)
        if tracks.ndim not in (2, 3) or tracks.shape[-1] != len(self._signals) or not tracks.shape[-2]:
            raise InputError(
                f"a track should be (slots, {len(self._signals)}), for {', '.join(self._signals)}; "
                f"this is {tracks.shape}"
            )
        batch = tracks if tracks.ndim == 3 else tracks[None]
        results = np.empty((len(batch), slots or batch.shape[1]))
        if (faulty := _evaluate(self._program, self._weights, self._height, batch, results)) >= 0:
            raise InputError(f"track {faulty} holds a value that is not finite")
        return results if tracks.ndim == 3 else results[0]

    def _compile(self, formula: Formula, sign: int, row: int, first: int, last: int) -> None:
        """Leave `sign` times the robustness in `row`, from `first` to `last` slots after those asked for.

        A greatest value is minus the least of the negatives, so the kernel needs only minima.
        """
        if isinstance(formula, Predicate):
            weights = dict(formula.weights)
            if unknown := weights.keys() - self._signals:
                raise InputError(f"there is no signal {min(unknown)}; they are {', '.join(self._signals)}")
            self._steps.append((_PREDICATE, row, first, last, len(self._rows), 0))
            self._rows.append(
                [*(sign * weights.get(name, 0.0) for name in self._signals), sign * formula.offset]
            )
            return
        if isinstance(formula, Not):
            self._compile(formula.operand, -sign, row, first, last)
            return
        inner = 1 if isinstance(formula, And | Always) else -1
        if isinstance(formula, Temporal):
            self._compile(formula.operand, inner, row, first + formula.first, last + formula.last)
            self._steps.append((_LEAST_AHEAD, row, first, last, formula.first, formula.last))
        elif isinstance(formula, Junction):
            self._compile(formula.operands[0], inner, row, first, last)
            for operand in formula.operands[1:]:
                self._compile(operand, inner, row + 1, first, last)
                self._steps.append((_LESSER, row, first, last, 0, 0))
        if inner != sign:
            self._steps.append((_NEGATE, row, first, last, 0, 0))


@kernel
def _evaluate(program: Ints, weights: Floats, height: int, tracks: Floats, results: Floats) -> int:
    """Fill `results`, and give the first track in which a value that it used is not finite, or -1."""
    count, slots, signals = tracks.shape
    rows = np.empty((height + 1, slots))
    for track in range(count):
        for step in range(len(program)):
            operation, row, start = program[step, 0], program[step, 1], program[step, 2]
            end = min(program[step, 3] + results.shape[1], slots)
            if operation == _PREDICATE:
                which, check = program[step, 4], 0.0
                for slot in range(start, end):
                    value = weights[which, signals]
                    for signal in range(signals):
                        value += weights[which, signal] * tracks[track, slot, signal]
                    rows[row, slot], check = value, check + value
                if not np.isfinite(check):
                    return track
            elif operation == _NEGATE:
                for slot in range(start, end):
                    rows[row, slot] = -rows[row, slot]
            elif operation == _LESSER:
                for slot in range(start, end):
                    rows[row, slot] = min(rows[row, slot], rows[row + 1, slot])
            else:
                _least_ahead(rows[row], start, end, program[step, 4], program[step, 5])
        for slot in range(results.shape[1]):
            results[track, slot] = rows[0, slot]
    return -1


@kernel
def _least_ahead(values: Floats, start: int, end: int, first: int, last: int) -> None:
    """In place. The stretch that each value covers doubles with each pass."""
    stop = min(end + last, len(values))
    if end == start + 1:
        least = np.inf
        for slot in range(start + first, stop):
            least = min(least, values[slot])
        values[start] = least
        return
    covered, width = 1, min(last - first + 1, len(values))
    while covered < width:
        reach = min(covered, width - covered)
        for slot in range(start + first, stop - reach):
            values[slot] = min(values[slot], values[slot + reach])
        covered += reach
    for slot in range(start, end):
        values[slot] = values[slot + first] if slot + first < stop else np.inf
