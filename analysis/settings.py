"""The settings of an analysis."""

from pydantic import Field

from ..base import Settings


class AnalysisSettings(Settings):
    chunk_probes: int = Field(5, ge=1, le=16)
    """How many probes Eve must guess at once."""
    order: int = Field(4, ge=1, le=4)
    """The highest Markov order of Alice's chain. Each lower one is tried too."""
    components: int = Field(4, ge=1, le=24)
    """How many of a vector measurement's components to analyse, the strongest first."""
