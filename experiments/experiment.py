"""The experiment file: every folder's settings, composed and checked against one another."""

import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from ..air import AirSettings, Placement, Scene
from ..base import InputError, Settings
from ..keys import KeySettings
from ..nodes import ALICE, BOB, ProbingSettings, Schedule
from ..radio import FFT_SIZE, GUARD, MAX_OFFSET_SUBCARRIERS, RadioSettings
from .validation import apply_override, validate

FORMAT = 1
_LARGEST_FILE_BYTES = 2**20
_SHIPPED = "plsbench.hw_configs"


class Experiment(Settings):
    format: int = FORMAT
    duration_s: float = Field(30.0, gt=0, le=1e7)
    """In air time."""
    radio: RadioSettings = RadioSettings()
    probing: ProbingSettings = ProbingSettings()
    keys: KeySettings = KeySettings()
    air: AirSettings = AirSettings()
    alice: Placement = Placement(position_m=(0, 0))
    bob: Placement = Placement(position_m=(5, 0))
    eves: tuple[Placement, ...] = Field((), max_length=16)

    @field_validator("format")
    @classmethod
    def _must_be_known(cls, version: int) -> int:
        if version != FORMAT:
            raise ValueError(f"is not a format that this plsbench reads; it reads {FORMAT}, so upgrade it")
        return version

    @model_validator(mode="after")
    def _probe_fits(self) -> Self:
        Schedule(self.radio, self.probing)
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

    def scene(self, seed: int) -> Scene:
        placements = {ALICE: self.alice, BOB: self.bob, **dict(zip(self.eve_names, self.eves, strict=True))}
        return Scene(self.air, self.radio, placements, (ALICE, BOB), seed)


def shipped_experiments() -> list[str]:
    names = (entry.name for entry in resources.files(_SHIPPED).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_experiment(name: str | Path, overrides: Sequence[str] = ()) -> Experiment:
    """Read a TOML file, or a shipped experiment by its name, and apply `KEY=VALUE` overrides."""
    path, shipped = Path(name), str(name).removesuffix(".toml")
    try:
        if not path.is_file() and shipped in shipped_experiments():
            content = resources.files(_SHIPPED).joinpath(f"{shipped}.toml").read_bytes()
        else:
            with path.open("rb") as file:
                content = file.read(_LARGEST_FILE_BYTES + 1)
        if len(content) > _LARGEST_FILE_BYTES:
            raise InputError(f"{name} is over 1 MiB, so it is not an experiment file")
        table = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"cannot read the experiment {name}: {error.strerror}; give a TOML file, "
            f"or one of {', '.join(shipped_experiments())}"
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}") from error
    if not table:
        raise InputError(f"{name} holds no settings; start from a copy of hw_configs/sim-office.toml")
    for override in overrides:
        apply_override(table, override)
    return validate(Experiment, table, str(name))
