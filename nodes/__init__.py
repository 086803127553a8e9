"""The processes: Alice, Bob, each Eve, the uplink's users, and the coordinator of their schedule.

A node probes in one thread and takes part in the public discussion in another, so that making a key never
holds up the radio.
"""

from .alice import run_alice
from .bob import run_bob
from .coordinator import Coordinator
from .eve import run_eve
from .frames import AttackSwitch, plan_frames
from .guard import AttackSettings, GuardSettings, PilotKeys, UplinkSettings
from .messages import Frame, Reading
from .progress import Moment, Progress, Stretch
from .radio_loop import run_keyless
from .routes import remote_links
from .schedule import Schedule
from .settings import ALICE, BOB, SENDERS, ProbingSettings, RecordSettings
from .setup import NodeSetup

__all__ = [
    "ALICE",
    "BOB",
    "SENDERS",
    "AttackSettings",
    "AttackSwitch",
    "Coordinator",
    "Frame",
    "GuardSettings",
    "Moment",
    "NodeSetup",
    "PilotKeys",
    "ProbingSettings",
    "Progress",
    "Reading",
    "RecordSettings",
    "Schedule",
    "Stretch",
    "UplinkSettings",
    "plan_frames",
    "remote_links",
    "run_alice",
    "run_bob",
    "run_eve",
    "run_keyless",
]
