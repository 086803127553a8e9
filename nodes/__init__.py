"""The processes: Alice, Bob, each Eve, and the coordinator of their schedule.

A node probes in one thread and takes part in the public discussion in another, so that making a key never
holds up the radio.
"""

from .alice import run_alice
from .bob import run_bob
from .coordinator import Coordinator
from .eve import run_eve
from .messages import remote_links
from .progress import Progress
from .radio_loop import run_surveyor
from .schedule import Schedule
from .settings import ALICE, BOB, SENDERS, NodeSetup, ProbingSettings

__all__ = [
    "ALICE",
    "BOB",
    "SENDERS",
    "Coordinator",
    "NodeSetup",
    "ProbingSettings",
    "Progress",
    "Schedule",
    "remote_links",
    "run_alice",
    "run_bob",
    "run_eve",
    "run_surveyor",
]
