"""The record that training leaves beside its models: curves, samples and scores, for the study to draw."""

import json
from pathlib import Path
from typing import Any

from ...base import InputError

FORMAT = 1
RECORD = "ris-training.json"
SWEPT_SNRS_DB = (10, 15, 20, 25, 30, 40, 50)


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        record = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"cannot read {path} ({error}); give a folder that plsbench train ris-generators finished"
        ) from error
    if record.get("format") != FORMAT:
        raise InputError(f"{path} is not of format {FORMAT}, which this plsbench reads; train again")
    return record
