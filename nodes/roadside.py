"""The roadside unit's process. It drives the radio, and reports and records each slot."""

import contextlib
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from ..base import Complexes
from ..links import Link, Switchboard, ready
from ..models.roadside import FusedDetector
from ..radio import FFT_SIZE, ArrayRadio, Faults
from ..sensing import SensingSettings
from ..traces.run import Losses, Recorder, complex_columns
from .roadside_unit import RoadsideUnit, Sensed

RSU = "rsu"

_LEAD_S = 0.5


class Opened(msgspec.Struct, frozen=True, tag=True):
    radio: str


class Farewell(msgspec.Struct, frozen=True, tag=True):
    faults: Faults
    losses: Losses


def run_roadside_unit(
    settings: SensingSettings,
    detector: FusedDetector | None,
    slots: int,
    open_radio: Callable[[], ArrayRadio],
    switchboard: Switchboard,
    folder: Path,
    *,
    echo_slots: int,
) -> None:
    """Report each slot on the link `RSU`, until `slots` are done or anything arrives on it.

    The echoes of the first `echo_slots` are recorded.
    """
    unit, recorder = RoadsideUnit(settings, detector), Recorder(folder, RSU)
    link: Link[None] = switchboard.connect(RSU, None)
    unit.warm_up()
    with contextlib.closing(recorder), contextlib.closing(open_radio()) as radio:
        link.send(opened := Opened(radio.identity))
        recorder.add_line("radio", opened)
        radio.start()
        # Only a Doppler radar is live. It has no beam that would depend on the slots in between.
        lead, sent = int(np.ceil(_LEAD_S / settings.period_s)) * radio.is_live, 0
        for slot in range(slots):
            if ready([link], 0):
                break
            radio.steer(unit.weights)
            while sent <= min(slot + lead, slots - 1):
                radio.send(unit.send_ticks(sent), unit.bursts(sent))
                sent += 1
            sensed, pulses = unit.sense(slot, radio.listen_all(unit.listen_ticks(slot), FFT_SIZE))
            link.send(sensed)
            _record(recorder, sensed, pulses if slot < echo_slots else None, settings)
    link.send(Farewell(radio.faults, recorder.losses))


def _record(recorder: Recorder, sensed: Sensed, pulses: Complexes | None, settings: SensingSettings) -> None:
    start_s = sensed.slot * settings.period_s
    beam_deg, bearing_deg = np.degrees(np.arccos(np.array([sensed.beam, sensed.cosine], float)))
    row = {
        "slot": sensed.slot,
        "time_s": np.array([start_s]),
        "track_slots": sensed.track_slots,
        "is_seen": sensed.is_seen,
        "beam_deg": beam_deg,
        "bearing_deg": bearing_deg,
        "range_m": np.nan if sensed.range_m is None else sensed.range_m,
        "radial_m_s": sensed.radial_m_s,
        "snr_db": sensed.snr_db,
        "is_alarm": bool(sensed.verdict.alarms),
    }
    recorder.add_rows("tracks", row)
    recorder.add_line("verdicts", sensed)
    if pulses is not None:
        times_s = start_s + np.arange(len(pulses)) / settings.pulse_rate_hz
        recorder.add_rows(
            "echoes", {"slot": sensed.slot, "time_s": times_s, **complex_columns("echo", pulses)}
        )
