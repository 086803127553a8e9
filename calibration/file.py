"""The calibration file: versioned JSON, tied to the radios and settings that it was measured with."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..base import InputError
from ..radio import SUBCARRIERS
from .corrections import Corrections

FORMAT = 1
_LARGEST_FILE_BYTES = 2**20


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
        draft = path.with_name(path.name + ".new")  # so that a crash leaves the old one whole
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")
        draft.replace(path)


@dataclass
class _Header:
    calibration_format: int


def load_calibration(path: Path) -> Calibration:
    again = "run plsbench calibrate again"
    try:
        with path.open("rb") as file:
            text = file.read(_LARGEST_FILE_BYTES).decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).calibration_format) != FORMAT:
            raise InputError(f"{path} has format {version}, and this plsbench reads {FORMAT}; upgrade it")
        calibration = msgspec.json.decode(text, type=Calibration)
    except OSError as error:
        raise InputError(f"cannot read the calibration {path}: {error.strerror}; {again}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a calibration ({error}); {again}") from error
    if any(len(node.response_db) != len(SUBCARRIERS) for node in calibration.nodes.values()):
        raise InputError(f"{path} does not have a response_db for each subcarrier; {again}")
    return calibration
