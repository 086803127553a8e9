"""The road past the roadside unit: its traffic, a spoofing surface and her attackers, and their echoes."""

from .attackers import MODEL_FILES, Attacker, Mimic, Policy, load_attacker
from .encounter import Encounter, Spoof, State
from .passes import Drive, Pass, drives, is_spoofed, sensing_errors, simulate_passes
from .recorded import read_recordings
from .server import ROAD, Truth, serve_road
from .settings import ATTACKERS, AttackerName, RoadScene, RoadSettings, SpooferSettings
from .thresholds import detector_for, honest_conditions, honest_limits, pass_alarms, pass_scores
from .traffic import draw_traffic, passes_of, usable_recordings, with_tracks
from .vehicles import MANOEUVRES, Vehicle, manoeuvres

__all__ = [
    "ATTACKERS",
    "MANOEUVRES",
    "MODEL_FILES",
    "ROAD",
    "Attacker",
    "AttackerName",
    "Drive",
    "Encounter",
    "Mimic",
    "Pass",
    "Policy",
    "RoadScene",
    "RoadSettings",
    "Spoof",
    "SpooferSettings",
    "State",
    "Truth",
    "Vehicle",
    "detector_for",
    "draw_traffic",
    "drives",
    "honest_conditions",
    "honest_limits",
    "is_spoofed",
    "load_attacker",
    "manoeuvres",
    "pass_alarms",
    "pass_scores",
    "passes_of",
    "read_recordings",
    "sensing_errors",
    "serve_road",
    "simulate_passes",
    "usable_recordings",
    "with_tracks",
]
