"""The settings of probing, and the slice of an experiment that a node is given."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, field_validator

from ..base import Settings, check_plugin
from ..calibration import Corrections
from ..keys import KeySettings
from ..links import Switchboard
from ..models import BUILT_IN_FEATURES
from ..radio import RadioSettings

ALICE, BOB = SENDERS = ("alice", "bob")
PRODUCT = "product"


class ProbingSettings(Settings):
    rate_hz: float = Field(200.0, ge=1, le=20_000)
    """Two-way probes a second."""
    turnaround_s: float = Field(0.2e-3, ge=20e-6, le=0.25)
    """From the start of a probe to the start of its reply."""
    feature: str = "csi"
    """`csi`, `rssi`, `product`, or your own as `module:name`."""
    block_s: float = Field(10.0, ge=1, le=120)
    """The air time that goes into each key after the first."""
    hop_hz: tuple[Annotated[float, Field(ge=70e6, le=6e9)], ...] = Field((), max_length=256)
    """Further frequencies to visit in turn, after `radio.frequency_hz`."""
    dwell_s: float = Field(10.0, ge=1, le=3600)

    @field_validator("feature")
    @classmethod
    def _must_exist(cls, name: str) -> str:
        return check_plugin(name, [*BUILT_IN_FEATURES, PRODUCT])


@dataclass(frozen=True)
class NodeSetup:
    """Nothing here tells a node whether its radio is simulated."""

    name: str
    eves: tuple[str, ...]
    radio: RadioSettings
    probing: ProbingSettings
    keys: KeySettings
    switchboard: Switchboard
    corrections: Corrections | None = None
    surveys: bool = False
    """It shows its measurements to the coordinator, and makes no key."""
    first_block: int = 0
