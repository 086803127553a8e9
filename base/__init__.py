"""What every folder shares: error types, unit conversions, array aliases and the settings base class."""

from .arrays import Bits, Complexes, Flags, Floats, Ints, kernel
from .errors import InputError, PlsbenchError, RunError
from .progress import Advance, ignore_progress
from .settings import Settings, check_plugin
from .units import SPEED_OF_LIGHT_M_S, db_to_power, power_to_db

__all__ = [
    "SPEED_OF_LIGHT_M_S",
    "Advance",
    "Bits",
    "Complexes",
    "Flags",
    "Floats",
    "InputError",
    "Ints",
    "PlsbenchError",
    "RunError",
    "Settings",
    "check_plugin",
    "db_to_power",
    "ignore_progress",
    "kernel",
    "power_to_db",
]
