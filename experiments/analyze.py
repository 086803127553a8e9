"""Analysing a recorded trace, and writing its report."""

import time
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from pathlib import Path

from ..analysis.report import verdict, write_report
from ..analysis.settings import AnalysisSettings
from ..analysis.whole import analyze
from ..base import Advance, ignore_progress
from ..keys import KeySettings
from ..traces import RunFolder, TraceSettings
from ..traces.stored import open_run
from .distill import over_runs_own
from .sources import load_trace, offset_notes, reading_notes, reading_summary
from .summary import Summary, ledger_summary, threat_summary

FORMAT = 1


def analyze_trace(
    *files: Path,
    reading: TraceSettings | None = None,
    settings: AnalysisSettings | None = None,
    keys: KeySettings | None = None,
    subsets: Sequence[Sequence[str]] = (),
    out: Path | None = None,
    advance: Advance = ignore_progress,
) -> Summary:
    """Write `report.html`, its figures and the summary to a new folder, and return the summary.

    The ledger is the one that `distill` gives for the same files.
    """
    started, reading, keys = time.monotonic(), reading or TraceSettings(), keys or KeySettings()
    RunFolder.check_free(out)
    advance("reading the trace", 0, 1)
    trace, distiller = load_trace(*files, settings=reading), None
    if run := open_run(files, reading):
        from .distill_run import distill_run  # a table should not wait for the nodes to load

        keys, distiller = over_runs_own(keys, run), partial(distill_run, run, reading.feature)
    analysis = analyze(
        trace.alice,
        trace.bob,
        trace.eves,
        times=trace.order,
        seconds=trace.seconds,
        eve_columns=trace.eve_columns,
        subsets=subsets,
        settings=settings,
        keys=keys,
        distiller=distiller,
        advance=advance,
    )
    advance("writing the report", 0, 1)
    read = reading_summary(trace, offset_notes(analysis.distilled.findings, reading.shift_bob))
    name, ledger = files[0].resolve(), ledger_summary(analysis.keyed.ledger)
    folder = RunFolder.create(out, f"{name.stem}-analysis", owners=())
    summary: Summary = {
        "analysis_format": FORMAT,
        "plsbench": metadata.version("plsbench"),
        "verdict": verdict(analysis),
        **analysis.summary(),
        "ledger": ledger,
        "threat_model": threat_summary(keys, trace.eves, analysis.keyed.worst_eve),
        "reading": read,
        "settings": {"analysis": analysis.settings.model_dump(), "keys": keys.model_dump()},
        "report": str(write_report(analysis, folder.path, name.name, reading_notes(read), ledger)),
        "wall_seconds": time.monotonic() - started,
        "out": str(folder.path),
    }
    unmet = [check for check in summary["assumptions"] if check["holds"] is False]
    summary["cautions"] = [
        *summary["cautions"],
        *(f"Not met: {c['assumption']}: {c['found']}." for c in unmet),
    ]
    folder.write_json("summary.json", summary)
    return summary
