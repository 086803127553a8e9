"""The settings of the detectors, the uplink and the attacker."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...base import Settings
from ...models.pilots import SHIPPED_DETECTORS

KEYED, ENERGY = "keyed", "energy"
_BUILT_IN = (KEYED, ENERGY, *SHIPPED_DETECTORS)
_Detectors = Annotated[tuple[str, ...], Field(max_length=8)]
_Time = Annotated[float, Field(ge=0)]


class GuardSettings(Settings):
    detectors: _Detectors = (KEYED,)
    """Those that raise alarms. All but `keyed` judge only the uplink."""
    compare: _Detectors = ()
    """Those that are only shown and scored."""
    false_alarms_per_hour: float = Field(0.1, ge=1e-6, le=3600)
    window_s: float = Field(0.04, ge=0.005, le=0.25)
    """The air time behind each verdict."""
    lookback_s: float = Field(0.25, ge=0, le=10)
    """An alarm also strikes out this much before its window."""
    clear_s: float = Field(0.5, ge=0.25, le=60)
    """An alarm ends after this much quiet."""
    renew_s: float = Field(60.0, ge=1, le=1e6)
    distortion_db: float = Field(-20.0, ge=-60, le=-6)
    """The most that the radios distort a probe."""
    interference_db: float = Field(6.0, ge=3, le=60)
    """The rise of the noise that is reported."""

    @field_validator("detectors", "compare")
    @classmethod
    def _must_be_detectors(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if any(name not in _BUILT_IN and not name.lower().endswith(".onnx") for name in names):
            raise ValueError(f"should list only {', '.join(_BUILT_IN)} and .onnx files")
        return names

    @property
    def in_use(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.detectors + self.compare))

    @property
    def is_keyed(self) -> bool:
        return KEYED in self.in_use

    def false_alarm(self, period_s: float, tests: int) -> float:
        """The chance of one for each of this many tests in every period."""
        return self.false_alarms_per_hour * period_s / 3600 / tests


class UplinkSettings(Settings):
    """Bob and the users send their pilots to Alice at once, one time in each of the guard's windows."""

    pilot_length: int = Field(16, ge=2, le=32)
    looks: int = Field(10, ge=1, le=256)
    """The pilots behind each verdict of the paper's detectors."""
    learn_s: float = Field(3.0, ge=0.1, le=3600)
    """Those detectors take each user's usual level from this much of the start."""


class AttackSettings(Settings):
    kind: Literal["spoof", "replay", "jam", "inject"] = "spoof"
    power_db: float = Field(0.0, ge=-40, le=20)
    """Over an honest node's transmit power. A software Eve's is over the received power."""
    during_s: Annotated[tuple[tuple[_Time, _Time], ...], Field(max_length=1000)] | None = None
    """Starts and ends in air time. Unset, she attacks in the middle third of the run."""
    software: bool = False
    """She has no radio, and is mixed into what Alice and Bob receive."""
    on_air: bool = False
    """It lets the first Eve transmit on a real radio."""

    @model_validator(mode="after")
    def _stretches_run_forward(self) -> Self:
        if any(start_s >= end_s for start_s, end_s in self.during_s or ()):
            raise ValueError("each entry of during_s should be [start, end], with the start first")
        return self

    def stretches_s(self, duration_s: float) -> tuple[tuple[float, float], ...]:
        return ((duration_s / 3, 2 * duration_s / 3),) if self.during_s is None else self.during_s
