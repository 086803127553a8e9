"""The device behind soapy_module.cpp: a B2xx-like radio with timed bursts, or a plainer one without."""

import socketserver
import struct
import time
from collections import deque

import numpy as np

from plsbench.radio.simulated import from_counts

CALL = struct.Struct("16siiqqqd")
TX, RX = 0, 1
END_BURST, HAS_TIME = 2, 4
TIMEOUT, OVERFLOW, TIME_ERROR, UNDERFLOW = -1, -4, -6, -7
PACKET = 2040
WRITE_PIECE = 200  # less than a burst, so that every write is partial
_CHUNK_S = 0.01
_QUEUE_S = 0.15
_LIMITS = {
    ("gain", TX): (0, 89.75),
    ("gain", RX): (0, 76),
    ("frequency", TX): (70e6, 4e9),
    ("frequency", RX): (70e6, 4e9),
}


class EmulatedSoapy(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, antenna, path, driver="emulated", timed=True, transmits=True):
        super().__init__(str(path), _Line)
        self.antenna, self.epoch, self.statuses, self.stall_s = antenna, 0, deque(), {TX: 0.0, RX: 0.0}
        self.values = {
            ("timed", 0): timed,
            ("channels", TX): transmits,
            ("channels", RX): 1,
            ("locked", 0): 1,
        }
        self.values |= {("rate", direction): antenna.rate_hz for direction in (TX, RX)}
        self.values |= {("frequency", direction): 1e9 for direction in (TX, RX)}
        self.has_pulse, self.pending_epoch = True, None
        self.device = f"soapy:driver={driver},socket={path}"

    @property
    def is_transmitting(self):
        return self.values.get(("gain", TX), 0) > 0

    def set(self, key, value):
        if key[0] != "rate":  # the air has one rate, and asking for another changes nothing
            self.values[key] = float(np.clip(value, *_LIMITS.get(key, (-np.inf, np.inf))))
        antenna = self.antenna
        antenna.rx_hz, antenna.rx_gain_db = self.values["frequency", RX], self.values.get(("gain", RX), 0)
        antenna.backoff_db = 89.75 - self.values.get(("gain", TX), 0)
        antenna.retune_transmitter(self.values["frequency", TX])

    def to_ns(self, tick):
        if self.pending_epoch is not None and self.antenna.tick() >= self.pending_epoch:
            self.epoch, self.pending_epoch = self.pending_epoch, None
        return round((tick - self.epoch) * 1e9 / self.antenna.rate_hz)

    def to_tick(self, time_ns):
        return self.epoch + round(time_ns * self.antenna.rate_hz / 1e9)


class _Line(socketserver.StreamRequestHandler):
    """Each handler returns the answer's count, flags, time and samples."""

    def handle(self):
        self.next_read = self.next_write = None
        self.unread, self.burst = np.zeros(0, np.complex64), []
        server = self.server
        while len(call := self.rfile.read(CALL.size)) == CALL.size and server.antenna.is_plugged_in:
            verb, direction, flags, count, time_ns, timeout_us, value = CALL.unpack(call)
            verb, samples = verb.rstrip(b"\0").decode(), b""
            if handler := getattr(self, f"on_{verb}", None):
                count, flags, time_ns, samples = handler(direction, flags, count, time_ns, timeout_us / 1e6)
            elif flags:
                server.set((verb, direction), value)
            value = server.values.get((verb, direction), 0)
            try:
                self.wfile.write(CALL.pack(b"", direction, flags, count, time_ns, 0, value) + samples)
            except OSError:
                return

    def on_time(self, *_):
        return 0, 0, self.server.to_ns(self.server.antenna.tick()), b""

    def on_set_time(self, _, at_pulse, __, time_ns, ___):
        server, antenna = self.server, self.server.antenna
        if not at_pulse:
            server.epoch = antenna.tick() - round(time_ns * antenna.rate_hz / 1e9)
        elif server.has_pulse:
            server.pending_epoch = antenna.tick() + round((1 - antenna.medium.now_s() % 1) * antenna.rate_hz)
        return 0, 0, 0, b""

    def on_activate(self, *_):
        self.next_read, self.unread = self.server.antenna.tick(), self.unread[:0]
        return 0, 0, 0, b""

    def on_deactivate(self, *_):
        self.next_read = None
        return 0, 0, 0, b""

    def on_read(self, _, channels, count, __, timeout_s):
        server, antenna = self.server, self.server.antenna
        self._stall(RX)
        if self.next_read is None:
            time.sleep(timeout_s)
            return TIMEOUT, 0, 0, b""
        if not len(self.unread):
            if antenna.tick() - self.next_read > _QUEUE_S * antenna.rate_hz:
                self.next_read = antenna.tick()
                return OVERFLOW, 0, 0, b""
            size = round(_CHUNK_S * antenna.rate_hz)
            antenna.wait_for(self.next_read + size)
            self.unread = np.atleast_2d(from_counts(antenna.capture(self.next_read, size)))[:channels].T
        samples, self.unread = np.split(self.unread, [min(count, PACKET)])
        time_ns, self.next_read = server.to_ns(self.next_read), self.next_read + len(samples)
        return len(samples), HAS_TIME * bool(server.values["timed", 0]), time_ns, samples.T.tobytes()

    def on_write(self, _, flags, count, time_ns, __):
        server, antenna = self.server, self.server.antenna
        samples = np.frombuffer(self.rfile.read(8 * count), np.complex64)
        self._stall(TX)
        if not server.values["timed", 0]:
            earliest = antenna.tick() + round(_CHUNK_S * antenna.rate_hz)
            if self.next_write and self.next_write < earliest:
                server.statuses.append(UNDERFLOW)
            start = max(self.next_write or 0, earliest)
            antenna.radiate(start, samples)
            self.next_write = start + count
            antenna.wait_for(self.next_write, -_QUEUE_S)
            return count, 0, 0, b""
        if not self.burst:
            self.next_write = server.to_tick(time_ns) if flags & HAS_TIME else antenna.tick()
        self.burst.append(samples[:WRITE_PIECE])
        if flags & END_BURST and count <= WRITE_PIECE:
            # A late burst still returns its full count. Only the status tells.
            is_late = self.next_write < antenna.tick()
            server.statuses.append(TIME_ERROR if is_late else 0)
            if not is_late:
                antenna.radiate(self.next_write, np.concatenate(self.burst))
            self.burst = []
        return min(count, WRITE_PIECE), 0, 0, b""

    def on_status(self, *_):
        status = self.server.statuses.popleft() if self.server.statuses else TIMEOUT
        return status, END_BURST * (status == 0), 0, b""

    def _stall(self, direction):
        if stall_s := self.server.stall_s[direction]:
            self.server.stall_s[direction] = 0.0
            time.sleep(stall_s)
