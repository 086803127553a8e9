"""The experiment file: every folder's settings, composed and checked against one another."""

import re
import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..air import AirSettings, Placement, Position, Scene
from ..base import InputError, Settings
from ..keys import KeySettings
from ..nodes import ALICE, BOB, ProbingSettings, Schedule
from ..radio import FFT_SIZE, GUARD, MAX_OFFSET_SUBCARRIERS, DeviceSettings, RadioSettings
from .validation import apply_override, validate

FORMAT = 1
NO_CALIBRATION = "none"
_LARGEST_FILE_BYTES = 2**20
_SHIPPED = "plsbench.hw_configs"


class NodeSettings(DeviceSettings, Placement):
    """A node's radio and, for a simulated one, where it stands."""


class _Alice(NodeSettings):
    position_m: Position = (0, 0)


class _Bob(NodeSettings):
    position_m: Position = (5, 0)


class _Eve(NodeSettings):
    position_m: Position = (5, 1)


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
    keys: KeySettings = KeySettings()
    air: AirSettings = AirSettings()
    alice: _Alice = _Alice()
    bob: _Bob = _Bob()
    eves: tuple[_Eve, ...] = Field((), max_length=16)
    network: NetworkSettings | None = None

    @field_validator("format")
    @classmethod
    def _must_be_known(cls, version: int) -> int:
        if version != FORMAT:
            raise ValueError(f"is not a format that this plsbench reads; it reads {FORMAT}, so upgrade it")
        return version

    @model_validator(mode="after")
    def _probe_fits(self) -> Self:
        Schedule(self.radio, self.probing)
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
    def nodes(self) -> dict[str, NodeSettings]:
        return {ALICE: self.alice, BOB: self.bob, **dict(zip(self.eve_names, self.eves, strict=True))}

    @property
    def is_simulated(self) -> bool:
        return self.alice.is_simulated

    def with_node(self, name: str, **changes: str | float) -> "Experiment":
        nodes = self.nodes | {name: self.nodes[name].model_copy(update=changes)}
        return self.model_copy(
            update={ALICE: nodes.pop(ALICE), BOB: nodes.pop(BOB), "eves": tuple(nodes.values())}
        )

    def scene(self, seed: int, session: int = 0) -> Scene:
        return Scene(self.air, self.radio, self.nodes, (ALICE, BOB), seed, session)


def shipped_experiments() -> list[str]:
    names = (entry.name for entry in resources.files(_SHIPPED).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def shipped_text(name: str) -> str:
    if name not in shipped_experiments():
        raise InputError(
            f"no experiment named {name} is shipped; they are {', '.join(shipped_experiments())}"
        )
    return resources.files(_SHIPPED).joinpath(f"{name}.toml").read_text("utf-8")


def calibration_path(name: str | Path) -> Path:
    """Where `calibrate` saves by default, and where a run of an experiment file looks."""
    return Path(name).with_suffix(".calibration.json")


def load_experiment(name: str | Path, overrides: Sequence[str] = ()) -> Experiment:
    return validate(Experiment, read_experiment(name, overrides), str(name))


def read_experiment(name: str | Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """Read a TOML file, or a shipped experiment by its name, and apply `KEY=VALUE` overrides."""
    path, shipped = Path(name), str(name).removesuffix(".toml")
    is_shipped = not path.is_file() and shipped in shipped_experiments()
    try:
        table = tomllib.loads(shipped_text(shipped) if is_shipped else _read(path))
    except OSError as error:
        raise InputError(
            f"cannot read the experiment {name}: {error.strerror}; give a TOML file, "
            f"or one of {', '.join(shipped_experiments())}"
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}") from error
    if not table:
        raise InputError(f"{name} holds no settings; plsbench init writes a file to start from")
    if not is_shipped:
        _resolve_paths(table, path)
    for override in overrides:
        apply_override(table, override)
    return table


def _read(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE_BYTES + 1)
    if len(content) > _LARGEST_FILE_BYTES:
        raise InputError(f"{path} is over 1 MiB, so it is not an experiment file")
    return content.decode("utf-8-sig")


def _resolve_paths(table: dict[str, Any], path: Path) -> None:
    """Paths in a file start from its folder."""
    if calibration_path(path).exists():
        table.setdefault("calibration", calibration_path(path).name)
    for section, key in ((table, "calibration"), (table.get("network"), "keys")):
        if (
            isinstance(section, dict)
            and isinstance(value := section.get(key), str)
            and value != NO_CALIBRATION
        ):
            section[key] = str(path.parent / value)
