"""The settings of key distillation."""

import pkgutil
from typing import cast

from pydantic import Field, field_validator

from ..base import InputError, Settings, check_plugin
from .quantizers import Gray, Quantizer, TwoThreshold, Uniform
from .ris_threat import RisThreat


class KeySettings(Settings):
    eve_correlation: float = Field(0.6, ge=0, le=1)
    """How well the declared Eve's view correlates with the unpredictable part of Alice's measurements."""
    epsilon: float = Field(1e-10, ge=1e-30, le=0.01)
    """The key's distance from a perfect one, if the count's model is right."""
    quantizer: str = "uniform"
    """`uniform`, `two-threshold`, `gray`, or your own as `module:name`."""
    gray_bits: int = Field(2, ge=1, le=8)
    guard_band: float = Field(0.1, ge=0, le=3)
    """The two-threshold quantizer's, in standard deviations."""
    ris: RisThreat | None = None
    """Eve may own the channel with a surface."""
    generator: str | tuple[str, str] | None = None
    """An ONNX model that turns each value into the feature to quantize, or Alice's and Bob's."""

    @field_validator("quantizer")
    @classmethod
    def _must_exist(cls, name: str) -> str:
        return check_plugin(name, ["uniform", "two-threshold", "gray"])

    def plain(self) -> "KeySettings":
        """Without what only a run's blocks can heed."""
        return self.model_copy(update={"ris": None, "generator": None})

    def refuse_outside_runs(self) -> None:
        if name := "ris" if self.ris else "generator" if self.generator else None:
            raise InputError(
                f"keys.{name} needs a run's own probes, so it cannot apply here; use plsbench run"
            )

    def build_quantizer(self) -> Quantizer:
        match self.quantizer:
            case "uniform":
                return Uniform()
            case "two-threshold":
                return TwoThreshold(self.guard_band)
            case "gray":
                return Gray(self.gray_bits)
            case name:
                return cast(Quantizer, pkgutil.resolve_name(name))
