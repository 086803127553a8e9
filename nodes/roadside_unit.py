"""The roadside unit without I/O: what it sends in each slot, and what it makes of the samples that return."""

import time

import msgspec
import numpy as np

from ..base import Complexes, Ints, power_to_db
from ..models.roadside import Alarm, FusedDetector, Verdict, judge_replica
from ..radio import FFT_SIZE, make_bursts
from ..sensing import MatchedFilter, SensingSettings, Sighting, Tracker, doppler_spectrum, steering

_SENDER = 0
_WINDOW_START = 88  # the training symbol repeats up to sample 160, so any delay from -8 to 88 turns it round
_SPECTRUM_POINTS = 200


class Sensed(msgspec.Struct, frozen=True, tag=True):
    """One slot. A Doppler radar has no range, no beam and no track, and with one antenna no bearing."""

    slot: int
    track_slots: int
    """How long the track is now, and 0 while the unit waits for a vehicle."""
    is_seen: bool
    is_lost: bool
    """Samples or pulses went missing."""
    beam: float | None
    range_m: float | None
    cosine: float | None
    radial_m_s: float
    snr_db: float
    spectrum_db: list[float]
    verdict: Verdict
    compute_s: float


class RoadsideUnit:
    """With a detector it tracks with its beam, and without one it is a Doppler radar."""

    def __init__(self, settings: SensingSettings, detector: FusedDetector | None) -> None:
        self._settings, self._detector, self._tracker = settings, detector, Tracker(settings)
        self._filter = MatchedFilter(self.bursts(0)[0, _WINDOW_START:][:FFT_SIZE], settings)

    def bursts(self, slot: int) -> Complexes:
        """Probes, since a radio without hardware time finds its timing from their headers."""
        return make_bursts(_SENDER, slot * self._settings.pulses + np.arange(self._settings.pulses))

    def send_ticks(self, slot: int) -> Ints:
        settings = self._settings
        times_s = slot * settings.period_s + np.arange(settings.pulses) / settings.pulse_rate_hz
        return np.rint(times_s * settings.sample_rate_hz).astype(np.int64)

    def listen_ticks(self, slot: int) -> Ints:
        return self.send_ticks(slot) + _WINDOW_START

    @property
    def weights(self) -> Complexes:
        return steering(self._tracker.beam, self._settings.senders)

    def sense(self, slot: int, windows: Complexes) -> tuple[Sensed, Complexes]:
        """From (pulses, antennas, samples). It also gives the echo's range cell, as (pulses, antennas)."""
        started, settings, tracker = time.perf_counter(), self._settings, self._tracker
        beam, verdict = tracker.beam, Verdict(list[Alarm](), {})
        sighting: Sighting | None
        if self._detector:
            sighting, pulses = self._filter.in_gate(windows, tracker.gate_m)
            tracker.update(sighting)
            if len(tracker.track):
                sighting, verdict = tracker.latest, self._detector.judge(tracker.track)
            if tracker.is_done:
                self._tracker = Tracker(settings)
        else:
            sighting, pulses = self._filter.beside_leak(windows)
            verdict = judge_replica(sighting, settings) if sighting else verdict
        found = sighting or Sighting(0.0, 0.0, 0.0, 1.0, 1.0, 0.0)
        spectrum = doppler_spectrum(pulses, found.cosine)
        edges = np.arange(0, len(spectrum), -(-len(spectrum) // _SPECTRUM_POINTS))
        peaks = np.maximum(np.maximum.reduceat(spectrum, edges), 0.1, dtype=float)  # a float32 prints long
        return Sensed(
            slot=slot,
            track_slots=len(tracker.track),
            is_seen=found.snr >= settings.detection_snr,
            is_lost=not sighting,
            beam=beam if self._detector else None,
            range_m=float(found.range_m) if self._detector else None,
            cosine=found.cosine if settings.antennas > 1 else None,
            radial_m_s=found.radial_m_s,
            snr_db=float(power_to_db(max(found.snr, 1))),
            spectrum_db=power_to_db(peaks).round(1).tolist(),
            verdict=verdict,
            compute_s=time.perf_counter() - started,
        ), pulses

    def warm_up(self) -> None:
        """Compile now, and not in the middle of a stream."""
        settings = self._settings
        self._filter.in_gate(np.ones((settings.pulses, settings.antennas, FFT_SIZE), np.complex64), (1, 2))
        if self._detector:
            tracker = Tracker(settings)
            tracker.update(Sighting(20.0, tracker.beam, -5.0, 1e9, 1.0, 0.0))
            self._detector.judge(tracker.track.repeat(settings.track_slots))
