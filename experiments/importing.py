"""Importing: other people's files, checked once and kept in a form that needs no options."""

from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base import Advance, Flags, InputError, ignore_progress
from ..traces import RunFolder, Trace, TraceSettings, read_iq, read_trace
from ..traces.iq import is_iq
from ..traces.stored import store_trace
from .sources import load_trace, offset_notes, reading_summary

if TYPE_CHECKING:
    from .iq_survey import IqSurvey

FORMAT = 1
_STRETCHES = 3
_STRETCH_ROWS = 2**14
_STRETCH_VALUES = 2**20


def import_files(
    *files: Path,
    settings: TraceSettings | None = None,
    out: Path | None = None,
    advance: Advance = ignore_progress,
) -> dict[str, Any]:
    """Write a trace as Parquet, and IQ as SigMF, to a new folder. Several IQ files may give both."""
    settings = settings or TraceSettings()
    RunFolder.check_free(out)
    surveys: list[IqSurvey] = []
    if files and all(is_iq(path, settings) for path in files):
        from .iq_survey import survey_iq

        surveys = [survey_iq(read_iq(path, settings), advance) for path in files]
        is_two_way = len(surveys) > 1 and all(len(survey.probes.sender) for survey in surveys)
        tables = [s.as_table(place, settings.feature) for place, s in enumerate(surveys) if is_two_way]
        trace = read_trace(*tables, settings=settings) if tables else None
    else:
        trace = load_trace(*files, settings=settings)
    if trace and not trace.is_paired.any():
        raise InputError("no row has a value for both Alice and Bob; check --alice, --bob and --join")

    folder = RunFolder.create(out, files[0].stem, owners=())
    summary: dict[str, Any] = {"import_format": FORMAT, "plsbench": metadata.version("plsbench")}
    if trace:
        with ThreadPoolExecutor(1) as pool:
            stored = pool.submit(store_trace, trace, folder)
            summary |= _describe(trace, settings)
            stored.result()
    summary["recordings"] = [_store_recording(survey, folder) for survey in surveys]
    summary["out"] = str(folder.path)
    folder.write_json("summary.json", summary)
    return summary


def _describe(trace: Trace, settings: TraceSettings) -> dict[str, Any]:
    # These load while the other thread writes the trace.
    from ..keys.reduction import Measurements, find_offsets
    from ..keys.reduction.measurements import FEWEST_ROWS
    from ..keys.series import standardize

    is_paired, order = trace.is_paired, trace.order
    stretches = [
        Measurements(
            trace.alice[rows],
            trace.bob[rows],
            {name: heard[rows] for name, heard in trace.eves.items()},
            None if order is None else order[rows],
        )
        for rows in _stretches(is_paired, trace.alice.shape[1])
    ]
    findings = find_offsets(part for part in stretches if part.is_paired.sum() >= FEWEST_ROWS)
    alice = np.concatenate([part.alice[part.is_paired] for part in stretches])
    bob = np.concatenate([part.bob[part.is_paired] for part in stretches])
    with np.errstate(all="ignore"):
        correlation = float(np.nan_to_num(np.mean(standardize(alice) * standardize(bob))))
    return {
        "rows": len(is_paired),
        "probes": int(is_paired.sum()),
        "values_per_probe": trace.alice.shape[1],
        "eves": list(trace.eves),
        "seconds": trace.seconds,
        "correlation": round(correlation, 4),
        "bob_shift_rows": findings.bob_shift_rows,
        "eve_shift_rows": findings.eve_shift_rows,
        "reading": reading_summary(trace, offset_notes(findings, settings.shift_bob)),
    }


def _stretches(is_paired: Flags, width: int) -> list[slice]:
    """All of a trace of ordinary length, or its start, its middle and its end."""
    length = min(_STRETCH_ROWS, _STRETCH_VALUES // width)
    first, stop = int(is_paired.argmax()), len(is_paired) - int(is_paired[::-1].argmax())
    if stop - first <= _STRETCHES * length:
        return [slice(None) if len(is_paired) <= 2 * _STRETCHES * length else slice(first, stop)]
    return [slice(at, at + length) for at in np.linspace(first, stop - length, _STRETCHES).astype(int)]


def _store_recording(survey: "IqSurvey", folder: RunFolder) -> dict[str, Any]:
    recording, name = survey.recording, survey.recording.path.stem
    while (folder.path / f"{name}.sigmf-data").exists():  # two nodes' files may have one name
        name += "-again"
    with folder.new_file(f"{name}.sigmf-data") as file:
        recording.copy_samples(file)
    described = recording.metadata()
    described["annotations"] = described["annotations"] or survey.annotations()
    folder.write_json(f"{name}.sigmf-meta", described)
    rate_hz = recording.sample_rate_hz
    return {
        "file": f"{name}.sigmf-meta",
        "datatype": recording.datatype,
        "channels": recording.channels,
        "samples": len(recording),
        "sample_rate_hz": rate_hz,
        "frequency_hz": recording.frequency_hz,
        "seconds": len(recording) / rate_hz if rate_hz else None,
        "level_dbfs": survey.level_dbfs,
        "probes": len(survey.probes.sender),
        "notes": survey.notes,
    }
