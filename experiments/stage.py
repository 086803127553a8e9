"""What a run shows to an audience, and what the audience may ask of it. A snapshot never holds a key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol, TypedDict

from pydantic import Field

from ..air import Position
from ..base import Settings

SHOW_PERIOD_S = 0.1
"""A run shows a snapshot about this often, in air time."""


class Request(Settings):
    """Whatever is None stays as it is."""

    attack: bool | None = None
    """It switches the attacker, be she a transmitting Eve or a spoofing surface, and ends her schedule."""
    eve_power_db: Annotated[float, Field(ge=-40, le=20)] | None = None
    eve_position_m: Position | None = None


class Stage(Protocol):
    """Neither call waits."""

    def show(self, snapshot: Mapping[str, Any]) -> None:
        """Plain data without NaN. Its `view` says how to draw it; `KeySnapshot` is one kind."""

    def requests(self) -> list[Request]:
        """Those that have come since the last call."""


class NodeView(TypedDict):
    radio: str
    heard: float
    """The share of the latest probes."""
    snr_db: float | None
    faults: int | None
    """None if they are not known, as in playback."""
    position_m: Position | None
    """None on real radios."""


class ChannelView(TypedDict):
    """As one node hears it. Alice hears Bob, and the others hear Alice."""

    times_s: list[float]
    """Of the points that are new since the last snapshot."""
    level_db: list[float | None]
    """On one subcarrier, relative to its recent mean. None for a lost probe."""
    spectrum_db: list[float]
    """Of the latest probe across the band, on the same scale. Empty if none was heard."""


class DetectorView(TypedDict):
    name: str
    node: str
    raises_alarms: bool
    """Otherwise it is only there for comparison."""
    times_s: list[float]
    """Of the points that are new since the last snapshot."""
    margin_db: list[float]
    """The statistic over its threshold, so that above 0 is an alarm. Each is the highest since the last."""


class Stretch(TypedDict):
    start_s: float
    end_s: float | None
    """None while it lasts."""
    kind: str
    """An attack is `spoof`, `replay`, `jam` or `inject`; an alarm is `attack` or `interference`."""
    evidence: str


class AttackerView(TypedDict):
    node: str
    kind: str
    is_on: bool
    power_db: float
    """Relative to an honest node's transmit power."""
    is_software: bool
    """She is not on the air, but mixed into the received samples."""


class KeySnapshot(TypedDict):
    view: Literal["keys"]
    label: str
    source: str
    """`simulated`, `emulated` or `over the air`, and whether it is replayed."""
    state: Literal["starting", "running", "finished"]
    air_s: float
    duration_s: float
    nodes: dict[str, NodeView]
    channels: dict[str, ChannelView]
    ledger: dict[str, int]
    """As in the summary."""
    secret_bits: int
    spent_bits: int
    blocks: list[dict[str, Any]]
    """The latest, each with `start_s`, `end_s`, `secret_bits` and `reason`."""
    detectors: list[DetectorView]
    alarms: list[Stretch]
    """The latest, of `alarm_count` in all."""
    alarm_count: int
    attacks: list[Stretch]
    attacker: AttackerView | None
    has_surface: bool
    """The first Eve owns the channel with one."""
    controls: list[str]
    """The fields of `Request` that this run heeds."""
