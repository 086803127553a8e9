"""The settings of probing and of recording."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from ..base import Settings, check_plugin
from ..models import BUILT_IN_FEATURES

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


class RecordSettings(Settings):
    probes: bool = True
    """Log each node's measurements of every probe."""
    iq: Literal["none", "probes", "alarms", "continuous"] = "none"
    budget_gb: float = Field(10.0, gt=0, le=1e6)
    """For each node's IQ. Continuous IQ then overwrites its oldest, and the other kinds stop."""
    labels: dict[str, bool | int | float | str] = Field({}, max_length=256)
    """Your own notes, which are kept with the settings."""
