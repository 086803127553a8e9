"""The commands that work on recorded traces."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from .app import Debug, Json, Out, Overrides, Seed, report, with_option
from .trace_options import AS_NAMED, TraceOptions


def distill(
    trace: Path,
    /,
    *others: Path,
    out: Out = None,
    eve_correlation: float | None = None,
    overrides: Overrides = (),
    options: TraceOptions = AS_NAMED,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Distil a key from a recorded trace.

    Parameters
    ----------
    trace
        A table with the columns alice and bob, the folder of a run or an import, or Alice's own file.
    others
        Bob's file, then each Eve's.
    eve_correlation
        How well an unrecorded Eve is assumed to see the channel, from 0 to 1. By default 0.6.
    """
    from ..experiments.distill import distill_trace, load_key_settings

    def lay_out(summary: dict[str, Any]) -> None:
        from .report import print_summary
        from .trace_report import print_reading

        print_reading(summary["reading"])
        print_summary(summary)

    keys = load_key_settings(with_option(overrides, "keys.eve_correlation", eve_correlation))
    report(distill_trace(trace, *others, reading=options.settings(), keys=keys, out=out), as_json, lay_out)


def import_(
    file: Path,
    /,
    *others: Path,
    out: Annotated[Path | None, Parameter(help="A new folder. By default one in runs/.")] = None,
    options: TraceOptions = AS_NAMED,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Check and convert another testbed's files: tables to one Parquet trace, and IQ to SigMF.

    Parameters
    ----------
    file
        CSV, TSV, plain numbers, Excel, MATLAB, HDF5, NumPy, Parquet, SigMF or raw IQ: one for all nodes,
        or Alice's.
    others
        Bob's file, then each Eve's.
    """
    from ..experiments.importing import import_files
    from .bar import progress_bar
    from .trace_report import print_import

    with progress_bar() as advance:
        summary = import_files(file, *others, settings=options.settings(), out=out, advance=advance)
    report(summary, as_json, print_import)


def export(
    source: Path,
    /,
    *others: Path,
    to: Literal["csv", "mat"] | None = None,
    out: Path | None = None,
    options: TraceOptions = AS_NAMED,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Write a run, a campaign or any trace as CSV or for MATLAB.

    Parameters
    ----------
    source
        The folder of a run, a campaign or an import, or any file that import reads.
    others
        The run's folders from other hosts, or Bob's file and each Eve's.
    to
        The format. By default the one that --out ends in, or else csv.
    out
        A new folder, or one file that ends in .csv or .mat. By default a folder in runs/.
    """
    from ..experiments.exporting import export
    from .bar import progress_bar
    from .trace_report import print_export

    with progress_bar() as advance:
        summary = export(source, *others, to=to, out=out, settings=options.settings(), advance=advance)
    report(summary, as_json, print_export)


def capture(
    campaign: str,
    /,
    *,
    out: Path | None = None,
    dry_run: bool = False,
    yes: bool = False,
    redo_flagged: bool = False,
    seed: Seed = None,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> int:
    """Capture a grid of runs, unattended. The same command resumes where it stopped.

    Parameters
    ----------
    campaign
        A TOML file, or sim-survey.
    out
        The campaign's folder. By default runs/CAMPAIGN.
    dry_run
        Only check the file, and say what is left to do.
    yes
        Do not wait at a prompt to move a node.
    redo_flagged
        Also repeat the captures that were flagged. The old ones are kept.
    overrides
        KEY=VALUE, of the campaign file or of any setting, such as repeats=3 or air.snr_db=15.
    """
    from ..experiments.campaign.plan import load_campaign
    from ..experiments.campaign.runner import run_campaign
    from ..experiments.campaign.status import preview
    from .campaign_view import open_terminal, print_campaign

    planned = load_campaign(campaign, overrides)
    if dry_run:
        report(preview(planned, out, redo_flagged=redo_flagged), as_json, print_campaign)
        return 0
    with open_terminal(waits=not yes) as terminal:
        summary = run_campaign(planned, terminal, out, seed=seed, redo_flagged=redo_flagged)
    report(summary, as_json, print_campaign)
    return int(summary["left"] > 0)


COMMANDS = (distill, capture, import_, export)
