"""What every radio must do. The tests hold each back end to it, and `doctor` holds a user's radio to it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..base import Ints, power_to_db
from .interface import Radio, RadioSettings
from .receiver import receive_probes
from .waveform import burst_length, make_bursts

CLIPPING_LEVEL = 0.98
_TRIES = 3
_WINDOWS = 50
_SPACING_S = 0.004
_LEAD_S = 0.5
_MARGIN = 256  # a timed radio's filters delay a burst by up to about a hundred samples
_TESTER = 2  # the sender's number on these bursts


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    finding: str
    fix: str = ""


def check_radio(radio: Radio, settings: RadioSettings, *, transmits: bool) -> Iterator[Check]:
    """It sends a few dozen bursts if it `transmits`.

    A break in the stream looks like a wrong gain, so only an unbroken try can fail the signal's checks.
    """
    radio.start()
    for _ in range(_TRIES):
        started, first_tick, earlier_breaks = time.monotonic(), radio.now(), _breaks(radio)
        checks = list(_check_signal(radio, settings.sample_rate_hz, transmits))
        pace = (radio.now() - first_tick) / settings.sample_rate_hz / (time.monotonic() - started)
        breaks = _breaks(radio) - earlier_breaks
        if is_steady := not radio.is_live or (abs(pace - 1) < 0.15 and not breaks):
            break
    yield from (check for check in checks if check.passed or is_steady)
    if radio.is_live:  # a simulated radio has no pace of its own
        yield Check(
            "streaming",
            is_steady,
            f"{pace:.0%} of the sample rate, with {breaks} breaks",
            "lower radio.sample_rate_hz, or give the radio a USB port of its own",
        )
        radio.tune(settings.frequency_hz)


def _breaks(radio: Radio) -> int:
    return radio.faults.overflows + radio.faults.late_bursts + radio.faults.realignments


def _check_signal(radio: Radio, rate_hz: float, transmits: bool) -> Iterator[Check]:
    width = burst_length(False) + 2 * _MARGIN

    def soon() -> Ints:
        return radio.now() + np.rint(rate_hz * (_LEAD_S + _SPACING_S * np.arange(_WINDOWS))).astype(np.int64)

    ticks = soon()
    quiet = radio.listen(ticks, width)
    is_sound = (
        quiet.shape == (_WINDOWS, width) and quiet.dtype == np.complex64 and radio.now() >= ticks[-1] + width
    )
    live_share = float(np.mean(quiet.std(axis=1) > 0))
    yield Check(
        "samples",
        is_sound and live_share > 0.9,
        f"{live_share:.0%} of windows hold a signal, at {power_to_db(quiet.var() + 1e-20):.0f} dBFS",
        "raise rx_gain_db; if that does not help, lower radio.sample_rate_hz",
    )
    clipped = float(np.mean(np.abs(quiet.view(np.float32)) >= CLIPPING_LEVEL))
    yield Check("headroom", clipped < 1e-3, f"{clipped:.1%} of samples clip", "lower rx_gain_db")

    ticks = soon()
    if transmits:
        radio.send(ticks + _MARGIN, make_bursts(_TESTER, np.arange(_WINDOWS)))
    found = receive_probes(radio.listen(ticks, width))
    if transmits and radio.is_live:  # a simulated radio does not hear itself
        own = found[(found.sender == _TESTER) & (found.sequence == found.window)]
        yield Check(
            "loopback",
            len(own.window) > _WINDOWS / 2 and float(np.ptp(own.arrival)) < 16,
            f"it heard {len(own.window)} of its own {_WINDOWS} bursts on time",
            "lower tx_backoff_db or raise rx_gain_db; a cable between the ports needs 30 dB of attenuation",
        )
