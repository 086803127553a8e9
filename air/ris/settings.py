"""The settings of the surface in a run."""

from pydantic import Field

from .surface import Surface

REFERENCE_GAIN_DB = 40.0
"""`air.snr_db` is Alice's and Bob's when the surface has this gain, wherever it first stands."""


class RisSettings(Surface):
    """It stands at the first Eve's position, and she steers it."""

    memory: float = Field(0.0, ge=0, le=1)
    """The correlation of each path's gain from one probe to the next. 0 is fresh, and 1 stands still."""
    noise_db: float = Field(0.0, ge=-40, le=40)
    """Of her receivers, over that of Alice's."""
    direct_path_db: float | None = Field(None, ge=-100, le=40)
    """The power of the ordinary fading channel, over that of the way through the surface at 40 dB."""
    aimed_modes: int = Field(0, ge=0, le=32)
    """She confines the link to this many of the strongest modes. With 0 her phases are random."""
