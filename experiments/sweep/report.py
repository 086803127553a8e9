"""A sweep's page: the chosen figures with their confidence intervals, and what failed."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...traces.page import Page
from ..grid import shown, title_of
from ..summary import Summary
from .job import Result
from .plan import Sweep
from .plots import MOST_LINES, MOST_PANELS, MOST_TRACES, against_grid, by_trace, shows_each_value
from .tables import CONFIDENCE, MEANS, POINTS, Mean
from .text import means_as_text, traces_as_text

_LABELS = {
    "min_entropy_per_probe": "Min-entropy, bits a probe",
    "bits_per_second": "Key, bit/s",
    "bits_per_probe": "Key, bits a probe",
    "capacity_share": "Key, share of capacity",
    "caught_share": "Attacked passes caught, share",
    "spoofed_share": "Attacked passes spoofed, share",
    "false_alarm_share": "Honest passes with an alarm, share",
}
_USUAL = {
    "run": ("bits_per_second", "capacity_share", "caught_share", "spoofed_share", "false_alarm_share"),
    "distill": ("bits_per_probe",),
    "analyze": ("min_entropy_per_probe", "bits_per_probe"),
}
_MOST_ROWS = 200


def write_report(
    folder: Path, sweep: Sweep, results: Mapping[str, Result], means: Sequence[Mean], standing: Summary
) -> Summary:
    """Returns where it is, the means that it shows, and notes for the user."""
    for stale in folder.glob("plot-*.pdf"):
        stale.unlink()
    known = list(dict.fromkeys(mean.figure for mean in means))
    usual = [*_USUAL[sweep.file.command], *(name for name in known if name.endswith(".detected_share"))]
    chosen = [name for name in dict.fromkeys(sweep.file.plot or usual) if name in known]
    notes = [_unknown(name, known) for name in sweep.file.plot if known and name not in known]
    if traces := {trace for trace, _ in _cautioned(sweep, results)}:
        notes.append(f"The report has cautions about {len(traces):,} of the traces.")
    varied = {axis: values for axis, values in sweep.axes.items() if len(values) > 1}

    page = Page(folder, f"Sweep: {sweep.name}")
    page.verdict(_verdict(sweep, standing))
    for note in notes:
        page.paragraph(note)
    for name in chosen:
        if varied or sweep.replicate == "trace":
            page.heading(_label(name))
        _plot_means(page, sweep, varied, [mean for mean in means if mean.figure == name])
        if sweep.replicate == "trace":
            _plot_traces(page, sweep, varied, results, name)
    selected = [mean for mean in means if mean.figure in chosen]
    tables = {
        f"Means over {sweep.replicate}s, with {CONFIDENCE:.0%} intervals": means_as_text(
            varied, chosen, selected
        )
    }
    if sweep.replicate == "trace":
        tables = {"Trace by trace": traces_as_text(sweep, varied, chosen, results)} | tables
    tables = {title: lines for title, lines in tables.items() if 1 < len(lines) <= _MOST_ROWS}
    for title, (header, *rows) in tables.items():
        page.heading(title)
        page.table(header, rows)
    page.paragraph(f"Beside this page, {POINTS} has every point's figures, and {MEANS} their means.")
    _list_problems(page, sweep, results, standing)
    page.heading("Settings")
    fixed = {axis: values[0] for axis, values in sweep.axes.items() if axis not in varied}
    duration = {"duration_s": sweep.file.duration_s} if sweep.file.duration_s else {}
    settings = {"command": sweep.file.command} | duration | sweep.file.settings | fixed
    page.table(("Setting", "Value"), [(key, shown(value)) for key, value in settings.items()])
    return {
        "means": [mean.row() for mean in selected],
        "tables_as_text": tables,
        "notes": notes,
        "report": str(page.save()),
    }


def _verdict(sweep: Sweep, standing: Summary) -> str:
    kind = "simulated runs" if sweep.replicate == "seed" else "points"
    short = [f"{standing[state]:,} {state}" for state in ("failed", "left") if standing[state]]
    lacking = f" The means leave out the {' and the '.join(short)}." if short else ""
    return f"{standing['done']:,} of {standing['points']:,} {kind} are done.{lacking}"


def _label(figure: str) -> str:
    return _LABELS.get(figure) or re.sub(
        r"^detectors\.(.*)\.detected_share$", r"Detected by \1, share", figure
    )


def _unknown(name: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"No point has a figure {name}; " + (f"did you mean {close[0]}?" if close else f"see {POINTS}.")


def _plot_means(page: Page, sweep: Sweep, varied: Mapping[str, list[Any]], means: Sequence[Mean]) -> None:
    name, sizes = means[0].figure, list(map(len, varied.values()))
    if math.prod(sizes[1:2]) > MOST_LINES or math.prod(sizes[2:]) > MOST_PANELS:
        page.paragraph(
            f"The grid has too many lines or panels to draw; put its longest axis first, or plot {MEANS}."
        )
    elif varied:
        counts = sorted({len(mean.values) for mean in means})
        span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        each = sweep.replicate
        caption = f"Means of {span} {each}s, with {CONFIDENCE:.0%} intervals."
        caption += f" A faint dot is one {each}." * shows_each_value(means)
        if counts == [1]:
            caption = f"One {each} each, which gives no interval."
        page.figure(against_grid(means, varied, _label(name)), _file_name(name), caption)


def _plot_traces(
    page: Page, sweep: Sweep, varied: Mapping[str, list[Any]], results: Mapping[str, Result], name: str
) -> None:
    traces = list(dict.fromkeys(point.values["trace"] for point in sweep.points))
    cases: dict[str, dict[str, tuple[float, float, float]]] = {}
    for point in sweep.points:
        figures = results.get(point.key, Result()).figures
        case = cases.setdefault(title_of({axis: point.values[axis] for axis in varied}), {})
        if (value := figures.get(name)) is not None:
            low, high = (figures.get(f"{name}_interval.{end}", value) for end in ("low", "high"))
            case[point.values["trace"]] = low, value, high
    if len(traces) > MOST_TRACES or len(cases) > MOST_LINES:
        page.paragraph(f"There are too many points to draw trace by trace; {POINTS} has each.")
        return
    has_bars = any(low < high for case in cases.values() for low, _, high in case.values())
    caption = "Trace by trace." + " A bar is that trace's own interval." * has_bars
    page.figure(by_trace(traces, cases, _label(name)), f"{_file_name(name)}-by-trace", caption)


def _list_problems(page: Page, sweep: Sweep, results: Mapping[str, Result], standing: Summary) -> None:
    reasons = Counter(results.get(point.key, Result()).reason for point in sweep.points)
    if keyless := [(count, reason) for reason, count in reasons.most_common(_MOST_ROWS) if reason]:
        page.heading("Points without a key")
        page.paragraph("They count as zero bits in the means.")
        page.table(("Points", "Reason"), keyless)
    if cautioned := _cautioned(sweep, results):
        page.heading("Cautions")
        page.table(("Trace", "Caution"), cautioned[:_MOST_ROWS])
    if standing["failures"]:
        page.heading("Points that failed")
        page.paragraph("The same command tries them again.")
        page.code("\n".join(standing["failures"][:_MOST_ROWS]))


def _cautioned(sweep: Sweep, results: Mapping[str, Result]) -> list[tuple[str, str]]:
    """Once for each trace."""
    found = (
        (str(point.values[sweep.replicate]), caution)
        for point in sweep.points
        for caution in results.get(point.key, Result()).cautions
    )
    return list(dict.fromkeys(found))


def _file_name(figure: str) -> str:
    return "plot-" + re.sub(r"[^\w.]", "_", figure)[:100]
