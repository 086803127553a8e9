"""The roadside unit's radar. The defaults are the paper's, with slots spread over a lane change."""

import math
from typing import Self

from pydantic import Field, model_validator

from ..base import SPEED_OF_LIGHT_M_S, Settings

_OCCUPIED_BAND = 53 / 64
_SMALLEST_ARRAY = 8
_LOWEST_PULSE_RATE_HZ = 2000


class SensingSettings(Settings):
    antennas: int = Field(32, ge=1, le=128)
    """Half a wavelength apart, along the road. One or two make a Doppler radar, and more an array."""
    frequency_hz: float = Field(28e9, ge=70e6, le=100e9)
    sample_rate_hz: float = Field(100e6, ge=0.5e6, le=150e6)
    slot_s: float = Field(0.01, ge=1e-3, le=0.25)
    pulses: int = Field(100, ge=32, le=1024)
    """In one slot."""
    period_s: float = Field(0.05, le=1)
    """From the start of one slot to the start of the next."""
    track_slots: int = Field(67, ge=16, le=1000)
    power_dbm: float = Field(30.0, ge=-80, le=60)
    noise_dbm_hz: float = Field(-100.0, ge=-180, le=-40)
    """The paper's -100 dBm, which its matched filter takes as a density."""
    detection_snr_db: float = Field(13.0, ge=10, le=60)
    entry_deg: float = Field(117.0, ge=105, le=150)
    """The beam waits here for a vehicle. Bearings count from the direction of travel."""
    entry_range_m: tuple[float, float] = (17.0, 32.0)

    @model_validator(mode="after")
    def _must_fit(self) -> Self:
        if 2 < self.antennas < _SMALLEST_ARRAY:
            raise ValueError(f"antennas should be 1 or 2, or at least {_SMALLEST_ARRAY} to steer a beam")
        if self.period_s < self.slot_s:
            raise ValueError("slots would overlap; raise period_s to slot_s or more")
        if self.pulse_rate_hz < _LOWEST_PULSE_RATE_HZ:
            raise ValueError(
                f"a surface's replicas need {_LOWEST_PULSE_RATE_HZ} pulses a second; raise pulses"
            )
        if not 1 <= self.entry_range_m[0] < self.entry_range_m[1] <= 60:
            raise ValueError("entry_range_m should be the nearest and the farthest range, within 1 to 60 m")
        return self

    @property
    def is_array(self) -> bool:
        return self.antennas >= _SMALLEST_ARRAY

    @property
    def senders(self) -> int:
        """How many of the antennas transmit."""
        return self.antennas if self.is_array else 1

    @property
    def wavelength_m(self) -> float:
        return SPEED_OF_LIGHT_M_S / self.frequency_hz

    @property
    def pulse_rate_hz(self) -> float:
        return self.pulses / self.slot_s

    @property
    def metres_per_sample(self) -> float:
        return SPEED_OF_LIGHT_M_S / self.sample_rate_hz / 2

    @property
    def hertz_per_m_s(self) -> float:
        """An echo's Doppler is two-way, and negative from a vehicle that recedes."""
        return -2 / self.wavelength_m

    @property
    def entry_cosine(self) -> float:
        return math.cos(math.radians(self.entry_deg))

    @property
    def detection_snr(self) -> float:
        return math.pow(10, self.detection_snr_db / 10)

    @property
    def noise_power(self) -> float:
        """At each antenna after the matched filter, on the scale of a path gain."""
        noise_over_power = math.pow(10, (self.noise_dbm_hz - self.power_dbm) / 10)
        return noise_over_power / (self.senders * self.antennas * self.slot_s)

    def deviations(self, snr: float) -> tuple[float, float, float]:
        """The Cramér-Rao bounds on range, the bearing's cosine and radial speed, as standard deviations."""
        cells = math.sqrt(6 / snr) / (2 * math.pi)
        return (
            cells * self.metres_per_sample / _OCCUPIED_BAND,
            cells * 2 / self.antennas,
            cells * self.wavelength_m / 2 / self.slot_s,
        )
