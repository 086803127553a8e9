"""Putting bursts on the air at given ticks of the receive stream, with hardware time or without."""

import secrets
import time
from collections import deque
from typing import TypeAlias

import numpy as np

from ..base import Complexes, Ints
from .device import BUFFER_S, Device
from .receiver import Reception, receive_probes, search_probes
from .ring import Ring
from .waveform import LONGEST_BURST, SEQUENCE_BITS, burst_length, make_bursts

Queue: TypeAlias = deque[tuple[int, Complexes]]
"""Bursts with their ticks, in order. One thread appends, and the transmitter's takes."""

_LONGEST_LEAD_S = 0.3  # a device holds few timed bursts, and blocks on more
_CATCH_UP_S = 0.1
_SOUNDER = 3  # the sender's number on bursts that only a radio itself listens for
_ECHO_MARGIN = 16
_ECHOES_CHECKED = 8
_BUFFERS_PER_CHECK = 3
_REMEMBERED_S = 2.0


class TimedTransmitter:
    is_aligned = True

    def __init__(self, device: Device, ring: Ring, queue: Queue, rate_hz: float) -> None:
        self._device, self._ring, self._queue = device, ring, queue
        self._lead, self._catch_up = round(_LONGEST_LEAD_S * rate_hz), round(_CATCH_UP_S * rate_hz)

    def step(self) -> None:
        while self._queue and self._queue[0][0] < self._ring.end + self._lead:
            tick, burst = self._queue.popleft()
            # With a backlog, time spent on bursts that would be just too late would make all the rest late.
            has_backlog = bool(self._queue) and self._queue[-1][0] > tick + self._lead
            if tick < self._ring.end + self._catch_up * has_backlog:
                self._device.faults.late_bursts += 1
            else:
                self._device.write(burst, tick)
        self._device.poll_transmitter()
        time.sleep(BUFFER_S)


class StreamTransmitter:
    """It streams without a pause, zeros between the bursts, so that USB latency does not matter.

    Nothing says how that stream lines up with the received one. But a radio hears its own bursts, so the
    offset is measured, first on sounding bursts, and again whenever either stream slips.
    """

    def __init__(self, device: Device, ring: Ring, queue: Queue, rate_hz: float, amplitude: float) -> None:
        self._device, self._ring, self._queue, self._amplitude = device, ring, queue, amplitude
        self._size, self._remembered = round(BUFFER_S * rate_hz), round(_REMEMBERED_S * rate_hz)
        self._position = self._offset = self._buffers = 0  # a sample's tick is its position plus the offset
        self._spill = np.zeros(LONGEST_BURST, np.complex64)
        self._sent: dict[tuple[int, int], int] = {}  # positions, by header
        self._next_sounding = secrets.randbelow(2**SEQUENCE_BITS)  # so that two radios can sound at once
        self.is_aligned = False

    def step(self) -> None:
        end, placed = self._position + self._size, []
        if not self.is_aligned:
            self._next_sounding += 1
            burst = make_bursts(_SOUNDER, np.array([self._next_sounding]))[0] * np.float32(self._amplitude)
            placed.append((self._position + secrets.randbelow(self._size), burst))
        while self._queue and self._queue[0][0] - self._offset < end:
            tick, burst = self._queue.popleft()
            if tick - self._offset < self._position:
                self._device.faults.late_bursts += 1
            else:
                placed.append((tick - self._offset, burst))
        buffer = np.concatenate([self._spill, np.zeros(self._size, np.complex64)])
        for position, burst in placed:
            buffer[position - self._position :][: len(burst)] = burst
        self._device.write(buffer[: self._size], None)
        self._spill, self._position, self._buffers = buffer[self._size :], end, self._buffers + 1
        self._remember(placed)
        if self._buffers % _BUFFERS_PER_CHECK == 0:
            self._device.poll_transmitter()
            self._follow_echoes()

    def _remember(self, placed: list[tuple[int, Complexes]]) -> None:
        if placed:
            headers = receive_probes(np.array([burst[: burst_length(False)] for _, burst in placed]))
            for row, sender, sequence in zip(headers.window, headers.sender, headers.sequence, strict=True):
                self._sent[int(sender), int(sequence)] = placed[row][0]
        while self._sent and self._sent[oldest := next(iter(self._sent))] < self._position - self._remembered:
            del self._sent[oldest]

    def _follow_echoes(self) -> None:
        width = burst_length(False) + 2 * _ECHO_MARGIN
        if self.is_aligned:
            ticks = np.fromiter(self._sent.values(), np.int64) + self._offset - _ECHO_MARGIN
            ticks = ticks[ticks + width <= self._ring.end][-_ECHOES_CHECKED:]
            if not len(ticks):
                return
            found = receive_probes(self._ring.windows(ticks, width))
            offsets = self._offsets(found, ticks[found.window])
            if any(abs(offset - self._offset) <= _ECHO_MARGIN for offset in offsets):
                return
        span = _BUFFERS_PER_CHECK * self._size
        start = np.array([self._ring.end - span])
        if offsets := self._offsets(search_probes(self._ring.windows(start, span)[0]), start):
            self._device.faults.realignments += (
                self.is_aligned and abs(offsets[-1] - self._offset) > _ECHO_MARGIN
            )
            self._offset, self.is_aligned = offsets[-1], True

    def _offsets(self, found: Reception, starts: Ints) -> list[int]:
        """What each of this radio's own bursts among those found says of the offset."""
        headers = zip(found.sender.tolist(), found.sequence.tolist(), strict=True)
        ticks = np.rint(starts + found.arrival).astype(int).tolist()
        return [
            tick - self._sent[header]
            for header, tick in zip(headers, ticks, strict=True)
            if header in self._sent
        ]
