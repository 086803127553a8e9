"""The last few seconds of a receive stream, by tick."""

import threading

import numpy as np

from ..base import Complexes, Ints


class Ring:
    """One thread adds, and any may read. What was lost, or is long gone, reads as zeros."""

    def __init__(self, capacity: int) -> None:
        self._samples = np.zeros(capacity, np.complex64)
        self._changed = threading.Condition()
        self.end = 0
        """The tick after the latest sample."""

    def add(self, tick: int, samples: Complexes) -> None:
        with self._changed:
            lost = min(max(tick - self.end, 0), len(self._samples))
            self._store(tick - lost, np.zeros(lost, np.complex64))
            self._store(tick, samples)
            self.end = tick + len(samples)
            self._changed.notify_all()

    def wait_for(self, end: int, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.end >= end, timeout_s)

    def windows(self, ticks: Ints, samples: int) -> Complexes:
        with self._changed:
            windows = self._samples.take(
                ticks[:, None] % len(self._samples) + np.arange(samples), mode="wrap"
            )
            windows[(ticks < self.end - len(self._samples)) | (ticks + samples > self.end)] = 0
        return windows

    def _store(self, tick: int, samples: Complexes) -> None:
        start = tick % len(self._samples)
        fits = min(len(samples), len(self._samples) - start)
        self._samples[start : start + fits] = samples[:fits]
        self._samples[: len(samples) - fits] = samples[fits:]
