"""When each burst is on the air, in ticks of Alice's sample clock."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import InputError, Ints
from ..radio import RadioSettings, burst_length
from ..radio.uplink import uplink_length
from ..radio.waveform import KEYED_SYMBOLS
from .guard import KEYED, AlarmLog, GuardSettings, UplinkSettings
from .settings import ALICE, BOB, PRODUCT, ProbingSettings

_LEAD_TICKS = 4096
_CLEARANCE_TICKS = 64  # to each side of a burst
_WIDEST_MARGIN = 2048
_FIRST_FRAME_S = 0.02  # short, since the clocks are not yet in step
_FRAME_S = 0.5
_LONG_FRAME_S = 2.0
_FRAMES_A_BLOCK = 5
_NOTICE_S = 0.5
_FEWEST_FOR_NOISE = 8
_LONGEST_FRAME = 1000
_UNGUARDED = GuardSettings(detectors=())


@dataclass(frozen=True)
class Schedule:
    radio: RadioSettings
    probing: ProbingSettings
    guard: GuardSettings = _UNGUARDED
    uplink: UplinkSettings | None = None
    even_frame_s: float | None = None
    """Frames on the wall clock are all about this long, so that each gives the same notice."""
    may_lengthen: bool = False
    """Nothing reacts to the frame before, so once the first keys are out, longer frames can save time."""

    def __post_init__(self) -> None:
        if self.period_ticks < 2 * self._slot_ticks:
            most_hz = self.radio.sample_rate_hz / (2 * self._slot_ticks)
            raise InputError(
                f"probing.rate_hz = {self.probing.rate_hz:g} leaves no room for a probe and its reply "
                f"at this sample rate; lower it to {math.floor(most_hz)}, or raise radio.sample_rate_hz"
            )
        if self.uplink and self._uplink_clearance < _CLEARANCE_TICKS:
            raise InputError(
                "there is no room for the uplink between a reply and the next probe; "
                "lower probing.rate_hz, probing.turnaround_s or uplink.pilot_length"
            )

    @property
    def secret_symbols(self) -> int:
        return KEYED_SYMBOLS + self.has_symbols

    @property
    def has_symbols(self) -> bool:
        return self.probing.feature == PRODUCT

    @property
    def burst_ticks(self) -> int:
        return burst_length(self.has_symbols, self.guard.is_keyed)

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
        after = self._uplink_clearance if self.uplink else self.period_ticks - within - self.burst_ticks
        return int(min(_WIDEST_MARGIN, within - self.burst_ticks, after))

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

    def frames(self, duration_s: float) -> Iterator[range]:
        """Each frame's sequence numbers."""
        rate_hz = self.probing.rate_hz
        total, start, longest = max(round(duration_s * rate_hz), 1), 0, round(self.frame_s * rate_hz)
        size = longest if self.even_frame_s else math.ceil(_FIRST_FRAME_S * rate_hz)
        long_s = min(_LONG_FRAME_S, self.probing.block_s / _FRAMES_A_BLOCK)
        while start < total:
            yield range(start, min(start + size, total))
            start += size
            size = min(4 * size, longest)
            if self.may_lengthen and start >= self.probing.block_s * rate_hz:
                size = max(size, min(math.ceil(long_s * rate_hz), _LONGEST_FRAME))

    @property
    def frame_s(self) -> float:
        rate_hz = self.probing.rate_hz
        if self.even_frame_s:
            return max(round(self.even_frame_s * rate_hz), 1) / rate_hz
        return min(math.ceil(_FRAME_S * rate_hz), _LONGEST_FRAME) / rate_hz

    @property
    def frames_ahead(self) -> int:
        """A live radio gets each frame's bursts this many frames before they are due."""
        return math.ceil(_NOTICE_S / self.frame_s)

    @property
    def window(self) -> int:
        """The probes behind each verdict. The last of them is followed by a slot for the uplink."""
        return max(round(self.guard.window_s * self.probing.rate_hz), 1)

    @property
    def noise_span(self) -> int:
        """The probes behind each verdict on the noise."""
        return max(self.window, _FEWEST_FOR_NOISE)

    @property
    def uplink_burst_ticks(self) -> int:
        return uplink_length(self.uplink.pilot_length) if self.uplink else 0

    def slots(self, probes: range) -> range:
        """The uplink's, after these probes."""
        return range(probes.start // self.window, probes.stop // self.window) if self.uplink else range(0)

    def uplink_ticks(self, slots: range) -> Ints:
        """Midway between a reply and the next probe."""
        last_probes = self.window * (np.array(slots) + 1) - 1
        return self.ticks(BOB, last_probes) + self.burst_ticks + self._uplink_clearance

    @property
    def _uplink_clearance(self) -> int:
        return int(self.period_ticks - self.reply_ticks - self.burst_ticks - self.uplink_burst_ticks) // 2

    @property
    def unvetted(self) -> int:
        """How many of the newest probes an alarm could still strike out."""
        if not self.guard.detectors:
            return 0
        looks = self.uplink.looks if self.uplink and set(self.guard.detectors) != {KEYED} else 1
        return self._probes_in(self.guard.lookback_s) + max(self.window * looks, self.noise_span)

    def alarm_log(self) -> AlarmLog:
        return AlarmLog(self._probes_in(self.guard.lookback_s), self._probes_in(self.guard.clear_s))

    def _probes_in(self, seconds: float) -> int:
        return math.ceil(seconds * self.probing.rate_hz)
