"""The experiment file: every folder's settings, composed and checked against one another."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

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
from ..nodes.guard import KEYED
from ..radio import FFT_SIZE, GUARD, MAX_OFFSET_SUBCARRIERS, DeviceSettings, RadioSettings
from .toml_files import ROADSIDE, read_experiment
from .validation import validate

FORMAT = 1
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
    format: int = FORMAT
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

    @field_validator("format")
    @classmethod
    def _must_be_known(cls, version: int) -> int:
        if version != FORMAT:
            raise ValueError(f"is not a format that this plsbench reads; it reads {FORMAT}, so upgrade it")
        return version

    @field_validator("keys")
    @classmethod
    def _heed_the_surface(cls, keys: KeySettings, known: ValidationInfo) -> KeySettings:
        """A simulated surface is a RIS threat, whether or not one is declared."""
        if keys.generator:
            load_generators(keys.generator)
        is_threat = "air" in known.data and known.data["air"].ris and not keys.ris
        return keys.model_copy(update={"ris": RisThreat()}) if is_threat else keys

    @model_validator(mode="after")
    def _probe_fits(self) -> Self:
        _check_uplink(self)
        _check_attack(self)
        _check_surface(self)
        if real := [name for name, node in self.nodes.items() if not node.is_simulated]:
            if simulated := [name for name in self.nodes if name not in real]:
                raise ValueError(
                    f"{real[0]} has a real radio and {simulated[0]} a simulated one; give each a device"
                )
            if not self.network and len({node.device for node in self.nodes.values()}) < len(real):
                raise ValueError(
                    "two nodes have the same device; on one host, tell radios apart by serial number"
                )
            return self
        guard_s, longest_s = GUARD / self.radio.sample_rate_hz, self.air.delay_profile()[0].max()
        if longest_s > 2 * guard_s:
            raise ValueError(
                f"the longest path ({longest_s * 1e9:.0f} ns) is beyond the probe's guard "
                f"({2 * guard_s * 1e9:.0f} ns); lower air.delay_spread_s or radio.sample_rate_hz"
            )
        ppm = self.air.front_end.oscillator_ppm + self.air.front_end.oscillator_drift_ppm
        if (
            2e-6 * ppm * self.radio.frequency_hz
            > MAX_OFFSET_SUBCARRIERS * self.radio.sample_rate_hz / FFT_SIZE
        ):
            raise ValueError(
                "the carriers could differ by more than the receiver searches; raise radio.sample_rate_hz, "
                "or lower air.front_end.oscillator_ppm"
            )
        if self.alice.position_m == self.bob.position_m:
            raise ValueError("alice.position_m and bob.position_m are the same; move one")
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
        return Schedule(self.radio, self.probing, self.guard, self.uplink, frame_s)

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


def _check_uplink(experiment: Experiment) -> None:
    guard, uplink, users = experiment.guard, experiment.uplink, len(experiment.users) + 1
    if not uplink:
        if needy := [f"the detector {name}" for name in guard.in_use if name != KEYED] + ["users"] * (
            users > 1
        ):
            raise ValueError(f"{needy[0]} can work only on the uplink; add an [uplink] section")
    elif uplink.pilot_length <= (needed := users * (1 + guard.is_keyed)):
        raise ValueError(
            f"uplink.pilot_length should be above {needed} for {users} users, to leave room for noise"
        )
    if users > 1 and any(node.device.startswith("pluto:") for node in experiment.nodes.values()):
        raise ValueError("PlutoSDRs have no hardware time, so their uplink has only Bob; remove the users")


def _check_surface(experiment: Experiment) -> None:
    if experiment.keys.ris and experiment.schedule.delay(BOB) >= 0.5:
        raise ValueError(
            "under a RIS threat a probe and its reply share one realisation, so probing.turnaround_s should "
            "be under half the time between probes"
        )
    if not (ris := experiment.air.ris):
        return
    if len(experiment.eves) != 1 or not experiment.is_simulated:
        raise ValueError(
            "air.ris needs simulated radios, and exactly one Eve under [[eves]] to own the surface"
        )
    if experiment.network or experiment.uplink or experiment.transmitters != SENDERS:
        raise ValueError("air.ris does not go with [network], [uplink] or an attacker on the air; remove one")
    if max(ris.paths, ris.aimed_modes) > min(ris.element_count, ris.paths):
        raise ValueError("air.ris needs at least as many elements as paths, and paths as aimed_modes")


def _check_attack(experiment: Experiment) -> None:
    attack, is_on_air = experiment.attack, experiment.attack and not experiment.attack.software
    is_streamed = experiment.record.iq == "continuous" and experiment.is_simulated
    if experiment.schedule.delay(BOB) >= 1 and (is_on_air or is_streamed):
        needy = "an attacker on the air" if is_on_air else "simulated continuous IQ"
        raise ValueError(f"{needy} needs each reply before the next probe; lower probing.turnaround_s")
    if not attack or not is_on_air:
        return
    if not experiment.eves:
        raise ValueError(
            "the attacker is the first Eve; add one under [[eves]], or set attack.software = true"
        )
    if not experiment.is_simulated and not attack.on_air:
        raise ValueError(
            "Eve would transmit on a real radio; allow it by attack.on_air = true, or set attack.software"
        )
    if attack.power_db > experiment.most_attack_db:
        raise ValueError(
            f"attack.power_db above {experiment.most_attack_db:g} would clip; lower Eve's tx_backoff_db"
        )


def load_experiment(name: str | Path, overrides: Sequence[str] = ()) -> Experiment:
    if ROADSIDE in (table := read_experiment(name, overrides)):
        raise InputError(f"{name} is an experiment for a roadside unit, which only plsbench run takes")
    return validate(Experiment, table, str(name))
