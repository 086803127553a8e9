"""A `Radio` or `ArrayRadio` over a real device. One thread receives without a pause, and another sends."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from ..base import Complexes, InputError, Ints, RunError
from .device import Device
from .ring import Ring
from .transmitters import Queue, StreamTransmitter, TimedTransmitter

AMPLITUDE = 0.16
"""A burst's rms over full scale. Its peaks then keep about 6 dB of headroom."""

_RING_S = 2.0
_START_LEAD_S = 0.5
_PATIENCE_S = 6.0
_POLL_S = 0.05


class StreamingRadio:
    is_live = True

    def __init__(self, device: Device, rate_hz: float, *, transmits: bool) -> None:
        self._device, self._rate_hz = device, rate_hz
        self.identity, self.faults = device.identity, device.faults
        self._rings = [Ring(round(_RING_S * rate_hz)) for _ in range(device.antennas)]
        self._ring, self._origin = self._rings[-1], 0  # filled last, so the others are never behind it
        self._queue: Queue = deque()
        self._threads: list[threading.Thread] = []
        self._failure: Exception | None = None
        self._closing, self._close_lock = threading.Event(), threading.Lock()
        try:
            self._repeat(self._receive)
            self._wait_for(1)  # so that the receiver is armed before anything is sent
            if transmits:
                self._start_transmitter()
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        self._origin = self._ring.end + round(_START_LEAD_S * self._rate_hz)
        if self._device.has_pps:
            self._origin = round(np.ceil(self._origin / self._rate_hz) * self._rate_hz)

    def now(self) -> int:
        return self._ring.end - self._origin

    def send(self, ticks: Ints, bursts: Complexes) -> None:
        scaled = np.clip(np.asarray(bursts * AMPLITUDE, np.complex64).view(np.float32), -1, 1)
        self._queue.extend(zip((ticks + self._origin).tolist(), scaled.view(np.complex64), strict=True))

    def listen(self, ticks: Ints, samples: int) -> Complexes:
        self._wait_for(int(ticks[-1]) + self._origin + samples)
        return self._ring.windows(ticks + self._origin, samples)

    def listen_all(self, ticks: Ints, samples: int) -> Complexes:
        last = self.listen(ticks, samples)
        return np.stack(
            [*(ring.windows(ticks + self._origin, samples) for ring in self._rings[:-1]), last], 1
        )

    def steer(self, weights: Complexes) -> None:
        if len(weights) != 1:
            raise InputError(f"{self.identity} transmits from one antenna, and has no beam to steer")

    def tune(self, frequency_hz: float) -> None:
        self._device.tune(frequency_hz)

    def close(self) -> None:
        with self._close_lock:
            if self._closing.is_set():
                return
            self._closing.set()
            with contextlib.suppress(RunError):  # a device that has gone cannot be told anything
                self._device.silence()
            for thread in self._threads:
                thread.join(_PATIENCE_S)
            with contextlib.suppress(RunError):
                self._device.close()

    def _start_transmitter(self) -> None:
        parts = (self._device, self._ring, self._queue, self._rate_hz)
        transmitter = (
            TimedTransmitter(*parts) if self._device.is_timed else StreamTransmitter(*parts, AMPLITUDE)
        )
        self._repeat(transmitter.step)
        deadline = self._ring.end + _PATIENCE_S / 2 * self._rate_hz
        while not transmitter.is_aligned:
            self._wait_for(self._ring.end + 1)
            if self._ring.end > deadline:
                raise RunError(
                    f"{self.identity} does not hear its own bursts, and needs to for its timing; join its "
                    "two ports through a circulator or splitter, and lower tx_backoff_db or change rx_gain_db"
                )

    def _receive(self) -> None:
        tick, samples = self._device.read()
        self.faults.overflows += tick is not None and tick != self._ring.end > 0
        for ring, stream in zip(self._rings, samples, strict=True):
            ring.add(ring.end if tick is None else tick, stream)

    def _repeat(self, step: Callable[[], None]) -> None:
        def loop() -> None:
            try:
                while not self._closing.is_set():
                    step()
            except Exception as error:  # the thread that waits on the radio raises it
                self._failure = error

        self._threads.append(threading.Thread(target=loop, daemon=True))
        self._threads[-1].start()

    def _wait_for(self, end: int) -> None:
        seen, seen_at = self._ring.end, time.monotonic()
        while not self._failure and not self._ring.wait_for(end, _POLL_S):
            if self._ring.end != seen:
                seen, seen_at = self._ring.end, time.monotonic()
            elif time.monotonic() - seen_at > _PATIENCE_S:
                raise RunError(f"{self.identity} stopped sending samples; check its cable and power")
        if self._failure:
            raise self._failure
