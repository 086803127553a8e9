"""A radio that keeps what it hears, for the run's record."""

import numpy as np

from ..base import Complexes, Ints
from .interface import Radio
from .ring import Ring

_HELD_S = 2.0


class TappedRadio:
    """It keeps each window. Given `stream_rate_hz` it keeps every sample, and cuts the windows from those."""

    def __init__(self, radio: Radio, stream_rate_hz: float | None = None) -> None:
        self.identity, self.is_live, self.faults = radio.identity, radio.is_live, radio.faults
        self._radio = radio
        self._stream = Ring(round(_HELD_S * stream_rate_hz)) if stream_rate_hz else None
        self._stream_end: int | None = None
        self._captures: list[tuple[Ints, Complexes]] = []
        self._readings: list[int] = []

    def take(self) -> tuple[list[tuple[Ints, Complexes]], list[int]]:
        """The ticks and samples of each capture since the last call, and what `now` said meanwhile."""
        taken, self._captures, self._readings = (self._captures, self._readings), [], []
        return taken

    def start(self) -> None:
        self._radio.start()

    def now(self) -> int:
        self._readings.append(self._radio.now())
        return self._readings[-1]

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        self._radio.send(ticks, bursts)

    def listen(self, ticks: Ints, samples: int) -> Complexes:
        if not self._stream:
            return self._capture(ticks, samples)
        start, end = int(ticks[0]) if self._stream_end is None else self._stream_end, int(ticks[-1]) + samples
        if end > start:
            self._stream.add(start, self._capture(np.array([start]), end - start)[0])
            self._stream_end = end
        return self._stream.windows(ticks, samples)

    def tune(self, frequency_hz: float) -> None:
        self._radio.tune(frequency_hz)

    def close(self) -> None:
        self._radio.close()

    def _capture(self, ticks: Ints, samples: int) -> Complexes:
        windows = self._radio.listen(ticks, samples)
        self._captures.append((ticks, windows))
        return windows
