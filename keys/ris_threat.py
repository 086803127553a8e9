"""The threat of an Eve who owns the channel with a surface, and the limits on her that can leave a key.

She hears both ends at every element, so she can compute the channel. All that is ever secret from her is
the gap between the noise of her estimate and the noise of Bob's.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from ..base import Floats, Settings, db_to_power

_LIMITS = (
    "fresh_channels",
    "noiseless_amplifier",
    "least_gain_db",
    "least_noise_db",
    "most_distance_m",
    "snr_db",
)


class Propagation(Settings):
    """From each of Alice and Bob to the surface. The defaults are the RIS paper's."""

    paths: int = Field(10, ge=1, le=32)
    gain_at_1_m_db: float = Field(-30.0, ge=-100, le=0)
    path_loss_exponent: float = Field(3.0, ge=1.5, le=6)

    def path_power(self, distance_m: float) -> float:
        """The mean power of one path at one element."""
        return float(db_to_power(self.gain_at_1_m_db) * distance_m**-self.path_loss_exponent)

    def noise_ratio_at(self, gain_db: float, distance_m: float) -> float:
        """Eve's noise over Alice's, `2 L^2 A beta`, if she knows the angles and the paths are fresh."""
        return float(2 * self.paths**2 * db_to_power(gain_db) * self.path_power(distance_m))


def gap_bits(ratio: ArrayLike) -> Floats:
    """The most that one-way reconciliation draws from a realisation's amplitude. Its phase holds as much."""
    return np.asarray(np.maximum(np.log2((1 + np.asarray(ratio)) / 2) / 2, 0))


class RisThreat(Propagation):
    """Alice cannot verify these limits, so none has a default. There is no key until all are declared."""

    fresh_channels: bool = False
    """The paths to the surface change wholly between probes, so Eve cannot track them."""
    noiseless_amplifier: bool = False
    """Noise that she added would be known to her, and Alice would take it for her own."""
    least_gain_db: Annotated[float, Field(ge=0, le=80)] | None = None
    least_noise_db: Annotated[float, Field(ge=-40, le=40)] | None = None
    """Of her receivers, over that of Alice's."""
    most_distance_m: Annotated[float, Field(ge=1, le=1e4)] | None = None
    """From the surface to Alice, and to Bob."""
    snr_db: Annotated[float, Field(ge=-10, le=60)] | None = None
    """The most that one subcarrier could have at Alice, at that gain and with random phases.

    It bounds how large and how near the surface is, so it cannot be read off a link that Eve may have nulled.
    Whatever Alice's SNR falls short of it is taken off Eve's noise.
    """

    @property
    def undeclared(self) -> list[str]:
        return [name for name in _LIMITS if (value := getattr(self, name)) is None or value is False]

    @property
    def noise_ratio(self) -> float:
        """0 unless every limit is declared."""
        if self.undeclared or self.least_gain_db is None or self.most_distance_m is None:
            return 0.0
        return self.noise_ratio_at(self.least_gain_db + (self.least_noise_db or 0), self.most_distance_m)

    def refusal(self) -> str | None:
        """Why there can be no key, whatever is measured."""
        if self.undeclared:
            return (
                "an Eve who owns the channel with a RIS can compute what Alice and Bob measure; a key needs "
                "limits on her that you can vouch for, and keys.ris does not declare "
                + ", ".join(self.undeclared)
            )
        if self.noise_ratio <= 1:
            return (
                "within the declared limits, the RIS's Eve knows the channel as well as Bob does (her noise "
                f"is {self.noise_ratio:.2g} times his); a gap takes a nearer surface, or one of more gain"
            )
        return None

    def summary(self) -> dict[str, Any]:
        assumptions = [
            "the channels to the surface are fresh at each probe",
            f"each has {self.paths} paths, of {self.gain_at_1_m_db:g} dB at 1 m, "
            f"with a path-loss exponent of {self.path_loss_exponent:g}",
            f"the surface is within {self.most_distance_m or 0:g} m of both ends",
            f"its gain is at least {self.least_gain_db or 0:g} dB",
            f"at that gain, random phases would give Alice an SNR of at most {self.snr_db or 0:g} dB",
            "any other path between the ends is at least 10 dB weaker than that",
            f"its receivers' noise is at least {self.least_noise_db or 0:+g} dB relative to Alice's",
            "its amplifier adds no noise",
        ]
        return {
            "assumptions": [] if self.undeclared else assumptions,
            "noise_ratio": self.noise_ratio,
            "bound_bits_per_probe": float(gap_bits(self.noise_ratio)),
        }
