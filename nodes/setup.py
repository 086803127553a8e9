"""The slice of an experiment that a node is given."""

from dataclasses import dataclass
from pathlib import Path

from ..calibration import Corrections
from ..keys import KeySettings
from ..links import Switchboard
from .guard import AttackSettings, PilotKeys
from .schedule import Schedule
from .settings import SENDERS, RecordSettings


@dataclass(frozen=True)
class SurfacePlan:
    """How an Eve steers the surface that she owns."""

    elements: int
    aimed_modes: int
    seed: tuple[int, ...]


@dataclass(frozen=True)
class NodeSetup:
    """Nothing here tells a node whether its radio is simulated."""

    name: str
    eves: tuple[str, ...]
    users: tuple[str, ...]
    """Of the uplink, Bob first."""
    schedule: Schedule
    keys: KeySettings
    pilot_keys: PilotKeys
    attack: AttackSettings | None
    record: RecordSettings
    switchboard: Switchboard
    folder: Path | None
    corrections: Corrections | None
    surveys: bool
    """It shows its measurements to the coordinator, and makes no key."""
    shows: bool
    """It shows a little of its channel, for the dashboard."""
    session: int
    first_probe: int
    """Sequence numbers start afresh in each session. With this added they count through the run."""
    first_block: int
    surface: SurfacePlan | None = None

    @property
    def start_s(self) -> float:
        return self.first_probe / self.schedule.probing.rate_hz

    @property
    def keyed_tests(self) -> int:
        """In each window. They share the false alarms."""
        return len(SENDERS) + len(self.users)
