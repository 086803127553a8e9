"""Distilling a key from a recorded trace."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..base import Settings
from ..keys import KeySettings, distill
from ..keys.protocol import decode_message
from ..traces import RunFolder, TraceSettings, TranscriptWriter
from ..traces.run import Run
from ..traces.stored import open_run
from .sources import load_trace, offset_notes, reading_summary
from .summary import Summary, key_summary, likeness_summary, threat_summary
from .validation import apply_override, validate


class _Sections(Settings):
    keys: KeySettings = KeySettings()


def load_key_settings(overrides: Sequence[str]) -> KeySettings:
    """The defaults, with overrides spelt as for an experiment: `keys.epsilon=1e-6`."""
    table: dict[str, Any] = {}
    for override in overrides:
        apply_override(table, override)
    return validate(_Sections, table, "distill").keys


def over_runs_own(keys: KeySettings, run: Run) -> KeySettings:
    """A setting that was not given is the run's own."""
    table = {"keys": run.manifest.settings["keys"] | keys.model_dump(exclude_unset=True)}
    return validate(_Sections, table, str(run.folders[0])).keys


def distill_trace(
    *files: Path,
    reading: TraceSettings | None = None,
    keys: KeySettings | None = None,
    out: Path | None = None,
) -> Summary:
    """Write both keys, the transcript and the summary to a new folder, and return the summary.

    For a run's folder, a key setting that was not given is the run's own.
    """
    reading, settings = reading or TraceSettings(), keys or KeySettings()
    RunFolder.check_free(out)
    trace = load_trace(*files, settings=reading)
    decode: Callable[[bytes], Any] = decode_message
    if run := open_run(files, reading):
        from ..nodes.messages import decode_public  # a table should not wait for the nodes to load
        from .distill_run import distill_run

        settings, decode = over_runs_own(settings, run), decode_public
        result = replace(distill_run(run, reading.feature, settings), probes=int(trace.is_paired.sum()))
    else:
        result = distill(trace.alice, trace.bob, trace.eves, times=trace.order, settings=settings)

    folder = RunFolder.create(out, files[0].stem)
    folder.append_key("alice", result.alice_key)
    folder.append_key("bob", result.bob_key)
    transcript = TranscriptWriter(folder)
    for number, said in enumerate(result.transcripts):
        transcript.add(number, map(decode, said))
    transcript.close()

    summary = {
        **key_summary(
            result.ledger, result.probes, trace.seconds, folder.trim_keys(result.secret_bits), result.reason
        ),
        "not_for_use": "it was distilled from a file, and whoever has the file has the key",
        "threat_model": threat_summary(settings, trace.eves, result.worst_eve),
        "bob": likeness_summary(result.bob),
        "eves": {name: likeness_summary(likeness) for name, likeness in result.eves.items()},
        "dropped_rows": len(trace.alice) - result.probes + result.findings.rows_without_eve,
        "reduction": {**asdict(result.findings), "components": result.components},
        "reading": reading_summary(
            trace, offset_notes(replace(result.findings, eve_shift_rows=0), reading.shift_bob)
        ),
        "predictor": result.predictor,
        "settings": {"keys": settings.model_dump()},
        "out": str(folder.path),
    }
    folder.write_json("summary.json", summary)
    return summary
