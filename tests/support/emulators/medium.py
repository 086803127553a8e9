"""The simulated air on the wall clock, and the analogue side of each emulated radio."""

import threading
import time
from collections import deque
from dataclasses import replace

import numpy as np

from plsbench.air import World
from plsbench.radio import Exchange
from plsbench.radio.streaming import AMPLITUDE

FRAGMENT = 400
NOMINAL_BACKOFF_DB = 30
"""At this transmit power the air's SNR is as set."""
_LEAK = 10 ** (12 / 20)  # a radio hears itself this much louder than its peer
_MEMORY_S = 1.5


class Medium:
    def __init__(self, scene):
        self.scene, self.world, self.lock = scene, World(scene), threading.Lock()
        self._born = time.monotonic()
        self.antennas = {name: Antenna(self, name) for name in scene.placements}

    def now_s(self):
        return time.monotonic() - self._born


class Antenna:
    """Ticks count this radio's own samples since the medium was made."""

    def __init__(self, medium, name):
        self.medium, self.name, self.rate_hz = medium, name, medium.scene.radio.sample_rate_hz
        self.rx_hz = self.tx_hz = 0.0
        self.rx_gain_db, self.backoff_db, self.is_powered = 40.0, 10.0, True
        self.hears_itself = self.is_plugged_in = True
        self.sent = deque()  # (first tick, last tick, ticks, fragments, transmission)
        self._unsent = []

    def tick(self):
        now_s = self.medium.now_s()
        return int((now_s + self.medium.world.front_ends[self.name].crystal.lead_s(now_s)) * self.rate_hz)

    def wait_for(self, tick, extra_s=0.0):
        time.sleep(max((tick - self.tick()) / self.rate_hz + extra_s, 0))

    def radiate(self, tick, samples):
        """Only the stretches that are not silent go on the air, in fragments of one length."""
        busy = np.flatnonzero(samples)
        if not len(busy) or not self.is_powered:
            return
        scale = np.float32(10 ** ((NOMINAL_BACKOFF_DB - self.backoff_db) / 20) / AMPLITUDE)
        start, padded = busy[0], np.concatenate([samples * scale, np.zeros(FRAGMENT, np.complex64)])
        with self.medium.lock:
            while True:
                self._unsent.append((tick + start, padded[start : start + FRAGMENT].copy()))
                if (following := np.searchsorted(busy, start + FRAGMENT)) == len(busy):
                    return
                start = busy[following]

    def capture(self, tick, count):
        """The converter's int16 counts, I and Q interleaved, with full scale at 2**15."""
        medium, world = self.medium, self.medium.world
        empty = np.zeros(0, int)
        work = Exchange(empty, empty, np.array([tick]), count, self.rx_hz, self.rx_gain_db)
        start_s = float(world.front_ends[self.name].crystal.true_times_s(tick / self.rate_hz))
        with medium.lock:
            for antenna in medium.antennas.values():
                antenna._flush()
            heard = [
                transmission
                for name in medium.scene.senders
                for _, _, transmission in medium.antennas[name].sent
                if transmission.times_s[-1] > start_s - 1e-3
                and transmission.times_s[0] < start_s + count / self.rate_hz + 1e-3
            ]
            window = world.at_antenna(self.name, work, heard)
            for ticks, fragments, _ in self.sent if self.hears_itself else ():
                if ticks[-1] + FRAGMENT > tick and ticks[0] < tick + count:
                    for start, fragment in zip(ticks - tick, fragments, strict=True):
                        first, end = max(-start, 0), min(FRAGMENT, count - start)
                        if first < end:
                            window[0, start + first : start + end] += _LEAK * fragment[first:end]
            world.channel.forget_before(medium.now_s() - 20)
        return world.digitize(self.name, work, window)[0]

    def _flush(self):
        if self._unsent:
            ticks, fragments = map(
                np.array, zip(*sorted(self._unsent, key=lambda item: item[0]), strict=True)
            )
            work = Exchange(ticks, fragments.copy(), ticks, 0, self.tx_hz)
            self.sent.append((ticks, fragments, self.medium.world.transmit(self.name, work)))
            self._unsent = []
        while self.sent and self.sent[0][2].times_s[-1] < self.medium.now_s() - _MEMORY_S:
            self.sent.popleft()

    def retune_transmitter(self, frequency_hz):
        """What is queued but not yet sent goes out on the new frequency."""
        with self.medium.lock:
            self._flush()
            self.tx_hz, now_s = frequency_hz, self.medium.now_s()
            self.sent = deque(
                (
                    ticks,
                    fragments,
                    replace(sent, frequency_hz=frequency_hz) if sent.times_s[0] > now_s else sent,
                )
                for ticks, fragments, sent in self.sent
            )
