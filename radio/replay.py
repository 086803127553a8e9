"""A radio that plays a recording back."""

from collections.abc import Iterator

from ..base import Complexes, Ints
from ..traces.run import IqReader
from .interface import Faults


class ReplayRadio:
    """It hears zeros where nothing was recorded, and what it sends goes nowhere.

    `readings` are what the recorded radio's `now` said, so that a node searches where it did before.
    They never run out.
    """

    def __init__(self, recording: IqReader, readings: Iterator[int], *, is_live: bool) -> None:
        self.identity, self.is_live, self.faults = recording.hardware, is_live, Faults()
        self._recording, self._readings = recording, readings

    def start(self) -> None:
        pass

    def now(self) -> int:
        return next(self._readings)

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        pass

    def listen(self, ticks: Ints, samples: int) -> Complexes:
        return self._recording.windows(ticks, samples)

    def tune(self, frequency_hz: float) -> None:
        pass

    def close(self) -> None:
        pass
