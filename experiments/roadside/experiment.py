"""The roadside unit's experiment file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ...air.road import RoadScene, RoadSettings, SpooferSettings
from ...base import InputError, Settings
from ...models.roadside import SHIPPED_DETECTOR
from ...radio import DeviceSettings, RadioSettings, burst_length
from ...sensing import SIGNALS, SensingSettings
from ...sensing.stl import Monitor, parse

_HIGHEST_FREQUENCY_HZ, _HIGHEST_RATE_HZ = 6e9, 61.44e6
_PULSE_BYTES, _ECHO_BYTES = 16, 8  # a row's slot and time, and each antenna's complex64
_PARQUET_OVERHEAD = 1.02


class UnitSettings(SensingSettings, DeviceSettings):
    detector: str = SHIPPED_DETECTOR
    """A file from `plsbench train rsu-detector`, or the shipped one's name."""
    rules: tuple[str, ...] = Field((), max_length=100)
    """Formulas of your own, which every whole track must satisfy."""
    budget_gb: float = Field(10.0, ge=0, le=1e6)
    """For the echoes. Once it is used up, only tracks and verdicts are recorded."""

    @model_validator(mode="after")
    def _must_suit_the_radio(self) -> Self:
        if self.sample_rate_hz / self.pulse_rate_hz < burst_length(has_symbols=False):
            raise ValueError("the pulses would overlap; raise sample_rate_hz or slot_s, or lower pulses")
        if not self.is_simulated and (
            self.is_array
            or self.frequency_hz > _HIGHEST_FREQUENCY_HZ
            or self.sample_rate_hz > _HIGHEST_RATE_HZ
        ):
            raise ValueError(
                "a real radio has 1 or 2 antennas, up to 6 GHz and 61.44 MS/s; start from b210-rsu"
            )
        if self.rules and not self.is_array:
            raise ValueError("rules speak of tracks, and a Doppler radar has none; remove them")
        self.monitors()
        return self

    def monitors(self) -> list[Monitor]:
        monitors = []
        for number, rule in enumerate(self.rules):
            try:
                monitors.append(Monitor(parse(rule, SIGNALS), SIGNALS))
            except InputError as error:
                raise InputError(f"in rules.{number}, {error}") from error
        return monitors

    @property
    def echo_slots(self) -> int:
        """How many slots' echoes the budget holds."""
        pulse_bytes = _PULSE_BYTES + _ECHO_BYTES * self.antennas
        return int(1e9 * self.budget_gb / (pulse_bytes * self.pulses * _PARQUET_OVERHEAD))

    @property
    def sensing(self) -> SensingSettings:
        return SensingSettings(**self.model_dump(include=set(SensingSettings.model_fields)))

    @property
    def radio(self) -> RadioSettings:
        return RadioSettings(frequency_hz=self.frequency_hz, sample_rate_hz=self.sample_rate_hz)


class RoadsideExperiment(Settings):
    format: Literal[1] = 1
    duration_s: float = Field(30.0, gt=0, le=1e6)
    roadside: UnitSettings = UnitSettings()
    road: RoadSettings = RoadSettings()
    spoofer: SpooferSettings = SpooferSettings()

    @model_validator(mode="after")
    def _must_make_a_scene(self) -> Self:
        if self.roadside.is_simulated:
            self.scene()
        return self

    @property
    def slots(self) -> int:
        return max(round(self.duration_s / self.roadside.period_s), 1)

    def scene(self) -> RoadScene:
        return RoadScene(self.roadside.sensing, self.road, self.spoofer)
