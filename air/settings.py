"""The settings of the simulated world."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..base import Floats, Settings, db_to_power
from .ris.settings import RisSettings

_Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
Position = tuple[_Coordinate, _Coordinate]
_DENSE_TAPS = 24


class Placement(Settings):
    position_m: Position
    antenna_spacing_m: float = Field(0.0, ge=0, le=10)
    """How far the receive antenna stands from the transmit antenna, along x."""


class FrontEndSettings(Settings):
    """Each radio draws its own flaws, evenly within these bounds unless the name says otherwise."""

    oscillator_ppm: float = Field(20.0, ge=0, le=50)
    """It offsets the carrier and the sample clock alike."""
    oscillator_drift_ppm: float = Field(0.2, ge=0, le=2)
    phase_noise_rms_deg: float = Field(1.0, ge=0, le=20)
    filter_ripple_db: float = Field(0.5, ge=0, le=6)
    gain_db: float = Field(2.0, ge=0, le=10)
    gain_drift_db: float = Field(0.05, ge=0, le=3)
    dc_dbfs: float = Field(-45.0, ge=-200, le=-10)
    """The receiver's DC offset. The transmitter's carrier leaks at the same level below its signal."""
    iq_image_db: float = Field(-43.0, ge=-200, le=-10)
    distortion_db: float = Field(-40.0, ge=-200, le=-10)
    """What the transmitter's amplifier adds by compressing, relative to its signal."""
    power_wander_db: float = Field(0.0, ge=0, le=20)
    """How far the transmit power swings to each side, over minutes."""
    converter_bits: int = Field(12, ge=4, le=16)


class AirSettings(Settings):
    snr_db: float = Field(25.0, ge=-10, le=60)
    """Of one subcarrier's channel estimate, at the reference distance."""
    reference_distance_m: float = Field(5.0, ge=1, le=1e5)
    path_loss_exponent: float = Field(3.0, ge=1.5, le=6)
    doppler_hz: float = Field(10.0, ge=0, le=2000)
    doppler_spectrum: Literal["clarke", "flat"] = "clarke"
    rician_k: float = Field(0.0, ge=0, le=1e4)
    """The power of the line of sight over that of the scattered paths. 0 is Rayleigh fading."""
    delay_spread_s: float = Field(50e-9, ge=0, le=5e-6)
    """The decay time of the exponential delay profile."""
    taps: int | None = Field(None, ge=1, le=32)
    """Keep only this many taps of the profile, one decay time apart. Unset, the profile is dense."""
    tap_delays_s: tuple[Annotated[float, Field(ge=0)], ...] = Field((), max_length=32)
    """With `tap_powers_db`, a delay profile of your own."""
    tap_powers_db: tuple[Annotated[float, Field(ge=-100, le=100)], ...] = ()
    probe_loss: float = Field(0.01, ge=0, le=1)
    """The chance that a receiver misses a burst, beyond what noise and fading cause."""
    paced: bool = False
    """Keep to the wall clock instead of running as fast as possible."""
    front_end: FrontEndSettings = FrontEndSettings()
    ris: RisSettings | None = None
    """A surface of Eve's, through which Alice and Bob reach each other."""

    @model_validator(mode="after")
    def _profile_is_whole(self) -> Self:
        if len(self.tap_delays_s) != len(self.tap_powers_db):
            raise ValueError("tap_delays_s and tap_powers_db need the same number of entries")
        if self.tap_delays_s and self.taps:
            raise ValueError("give either taps or tap_delays_s, not both")
        return self

    def delay_profile(self) -> tuple[Floats, Floats]:
        """The taps' delays in seconds, and their powers, which sum to one."""
        if self.tap_delays_s:
            delays, powers = np.array(self.tap_delays_s), db_to_power(self.tap_powers_db)
        else:
            decays = np.arange(self.taps, dtype=float) if self.taps else np.arange(_DENSE_TAPS) / 2
            delays, powers = decays * self.delay_spread_s, np.exp(-decays)
        return delays, powers / powers.sum()
