"""SigMF metadata for a node's recordings, and the collection that ties a run's together.

JSON cannot be appended to. So a recording starts with metadata that lists nothing, and an index of its
captures and annotations grows beside it. Finishing it moves the index into the metadata.
"""

import fcntl
import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec

from .files import hidden, replace_whole
from .lines import read_lines

FOLDER = "iq"
COLLECTION = "run"
SAMPLE_BYTES = 4
SPECIFICATION = "1.2.0"
EXTENSION = {"name": "plsbench", "version": "1.0.0", "optional": True}


class IndexLine(msgspec.Struct):
    """What one write added. Positions count samples from the start of the data file."""

    frequency_hz: float
    starts: list[int]
    ticks: list[int]
    marks: list[tuple[int, int, str, int]]
    """Each burst's position, length, label and sequence number."""


def index_path(meta: Path) -> Path:
    return hidden(meta.with_suffix(".index"))


def begin_meta(meta: Path, fields: dict[str, Any], frequency_hz: float) -> None:
    header = {
        "core:version": SPECIFICATION,
        "core:datatype": "ci16_le",
        "core:collection": COLLECTION,
        "core:extensions": [EXTENSION],
    }
    capture = {"core:sample_start": 0, "core:frequency": frequency_hz}
    content = {"global": header | fields, "captures": [capture], "annotations": []}
    replace_whole(meta, msgspec.json.encode(content))


def finish_meta(meta: Path) -> None:
    content = msgspec.json.decode(meta.read_bytes())
    half_width_hz = content["global"]["plsbench:bandwidth_hz"] / 2
    captures, annotations = [], []
    for line in read_lines(index_path(meta), IndexLine):
        for start, tick in zip(line.starts, line.ticks, strict=True):
            # A live radio's first ticks are negative, and `core:global_index` must not be.
            place = {"core:global_index": tick} if tick >= 0 else {}
            captures.append(
                {"core:sample_start": start, "core:frequency": line.frequency_hz, "plsbench:tick": tick}
                | place
            )
        annotations += [
            {
                "core:sample_start": start,
                "core:sample_count": length,
                "core:freq_lower_edge": line.frequency_hz - half_width_hz,
                "core:freq_upper_edge": line.frequency_hz + half_width_hz,
                "core:label": f"{label} {probe}",
                "plsbench:probe": probe,
            }
            for start, length, label, probe in line.marks
        ]
    annotations.sort(key=lambda annotation: annotation["core:sample_start"])
    content |= {"captures": captures or content["captures"], "annotations": annotations}
    replace_whole(meta, msgspec.json.encode(content), is_durable=True)
    index_path(meta).unlink()


def finish_recordings(run: Path) -> None:
    """Finish those whose writer has died, and bring the collection up to date."""
    folder = run / FOLDER
    for meta in folder.glob("[!.]*.sigmf-meta"):
        if index_path(meta).exists():
            with index_path(meta).open("rb") as index:
                try:
                    fcntl.flock(index, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return  # the run is still going
                finish_meta(meta)
    metas = sorted(folder.glob("[!.]*.sigmf-meta"))
    collection = folder / f"{COLLECTION}.sigmf-collection"
    changed_ns = max((meta.stat().st_ctime_ns for meta in metas), default=None)
    if changed_ns and not (collection.exists() and collection.stat().st_ctime_ns > changed_ns):
        streams = [
            {"name": meta.stem, "hash": hashlib.sha512(meta.read_bytes()).hexdigest()} for meta in metas
        ]
        content = {"collection": {"core:version": SPECIFICATION, "core:streams": streams}}
        replace_whole(collection, json.dumps(content, indent=2).encode())
