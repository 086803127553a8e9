"""The calibration file: versioned JSON, tied to the radios and settings that it was measured with."""

from dataclasses import dataclass
from pathlib import Path

from ..base import InputError
from ..radio import SUBCARRIERS
from ..traces.run.versioned import read_json, write_json
from .corrections import Corrections

FORMAT = 1


@dataclass(frozen=True)
class Calibration:
    created: str
    conditions: dict[str, str | float]
    """The settings that it holds for, by their dotted names."""
    seed: int | None
    """Of the simulated radios, if they were."""
    frequency_offset_ppm: float
    """Alice's above Bob's, when it was measured. Runs track both offsets afresh, since they drift."""
    sample_clock_offset_ppm: float
    nodes: dict[str, Corrections]
    calibration_format: int = FORMAT

    def save(self, path: Path) -> None:
        write_json(path, self)


def load_calibration(path: Path) -> Calibration:
    again = "run plsbench calibrate again"
    calibration = read_json(path, Calibration, "calibration", FORMAT, again)
    if any(len(node.response_db) != len(SUBCARRIERS) for node in calibration.nodes.values()):
        raise InputError(f"{path} does not have a response_db for each subcarrier; {again}")
    return calibration
