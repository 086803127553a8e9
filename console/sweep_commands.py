"""The command that sweeps."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from .app import Debug, Json, Overrides, report, with_option
from .trace_options import AS_NAMED, TraceOptions

_Repeated = Annotated[Sequence[str], Parameter(show_default=False, json_list=False)]
_MOST_ROWS = 40


def sweep(
    source: str,
    /,
    *others: str,
    grid: _Repeated = (),
    seeds: int | None = None,
    duration: float | None = None,
    overrides: Overrides = (),
    plot: _Repeated = (),
    out: Path | None = None,
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=1024))] = None,
    scheduler: str | None = None,
    keep: bool = False,
    dry_run: bool = False,
    options: TraceOptions = AS_NAMED,
    as_json: Json = False,
    debug: Debug = False,
) -> int:
    """Run a grid of simulations, or distil or analyse many traces, in parallel. The same command resumes it.

    Parameters
    ----------
    source
        A sweep file, or sim-snr; or an experiment; or the word distill or analyze.
    others
        More experiments, or the traces.
    grid
        KEY=VALUES, such as air.snr_db=10,20,30. Repeat it for more axes.
    seeds
        How many seeds to run at each place in the grid. By default 5.
    duration
        Seconds of air time in each run.
    plot
        A column of the table to plot, in place of the usual ones. Repeat it for more.
    out
        The sweep's folder. By default runs/SOURCE-sweep.
    workers
        How many points run at once on this machine. By default one for each core.
    scheduler
        The address or the scheduler file of a Dask cluster, to use in place of this machine.
    keep
        Keep each point's own folder, with its keys, logs or report.
    dry_run
        Only check the sweep, and say how many points are left.
    """
    from ..experiments.sweep.plan import load_sweep
    from ..experiments.sweep.runner import preview, run_sweep
    from .bar import progress_bar

    given = {f"reading.{k}": v for k, v in options.settings().model_dump(exclude_defaults=True).items()}
    given |= {"plot": plot} if plot else {}
    changes = [
        *overrides,
        *(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items()),
    ]
    changes = with_option(with_option(changes, "seeds", seeds), "duration_s", duration)
    planned = load_sweep(source, *others, overrides=changes, grid=grid)
    if dry_run:
        report(preview(planned, out, keep=keep), as_json, _print_sweep)
        return 0
    with progress_bar() as advance:
        summary = run_sweep(
            planned,
            out,
            workers=workers,
            scheduler=scheduler,
            keep=keep,
            advance=advance,
            warn=lambda line: print(f"failed: {line}", file=sys.stderr),
        )
    report(summary, as_json, _print_sweep)
    return int(summary["failed"] > 0)


def _print_sweep(summary: dict[str, Any]) -> None:
    from .layout import plain_console, table, tally

    console = plain_console()
    console.print(f"Points: {tally(summary, 'done', 'failed', 'left')}.", style="bold")
    if "report" not in summary:
        console.print(f"Folder: {summary['out']}", soft_wrap=True)
        return
    figures = {mean["figure"] for mean in summary["means"]}
    for title, lines in summary["tables_as_text"].items():
        if len(lines) <= _MOST_ROWS:
            console.print("", title, sep="\n")
            for header, *rows in _narrow_parts(lines, figures, console.width):
                part = table(*header)
                part.columns[0].overflow = "fold"
                for row in rows:
                    part.add_row(*row)
                console.print(part)
    console.print()
    for note in summary["notes"]:
        console.print(note, style="yellow")
    console.print(f"The table is {summary['table']}\nThe report is {summary['report']}", soft_wrap=True)


def _narrow_parts(lines: list[list[str]], figures: set[str], width: int) -> Iterator[list[tuple[str, ...]]]:
    """Each has the columns that say where, and as many figures as fit."""
    columns = list(zip(*lines, strict=True))
    places = part = [column for column in columns if column[0] not in figures]
    for column in columns[len(places) :]:
        if part != places and sum(max(map(len, each)) + 2 for each in [*part, column]) > width:
            yield list(zip(*part, strict=True))
            part = places
        part = [*part, column]
    yield list(zip(*part, strict=True))


COMMANDS = (sweep,)
