"""Going through a recording of IQ once: its levels, and the probes of ours that it holds."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..base import Advance, Floats, InputError, ignore_progress, power_to_db
from ..nodes import ALICE, BOB, SENDERS
from ..radio import CLIPPING_LEVEL, FFT_SIZE, SUBCARRIERS, Reception, burst_length, search_probes
from ..radio.waveform import SEQUENCE_BITS
from ..traces import Recording, Table
from ..traces.trace import numbered

_CHUNK = 2**17
_OVERLAP = 4 * burst_length(False)
_LARGEST_FLOAT = 1e12
_RANDOM_BYTES_DBFS = -6.0  # bytes read in the wrong format are about this loud, and hardly any signal is


@dataclass(frozen=True)
class IqSurvey:
    recording: Recording
    level_dbfs: float | None
    """None if every sample is zero. For floats, full scale is taken to be 1."""
    clipped: float | None
    """The share of integer samples at full scale."""
    probes: Reception
    """Their arrivals count from the recording's start."""

    @property
    def notes(self) -> list[str]:
        notes, name = list(self.recording.notes), self.recording.path.name
        if self.clipped is not None and (self.level_dbfs or -np.inf) > _RANDOM_BYTES_DBFS:
            notes.append(f"{name} fills its whole range, as random bytes would; is --iq-format right?")
        elif (self.clipped or 0) > 1e-3:
            notes.append(f"{name} clips in {self.clipped:.1%} of its samples.")
        return notes

    def annotations(self) -> list[dict[str, Any]]:
        """One a probe, for SigMF."""
        edges = {}
        if rate_hz := self.recording.sample_rate_hz:
            centre_hz, half_hz = (
                self.recording.frequency_hz or 0,
                rate_hz * (SUBCARRIERS.max() + 0.5) / FFT_SIZE,
            )
            edges = {"core:freq_lower_edge": centre_hz - half_hz, "core:freq_upper_edge": centre_hz + half_hz}
        probes = self.probes
        return [
            {
                "core:sample_start": int(
                    np.clip(round(arrival), 0, len(self.recording) - burst_length(False))
                ),
                "core:sample_count": burst_length(False),
                "core:label": f"{SENDERS[sender]} {sequence}",
                **edges,
            }
            for arrival, sender, sequence in zip(probes.arrival, probes.sender, probes.sequence, strict=True)
        ]

    def as_table(self, place: int, feature: str) -> Table:
        """The first file is what Alice heard of Bob, the second the reverse, and any other an Eve's."""
        eve = f"eve{place - 1}_from_"
        wanted = [{BOB: ALICE}, {ALICE: BOB}][place] if place < 2 else {name: eve + name for name in SENDERS}
        sequence = np.unwrap(self.probes.sequence, period=2**SEQUENCE_BITS)
        heard = {sender: self.probes.sender == SENDERS.index(sender) for sender in wanted}
        if not any(is_theirs.any() for is_theirs in heard.values()):
            raise InputError(
                f"{self.recording.path} holds none of our probes from {' or '.join(wanted)}; give Alice's "
                "recording, then Bob's, then any Eve's, each at the sample rate of the probes"
            )
        is_used = np.logical_or.reduce(list(heard.values()))
        numbers, firsts = np.unique(sequence[is_used], return_index=True)
        columns: dict[str, Floats] = {"probe": numbers.astype(float)}
        if (times_s := self.recording.times_s(self.probes.arrival[is_used][firsts])) is not None:
            columns["time_s"] = times_s
        values = self.probes.power if feature == "csi" else self.probes.rssi_dbfs[:, None]
        for sender, is_theirs in heard.items():
            if len(np.unique(sequence[is_theirs])) < 0.9 * is_theirs.sum():
                raise InputError(
                    f"{self.recording.path} holds each probe's number more than once, as several runs would; "
                    "cut it to one run"
                )
            if is_theirs.any():
                spread = np.full((len(numbers), values.shape[1]), np.nan)
                spread[np.searchsorted(numbers, sequence[is_theirs])] = values[is_theirs]
                columns |= zip(numbered(wanted[sender], values.shape[1]), spread.T, strict=True)
        return Table(self.recording.path, tuple(columns), list(columns.values()), notes=self.notes)


def survey_iq(recording: Recording, advance: Advance = ignore_progress) -> IqSurvey:
    is_float, energy, clipped, found = "f" in recording.datatype, 0.0, 0, []
    for start in range(0, max(len(recording), 1), _CHUNK):
        advance(f"searching {recording.path.name} for probes", start, len(recording))
        samples = recording.samples(start, _CHUNK + _OVERLAP)
        sizes = np.abs(samples[:_CHUNK].view(np.float32))
        if not np.all(sizes < _LARGEST_FLOAT) or np.mean((sizes > 0) & (sizes < 1e-30)) > 0.01:
            raise InputError(
                f"{recording.path} holds numbers that no radio gives if read as {recording.datatype}; "
                "check --iq-format"
            )
        energy += float(np.square(sizes, dtype=float).sum())
        clipped += int(np.count_nonzero(np.maximum(sizes[::2], sizes[1::2]) >= CLIPPING_LEVEL))
        # The zeros let a burst at either end of the file lie wholly inside a window.
        before = recording.samples(start - FFT_SIZE, FFT_SIZE) if start else np.zeros(FFT_SIZE, np.complex64)
        probes = search_probes(np.concatenate([before, samples, np.zeros(_OVERLAP, np.complex64)]))
        found.append(replace(probes, arrival=probes.arrival + start - FFT_SIZE))
    probes = Reception(
        *(np.concatenate([getattr(part, f.name) for part in found]) for f in fields(Reception))
    )
    return IqSurvey(
        recording,
        float(power_to_db(energy / len(recording))) if energy else None,
        None if is_float else clipped / len(recording),
        _each_once(probes[probes.sender < len(SENDERS)]),
    )


def _each_once(probes: Reception) -> Reception:
    """The chunks overlap, and a search now and then finds a burst again one symbol off."""
    probes = probes[np.argsort(probes.arrival)]
    bursts = np.cumsum(np.diff(probes.arrival, prepend=-np.inf) > 2 * FFT_SIZE)
    best_first = np.lexsort((-probes.snr_db, bursts))
    return probes[best_first[np.diff(bursts, prepend=0) > 0]]
