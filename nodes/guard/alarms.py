"""From the detectors' verdicts to alarms. Alice and the coordinator each work out the same ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ...base import Floats, Ints

ATTACK, INTERFERENCE = "attack", "interference"


class Verdicts(msgspec.Struct, frozen=True):
    """One detector's, on the windows that a frame completed."""

    detector: str
    node: str
    kind: str
    raises_alarms: bool
    length: int
    """Of a window, in probes."""
    ends: Ints
    """The sequence number after each window's last."""
    margin_db: Floats
    """The statistic over its threshold."""


@dataclass(frozen=True)
class Alarm:
    """In sequence numbers. No probe from `struck_from` up to `end` goes into a key."""

    struck_from: int
    start: int
    end: int | None
    kind: str
    evidence: str


class AlarmLog:
    def __init__(self, lookback: int, quiet: int) -> None:
        self._lookback, self._quiet = lookback, quiet
        self._clears_at = 0
        self.open: Alarm | None = None

    def add(self, verdicts: Iterable[Verdicts], end: int) -> list[Alarm]:
        """Take in a frame that ends before the probe `end`. Each alarm comes back whenever it changes."""
        loud = [
            (int(found.ends[window]), found.kind != ATTACK, -float(found.margin_db[window]), found)
            for found in verdicts
            if found.raises_alarms
            for window in np.flatnonzero(found.margin_db > 0)
        ]
        changes = []
        for probe, _, shortfall_db, found in sorted(loud, key=lambda verdict: verdict[:3]):
            changes += self._clear_before(probe)
            evidence = f"{found.detector} at {found.node}, {-shortfall_db:.1f} dB over its threshold"
            if not self.open:
                self.open = Alarm(
                    max(probe - found.length - self._lookback, 0), probe, None, found.kind, evidence
                )
                changes.append(self.open)
            elif found.kind == ATTACK != self.open.kind:
                self.open = replace(self.open, kind=ATTACK, evidence=evidence)
                changes.append(self.open)
            self._clears_at = max(self._clears_at, probe + found.length + self._quiet)
        return changes + self._clear_before(end)

    def _clear_before(self, probe: int) -> list[Alarm]:
        if not self.open or probe < self._clears_at:
            return []
        cleared, self.open = replace(self.open, end=self._clears_at), None
        return [cleared]
