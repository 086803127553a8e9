"""What a node writes of each frame to the run's folder. docs/recording.md describes the columns."""

import time
from collections import deque
from pathlib import Path

import msgspec
import numpy as np

from ..base import Ints
from ..radio import FFT_SIZE, SUBCARRIERS, KeyedReception, Radio, TappedRadio
from ..radio.surface import SimulatedSurface
from ..traces.run import Annotations, Captured, Columns, IqSettings, Losses, Recorder
from .guard import Verdicts
from .hearing import Hearing
from .messages import Frame
from .settings import SENDERS
from .setup import NodeSetup

FRAMES = "frames"
_AROUND_ALARM_S = 1.0


class LoggedFrame(msgspec.Struct, frozen=True):
    """What a replay needs beside the samples."""

    session: int
    frame: Frame
    is_live: bool
    clock_readings: list[int]


class Logbook:
    def __init__(self, setup: NodeSetup, run: Path, radio: Radio | SimulatedSurface) -> None:
        self._setup, self._schedule, record = setup, setup.schedule, setup.record
        rate_hz, is_continuous = self._schedule.radio.sample_rate_hz, record.iq == "continuous"
        self.tap: TappedRadio | None = None
        """The node listens through this radio, if there is one."""
        if record.iq != "none" and not isinstance(radio, SimulatedSurface):
            self.tap = TappedRadio(radio, rate_hz if is_continuous else None)
        bandwidth_hz = rate_hz * (len(SUBCARRIERS) + 1) / FFT_SIZE
        iq = IqSettings(
            rate_hz, bandwidth_hz, radio.identity, setup.session, 1e9 * record.budget_gb, is_continuous
        )
        self._recorder = Recorder(run, setup.name, iq if self.tap else None)
        self._uplink: list[Annotations] = []
        self._held: deque[tuple[int, Captured]] = deque()
        self._keeps_until = 0

    @property
    def losses(self) -> Losses:
        return self._recorder.losses

    def add_uplink(self, slots: range, ticks: Ints, rows: Columns | None) -> None:
        """Before the rest of its frame."""
        probes = self._schedule.window * (np.array(slots) + 1) - 1 + self._setup.first_probe
        self._uplink = [Annotations("uplink", probes, ticks, self._schedule.uplink_burst_ticks)]
        if rows:
            self._recorder.add_rows("uplink", rows)

    def add(
        self, frame: Frame, keys: dict[str, bytes], hearings: dict[str, Hearing], verdicts: list[Verdicts]
    ) -> None:
        setup, judged_s = self._setup, time.time()
        for found in verdicts:
            times_s = setup.start_s + found.ends / self._schedule.probing.rate_hz
            columns: Columns = {"time_s": times_s, "margin_db": found.margin_db.astype(np.float32)}
            self._recorder.add_rows("verdicts", {"detector": found.detector, **columns, "unix_s": judged_s})
        if setup.record.probes:
            for hearing in hearings.values():
                self._recorder.add_rows("probes", self._probe_rows(hearing, frame))
            if setup.name in SENDERS and (sent := frame.symbols(setup.name)) is not None:
                probes = setup.first_probe + np.array(frame.sequence)
                self._recorder.add_rows("sent", {"probe": probes, "symbol": sent})
        if self.tap:
            captures, readings = self.tap.take()
            with_keys = msgspec.structs.replace(frame, recorded_keys=keys)
            self._recorder.add_line(FRAMES, LoggedFrame(setup.session, with_keys, self.tap.is_live, readings))
            bursts = (*map(self._annotations, hearings.values()), *self._uplink)
            is_alarmed = frame.is_alarmed or any(
                v.raises_alarms and np.any(v.margin_db > 0) for v in verdicts
            )
            self._keep(
                frame, [Captured(*capture, frame.frequency_hz, bursts) for capture in captures], is_alarmed
            )
        self._uplink = []

    def close(self) -> None:
        self._recorder.close()

    def _keep(self, frame: Frame, captures: list[Captured], is_alarmed: bool) -> None:
        reach = round(_AROUND_ALARM_S * self._schedule.probing.rate_hz)
        self._held.extend((frame.sequence.stop, captured) for captured in captures)
        if is_alarmed:
            self._keeps_until = frame.sequence.stop + reach
        is_kept = self._setup.record.iq != "alarms" or frame.first < self._keeps_until
        # Word of an alarm comes a few frames late, so more than the reach is held.
        while self._held and (is_kept or self._held[0][0] < frame.first - 2 * reach):
            _, captured = self._held.popleft()
            if is_kept:
                self._recorder.add_iq(captured)

    def _annotations(self, hearing: Hearing) -> Annotations:
        probes = self._setup.first_probe + hearing.sequence.start + hearing.found.window
        return Annotations(
            hearing.sender, probes, np.rint(hearing.arrivals).astype(int), self._schedule.burst_ticks
        )

    def _probe_rows(self, hearing: Hearing, frame: Frame) -> Columns:
        schedule, found = self._schedule, hearing.found
        probes, rate_hz = self._setup.first_probe + np.array(hearing.sequence), schedule.radio.sample_rate_hz
        figures = {
            "rssi_dbfs": found.rssi_dbfs,
            "snr_db": found.snr_db,
            "offset_hz": found.offset_subcarriers * rate_hz / FFT_SIZE,
            "delay_s": (found.arrival - hearing.margin) / rate_hz,
            "noise": found.noise,
        }
        return {
            "probe": probes,
            "session": self._setup.session,
            "sender": hearing.sender,
            "time_s": (probes + schedule.delay(hearing.sender)) / schedule.probing.rate_hz,
            "frequency_hz": float(frame.frequency_hz),
            **{name: hearing.spread(values.astype(np.float32)) for name, values in figures.items()},
            "peak": hearing.peak,
            "csi": hearing.spread(found.csi),
            **({"power": hearing.spread(found.power)} if isinstance(found, KeyedReception) else {}),
            **({"symbol": hearing.spread(found.symbols)} if schedule.has_symbols else {}),
        }
