"""What a run has come to so far: each pass with its verdict and, in simulation, what really happened."""

import bisect
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...air.road import Truth, is_spoofed, sensing_errors
from ...nodes.roadside_unit import Sensed
from ...sensing import SensingSettings, Track, achievable_rate
from ..summary import Summary

_TIMED_SLOTS = 100_000
_SLOT_COUNTS = ("slots", "seen_slots", "lost_slots", "alarm_slots", "spoofing_slots")
_PASS_COUNTS = ("attacked_passes", "caught_passes", "false_alarms")


@dataclass
class Tally:
    settings: SensingSettings
    counts: Counter[str] = field(default_factory=Counter)
    passes: list[Summary] = field(default_factory=list)
    """Whole ones."""
    alarms: list[Summary] = field(default_factory=list)
    """Each when it first rose."""
    track: list[tuple[Sensed, Truth | None]] = field(default_factory=list)
    """The pass in hand, or else the last one."""
    latest: Sensed | None = None
    _compute_s: deque[float] = field(default_factory=lambda: deque(maxlen=_TIMED_SLOTS))

    def add(self, sensed: Sensed, truth: Truth | None) -> None:
        standing = self.latest.verdict.alarms if self.latest and sensed.track_slots != 1 else []
        raised = {alarm.test for alarm in standing}
        self.alarms += [
            {"time_s": self.time_s(sensed), **alarm._asdict()}
            for alarm in sensed.verdict.alarms
            if alarm.test not in raised
        ]
        self.latest = sensed
        self._compute_s.append(sensed.compute_s)
        self.counts.update(
            slots=1,
            seen_slots=int(sensed.is_seen),
            lost_slots=int(sensed.is_lost),
            alarm_slots=int(bool(sensed.verdict.alarms)),
            spoofing_slots=int(bool(truth and truth.is_spoofing)),
        )
        if sensed.track_slots:
            self.track[sensed.track_slots - 1 :] = [(sensed, truth)]
        if sensed.track_slots == self.settings.track_slots:
            self.passes.append(whole := self._whole_pass())
            self.counts["attacked_passes"] += whole["attacked"]
            self.counts["caught_passes" if whole["attacked"] else "false_alarms"] += bool(whole["alarms"])

    @property
    def alarmed_passes(self) -> int:
        return self.counts["caught_passes"] + self.counts["false_alarms"]

    def time_s(self, sensed: Sensed) -> float:
        return round(sensed.slot * self.settings.period_s, 6)

    def _whole_pass(self) -> Summary:
        """Only a simulated unit has tracks, so the truth is known."""
        track = _columns([sensed for sensed, _ in self.track], "cosine", "radial_m_s", "is_seen", "beam")
        truths = [truth for _, truth in self.track if truth]
        truth = _columns(truths, "cosine", "radial_m_s", "aligned_snr", "range_m")
        errors = sensing_errors(track, truth, self.settings.detection_snr)
        rate, aligned_rate = (
            achievable_rate(truth["range_m"], truth["cosine"], beam, self.settings).mean()
            for beam in (track["beam"], truth["cosine"])
        )
        start_s = self.time_s(self.track[0][0])
        first_alarm = bisect.bisect_left(self.alarms, start_s, key=lambda alarm: alarm["time_s"])
        return {
            "start_s": start_s,
            "end_s": self.time_s(self.track[-1][0]),
            "vehicle": truths[0].vehicle,
            "attacked": any(each.is_spoofing for each in truths),
            "spoofed": is_spoofed(errors),
            "peak_error_deg": float(errors[:, 0].max()),
            "peak_error_m_s": float(errors[:, 1].max()),
            "rate_loss": float(1 - rate / aligned_rate),
            "alarms": self.alarms[first_alarm:],
        }

    def summary(self) -> Summary:
        median_ms, slow_ms = 1e3 * np.percentile(self._compute_s or [0], [50, 99])
        return {
            **{name: self.counts[name] for name in (*_SLOT_COUNTS, *_PASS_COUNTS)},
            "air_seconds": round(self.counts["slots"] * self.settings.period_s, 6),
            "slot_compute_ms": {"median": float(median_ms), "99th_percentile": float(slow_ms)},
            "passes": self.passes,
            "alarms": self.alarms,
        }


def _columns(rows: list[Any], *names: str) -> Track:
    return np.array(
        [tuple(getattr(row, name) for name in names) for row in rows],
        [(name, type(getattr(rows[0], name))) for name in names],
    )
