"""When each burst is on the air, in ticks of Alice's sample clock."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import InputError, Ints
from ..radio import RadioSettings, burst_length
from .settings import ALICE, PRODUCT, ProbingSettings

_LEAD_TICKS = 4096
_CLEARANCE_TICKS = 64  # to each side of a burst
_WIDEST_MARGIN = 2048
_FIRST_FRAME_S = 0.02  # short, since the clocks are not yet in step
_FRAME_S = 0.5
_LIVE_FRAME_S = 0.25
_LONGEST_FRAME = 1000


@dataclass(frozen=True)
class Schedule:
    radio: RadioSettings
    probing: ProbingSettings

    def __post_init__(self) -> None:
        if self.period_ticks < 2 * self._slot_ticks:
            most_hz = self.radio.sample_rate_hz / (2 * self._slot_ticks)
            raise InputError(
                f"probing.rate_hz = {self.probing.rate_hz:g} leaves no room for a probe and its reply "
                f"at this sample rate; lower it to {math.floor(most_hz)}, or raise radio.sample_rate_hz"
            )

    @property
    def has_symbols(self) -> bool:
        return self.probing.feature == PRODUCT

    @property
    def burst_ticks(self) -> int:
        return burst_length(self.has_symbols)

    @property
    def period_ticks(self) -> float:
        return self.radio.sample_rate_hz / self.probing.rate_hz

    @property
    def _slot_ticks(self) -> int:
        return self.burst_ticks + 2 * _CLEARANCE_TICKS

    @cached_property
    def reply_ticks(self) -> int:
        """The turnaround, put off a little if the reply would otherwise meet one of Alice's probes."""
        periods, within = divmod(self.probing.turnaround_s * self.radio.sample_rate_hz, self.period_ticks)
        if within > self.period_ticks - self._slot_ticks:
            periods, within = periods + 1, 0
        return round(periods * self.period_ticks + max(within, self._slot_ticks))

    @property
    def widest_margin(self) -> int:
        """How far a window may reach to each side of its burst before it could hold another."""
        within = self.reply_ticks % self.period_ticks
        return int(
            min(_WIDEST_MARGIN, within - self.burst_ticks, self.period_ticks - within - self.burst_ticks)
        )

    def delay(self, sender: str) -> float:
        """In probe periods after Alice's probe."""
        return 0.0 if sender == ALICE else self.reply_ticks / self.period_ticks

    def ticks(self, sender: str, sequence: Ints) -> Ints:
        return np.asarray(
            _LEAD_TICKS + np.rint((sequence + self.delay(sender)) * self.period_ticks), np.int64
        )

    def frequency_hz(self, probe: int) -> float:
        """Of the frame that starts with this probe."""
        frequencies = (self.radio.frequency_hz, *self.probing.hop_hz)
        return frequencies[int(probe / self.probing.rate_hz / self.probing.dwell_s) % len(frequencies)]

    def frames(self, duration_s: float, *, is_live: bool = False) -> Iterator[range]:
        """Each frame's sequence numbers. Live frames are all as long, so that each gives the same notice."""
        rate_hz = self.probing.rate_hz
        total, start = max(round(duration_s * rate_hz), 1), 0
        longest = (
            math.ceil(_LIVE_FRAME_S * rate_hz)
            if is_live
            else min(math.ceil(_FRAME_S * rate_hz), _LONGEST_FRAME)
        )
        size = longest if is_live else math.ceil(_FIRST_FRAME_S * rate_hz)
        while start < total:
            yield range(start, min(start + size, total))
            start += size
            size = min(4 * size, longest)
