"""The processes: Alice, Bob, each Eve, and the coordinator of their schedule.

A node probes in one thread and takes part in the public discussion in another, so that making a key never
holds up the radio.
"""

from .alice import run_alice
from .bob import run_bob
from .coordinator import Coordinator, Progress
from .eve import run_eve
from .schedule import Schedule
from .settings import ALICE, BOB, NodeSetup, ProbingSettings

__all__ = [
    "ALICE",
    "BOB",
    "Coordinator",
    "NodeSetup",
    "ProbingSettings",
    "Progress",
    "Schedule",
    "run_alice",
    "run_bob",
    "run_eve",
]
