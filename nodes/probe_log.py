"""A node's recent measurements. The radio thread adds to them while the discussion reads."""

import threading

import numpy as np

from ..base import RunError
from ..keys.reduction import Powers
from .hearing import Measurements
from .messages import Measured
from .schedule import Schedule

MOST_PROBES = 2**17
"""How far back a log reaches, which also bounds a block."""


class ProbeLog:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._frames: list[Measurements] = []
        self._changed = threading.Condition()
        self._is_complete = False
        self.end = 0
        """The sequence number after the latest."""

    def add(self, frame: Measurements | None) -> None:
        """None marks the end of the run."""
        with self._changed:
            if frame is None:
                self._is_complete = True
            else:
                self._frames.append(frame)
                self.end = _span(frame).stop
                self.forget_before(self.end - MOST_PROBES)
            self._changed.notify_all()

    def wait_for(self, end: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.end >= end or self._is_complete)
            if self.end < end:
                raise RunError("a block was planned beyond the last probe")

    def forget_before(self, probe: int) -> None:
        with self._changed:
            while self._frames and _span(self._frames[0]).stop <= probe:
                del self._frames[0]

    def between(self, sender: str, probes: range) -> Measured:
        """Those of the probes that the log holds."""
        with self._changed:
            frames = [
                f[sender]
                for f in self._frames
                if _span(f).stop > probes.start and _span(f).start < probes.stop
            ]
        first = max(probes.start, frames[0].first)
        rows = slice(first - frames[0].first, probes.stop - frames[0].first)
        return Measured(
            first,
            frames[0].frequency_hz,
            np.concatenate([frame.features for frame in frames])[rows],
            np.concatenate([frame.csi for frame in frames])[rows],
            np.concatenate([frame.noise for frame in frames])[rows],
        )

    def powers(self, sender: str, probes: range) -> Powers:
        """The features measured on the air during these probe periods."""
        delay = self._schedule.delay(sender)
        measured = self.between(sender, range(probes.start - round(delay), probes.stop))
        return Powers(measured.features, measured.first, delay)


def _span(frame: Measurements) -> range:
    return next(iter(frame.values())).probes
