"""A trace from whatever the user gives, and what to tell them about it."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..traces import Table, Trace, TraceSettings, read_iq, read_trace
from ..traces.iq import is_iq

if TYPE_CHECKING:
    from ..keys.reduction import Findings


def load_trace(*files: Path | str, settings: TraceSettings | None = None) -> Trace:
    """As `traces.read_trace`, and also from the probes in a recording of IQ for each node."""
    settings = settings or TraceSettings()
    sources: list[Path | Table] = []
    for place, path in enumerate(map(Path, files)):
        if is_iq(path, settings):
            from .iq_survey import survey_iq  # a table should not wait for the receiver to load

            sources.append(survey_iq(read_iq(path, settings)).as_table(place, settings.feature))
        else:
            sources.append(path)
    return read_trace(*sources, settings=settings)


def offset_notes(findings: "Findings", shift_bob: int = 0) -> list[str]:
    """`shift_bob` is the shift that was already applied."""
    notes = []
    if findings.bob_slips:
        notes.append(
            f"Bob's rows slip against Alice's along the trace, by up to {abs(findings.bob_shift_rows):,}; "
            "give each end's file its --probe or --time, so that they are joined by that."
        )
    elif rows := findings.bob_shift_rows:
        notes.append(
            f"The ends are out of step: Bob's values match Alice's best {_apart(rows)}; "
            f"pair them so with --shift-bob={shift_bob + rows}."
        )
    if rows := findings.eve_shift_rows:
        notes.append(f"Eve's log matches Alice's best {_apart(rows)}; the count moves her into line.")
    return notes


def reading_summary(trace: Trace, offsets: list[str]) -> dict[str, Any]:
    return asdict(trace.origin) | {"notes": [*trace.origin.notes, *offsets]}


def reading_notes(reading: dict[str, Any]) -> list[str]:
    """The sentences of a `reading_summary`: what was dropped, and what was noticed."""
    lost = [f"Rows dropped that {own['why']} ({own['file']}): {own['rows']:,}." for own in reading["dropped"]]
    return [*lost, *reading["notes"]]


def _apart(rows: int) -> str:
    return f"{abs(rows):,} row{'s' * (abs(rows) > 1)} {'later' if rows > 0 else 'earlier'}"
