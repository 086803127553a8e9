"""Guarding the probes against an Eve who transmits: the pilots' keys, the detectors' verdicts, and alarms."""

from .alarms import ATTACK, INTERFERENCE, Alarm, AlarmLog, Verdicts
from .keys import PilotKeys
from .settings import KEYED, AttackSettings, GuardSettings, UplinkSettings

__all__ = [
    "ATTACK",
    "INTERFERENCE",
    "KEYED",
    "Alarm",
    "AlarmLog",
    "AttackSettings",
    "GuardSettings",
    "PilotKeys",
    "UplinkSettings",
    "Verdicts",
]
