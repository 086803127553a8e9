"""From echoes to tracks: the array, the slot model, the matched filter and the beam tracker.

`stl` holds the signal temporal logic that tracks are judged by.
"""

from .array import (
    achievable_rate,
    beam_gain,
    echo_power,
    likeliest_bearing_deg,
    path_gain,
    steered_cosine,
    steering,
)
from .matched import MatchedFilter, Sighting, doppler_spectrum, measure
from .settings import SensingSettings
from .slot import Reflection, feasible_spoofs, matched_output, noisy_pulses, pulse_times_s
from .tracker import SIGNALS, Track, Tracker, position_m, signals

__all__ = [
    "SIGNALS",
    "MatchedFilter",
    "Reflection",
    "SensingSettings",
    "Sighting",
    "Track",
    "Tracker",
    "achievable_rate",
    "beam_gain",
    "doppler_spectrum",
    "echo_power",
    "feasible_spoofs",
    "likeliest_bearing_deg",
    "matched_output",
    "measure",
    "noisy_pulses",
    "path_gain",
    "position_m",
    "pulse_times_s",
    "signals",
    "steered_cosine",
    "steering",
]
