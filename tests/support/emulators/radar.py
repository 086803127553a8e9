"""The analogue side of an emulated radar: its own leak, and one moving reflector whose phase may step."""

import threading
import time

import numpy as np

_LEAK, _ECHO, _NOISE = 0.5, 0.02, 2e-3


class RadarAntenna:
    """It stands in for `medium.Antenna`. `capture` gives a row for each receiver, if there are several."""

    name, is_powered, is_plugged_in = "rsu", True, True

    def __init__(self, rate_hz, receivers, latency, doppler_hz, cosine):
        self.rate_hz, self.doppler_hz, self.step_s = rate_hz, doppler_hz, 0.0
        self._across = np.exp(-1j * np.pi * cosine * np.arange(receivers))[:, None]
        self._latency, self._born, self._sent = latency, time.monotonic(), []
        self._lock, self._noise = threading.Lock(), np.random.default_rng(0)

    def tick(self):
        return int((time.monotonic() - self._born) * self.rate_hz)

    def wait_for(self, tick, extra_s=0.0):
        time.sleep(max((tick - self.tick()) / self.rate_hz + extra_s, 0))

    def retune_transmitter(self, frequency_hz):
        pass

    def radiate(self, tick, samples):
        with self._lock:
            self._sent.append((tick + self._latency, samples))

    def capture(self, tick, count):
        sent = np.zeros(count, np.complex64)
        with self._lock:
            self._sent = [(start, samples) for start, samples in self._sent if start + len(samples) > tick]
            for start, samples in self._sent:
                if start < tick + count:
                    part = samples[max(tick - start, 0) : tick + count - start]
                    sent[max(start - tick, 0) :][: len(part)] = part
        times_s = (tick + np.arange(count)) / self.rate_hz
        held_s = np.ceil(times_s / self.step_s) * self.step_s if self.step_s else times_s
        turning = np.exp(2j * np.pi * (self.doppler_hz * held_s % 1).astype(np.float32))
        heard = np.asarray(sent * (_LEAK + _ECHO * self._across * turning), np.complex64).view(np.float32)
        heard += _NOISE * self._noise.standard_normal(heard.shape, np.float32)
        return np.rint(heard * 2**15).astype(np.int16).squeeze()
