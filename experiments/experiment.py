"""The experiment file: every folder's settings, composed."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..air import AirSettings, Placement, Position, Scene
from ..base import InputError, Settings
from ..keys import KeySettings
from ..keys.ris_threat import RisThreat
from ..nodes import (
    ALICE,
    BOB,
    SENDERS,
    AttackSettings,
    GuardSettings,
    ProbingSettings,
    RecordSettings,
    Schedule,
    UplinkSettings,
)
from ..nodes.generated import load_generators
from ..radio import DeviceSettings, RadioSettings
from .consistency import check_consistency
from .toml_files import ROADSIDE, read_experiment
from .validation import validate

_SURVEY_FRAME_S = 0.25
_MOST_REAL_ATTACK_DB = 6.0  # above it the bursts would clip


class NodeSettings(DeviceSettings, Placement):
    """A node's radio and, for a simulated one, where it stands."""


class _Alice(NodeSettings):
    position_m: Position = (0, 0)


class _Bob(NodeSettings):
    position_m: Position = (5, 0)


class _Eve(NodeSettings):
    position_m: Position = (5, 1)


class _User(NodeSettings):
    position_m: Position = (0, 5)


class NetworkSettings(Settings):
    address: str
    """HOST:PORT of Alice's host, which the others dial. It is always encrypted and authenticated."""
    keys: Path
    patience_s: float = Field(300.0, ge=1, le=1e6)

    @field_validator("address")
    @classmethod
    def _must_have_a_port(cls, address: str) -> str:
        if not (match := re.fullmatch(r"[\w.-]+:(\d{1,5})", address)) or not 0 < int(match[1]) < 2**16:
            raise ValueError("should be Alice's host and a port, as HOST:PORT")
        return address


class Experiment(Settings):
    format: Literal[1] = 1
    duration_s: float = Field(30.0, gt=0, le=1e7)
    """In air time."""
    on_failure: Literal["stop", "restart"] = "stop"
    calibration: str | None = None
    """A calibration file, or `none`."""
    radio: RadioSettings = RadioSettings()
    probing: ProbingSettings = ProbingSettings()
    guard: GuardSettings = GuardSettings()
    uplink: UplinkSettings | None = None
    attack: AttackSettings | None = None
    record: RecordSettings = RecordSettings()
    air: AirSettings = AirSettings()
    keys: KeySettings = Field(KeySettings(), validate_default=True)
    alice: _Alice = _Alice()
    bob: _Bob = _Bob()
    eves: tuple[_Eve, ...] = Field((), max_length=16)
    users: tuple[_User, ...] = Field((), max_length=7)
    """Of the uplink, beside Bob."""
    network: NetworkSettings | None = None

    @field_validator("keys")
    @classmethod
    def _heed_the_surface(cls, keys: KeySettings, known: ValidationInfo) -> KeySettings:
        """A simulated surface is a RIS threat, whether or not one is declared."""
        if keys.generator:
            load_generators(keys.generator)
        is_threat = "air" in known.data and known.data["air"].ris and not keys.ris
        return keys.model_copy(update={"ris": RisThreat()}) if is_threat else keys

    @model_validator(mode="after")
    def _must_be_consistent(self) -> Self:
        check_consistency(self)
        return self

    @property
    def eve_names(self) -> tuple[str, ...]:
        return tuple(f"eve{number}" for number in range(1, len(self.eves) + 1))

    @property
    def user_names(self) -> tuple[str, ...]:
        return tuple(f"user{number}" for number in range(2, len(self.users) + 2))

    @property
    def nodes(self) -> dict[str, NodeSettings]:
        names = (*SENDERS, *self.eve_names, *self.user_names)
        return dict(zip(names, (self.alice, self.bob, *self.eves, *self.users), strict=True))

    @property
    def transmitters(self) -> tuple[str, ...]:
        is_eve_on_air = self.attack is not None and not self.attack.software
        return (*SENDERS, *self.eve_names[:is_eve_on_air], *self.user_names)

    @property
    def most_attack_db(self) -> float:
        is_on_hardware = not self.is_simulated and not (self.attack and self.attack.software)
        return _MOST_REAL_ATTACK_DB if is_on_hardware else math.inf

    @property
    def schedule(self) -> Schedule:
        """On the wall clock a frame is one window, so that each verdict comes at once."""
        is_prompt = not self.is_simulated or self.air.paced or self.record.iq == "continuous"
        frame_s = self.guard.window_s if is_prompt else None
        reacts = is_prompt or self.attack or self.air.ris or self.probing.hop_hz or self.record.iq == "alarms"
        return Schedule(self.radio, self.probing, self.guard, self.uplink, frame_s, may_lengthen=not reacts)

    @property
    def survey_schedule(self) -> Schedule:
        return Schedule(self.radio, self.probing, even_frame_s=None if self.is_simulated else _SURVEY_FRAME_S)

    def paced(self) -> "Experiment":
        """For someone to watch, a simulation keeps to the wall clock."""
        return self.model_copy(update={"air": self.air.model_copy(update={"paced": True})})

    @property
    def is_simulated(self) -> bool:
        return self.alice.is_simulated

    def with_node(self, name: str, **changes: str | float) -> "Experiment":
        nodes = self.nodes | {name: self.nodes[name].model_copy(update=changes)}
        lists = {"eves": self.eve_names, "users": self.user_names}
        listed = {section: tuple(nodes[name] for name in names) for section, names in lists.items()}
        return self.model_copy(update={ALICE: nodes[ALICE], BOB: nodes[BOB], **listed})

    def scene(self, seed: int, session: int = 0) -> Scene:
        return Scene(self.air, self.radio, self.nodes, self.transmitters, seed, session)


def load_experiment(name: str | Path, overrides: Sequence[str] = ()) -> Experiment:
    return as_experiment(read_experiment(name, overrides), str(name))


def as_experiment(table: Mapping[str, Any], source: str) -> Experiment:
    if ROADSIDE in table:
        raise InputError(f"{source} is about a roadside unit, which only plsbench run and sweep take")
    return validate(Experiment, table, source)
