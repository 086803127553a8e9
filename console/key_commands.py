"""The commands that make keys."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from .app import Debug, Json, Out, Overrides, Seed, report, with_option
from .dashboard_commands import Port

if TYPE_CHECKING:
    from ..experiments.experiment import Experiment
    from ..experiments.stage import Stage

_Dashboard = Annotated[
    bool, Parameter(help="Show it in the browser, on the wall clock. The key is then not for use.")
]


def run(
    experiment: str,
    /,
    *,
    out: Out = None,
    duration: float | None = None,
    seed: Seed = None,
    overrides: Overrides = (),
    dashboard: _Dashboard = False,
    port: Port = 0,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Run an experiment live, with each node in its own process: keys, attacks, or a roadside unit.

    Parameters
    ----------
    experiment
        A TOML file, or a shipped one: sim-office, sim-pilot-attack, sim-ris, sim-rsu and more.
    duration
        Seconds of air time, in place of the experiment's.
    """
    from ..experiments.experiment import Experiment
    from ..experiments.toml_files import ROADSIDE, read_experiment
    from ..experiments.validation import validate

    table = read_experiment(experiment, with_option(overrides, "duration_s", duration))
    label, shown_on = Path(experiment).stem, port if dashboard else None
    if ROADSIDE not in table:
        _lead(validate(Experiment, table, experiment), label, out, shown_on, as_json, seed=seed)
        return
    from ..experiments.roadside import RoadsideExperiment, run_roadside
    from .bar import progress_bar
    from .roadside_report import print_roadside_summary

    settings = validate(RoadsideExperiment, table, experiment)
    with _stage(shown_on) as stage, progress_bar() as advance:
        summary = run_roadside(settings, out, stage, seed=seed, label=label, advance=advance)
    report(summary, as_json, print_roadside_summary)


def replay(
    run: Path,
    /,
    *parts: Path,
    out: Out = None,
    duration: float | None = None,
    overrides: Overrides = (),
    dashboard: _Dashboard = False,
    port: Port = 0,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Play a recorded run's IQ through the nodes again, to try other features or detectors on it.

    Parameters
    ----------
    run
        The folder of a run with record.iq set.
    parts
        The folders from its other hosts, unless they were merged.
    duration
        Play only this many seconds.
    """
    from ..experiments.replay import load_replay

    settings, recording = load_replay([run, *parts], with_option(overrides, "duration_s", duration))
    _lead(settings, "replay", out, port if dashboard else None, as_json, recording=recording)


def _lead(
    settings: "Experiment", label: str, out: Path | None, port: int | None, as_json: bool, **source: Any
) -> None:
    from ..experiments.run import RunFailedError, run_experiment
    from .progress import show_progress
    from .report import print_summary

    try:
        with _stage(port) as stage, show_progress(settings.duration_s) as watch:
            summary = run_experiment(settings, out, label=label, watch=watch, stage=stage, **source)
    except RunFailedError as failure:
        if as_json or failure.summary["probes"]:
            report(failure.summary, as_json, print_summary)
        raise
    report(summary, as_json, print_summary)


def _stage(port: int | None) -> "AbstractContextManager[Stage | None]":
    if port is None:
        return nullcontext()
    from .dashboard import open_dashboard

    return open_dashboard(port)


def node(
    name: str,
    experiment: str,
    /,
    *,
    out: Out = None,
    duration: float | None = None,
    seed: Seed = None,
    overrides: Overrides = (),
    dashboard: _Dashboard = False,
    port: Port = 0,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Run one node of a testbed that is spread over hosts. They may start in any order.

    Parameters
    ----------
    name
        alice, bob, eve1, eve2, ..., user2, ... Alice's host leads, and its settings hold for all.
    experiment
        A TOML file with a network section, as plsbench init --network writes.
    duration
        Seconds of air time, on Alice's host.
    """
    from ..experiments.experiment import load_experiment
    from ..experiments.node import serve_node

    settings = load_experiment(experiment, with_option(overrides, "duration_s", duration))
    if name.lower() == "alice" and settings.network:
        _lead(settings, Path(experiment).stem, out, port if dashboard else None, as_json, seed=seed)
        return
    summary = serve_node(
        name.lower(), settings, out, label=Path(experiment).stem, tell=partial(print, file=sys.stderr)
    )
    kept = (
        f", with a {summary['secret_bits']:,}-bit key in {summary['out']}" if summary["secret_bits"] else ""
    )
    report(summary, as_json, lambda _: print(f"{summary['node']} is done{kept}."))


def merge(run: Path, part: Path, /, *parts: Path, as_json: Json = False, debug: Debug = False) -> None:
    """Copy the logs and IQ that a run's other hosts wrote into one folder. Keys are not copied.

    Parameters
    ----------
    run
        The folder from Alice's host.
    part
        The folder from another host.
    parts
        More of them.
    """
    from ..traces.run import merge_runs

    added = merge_runs(run, part, *parts)
    told = f"Added {', '.join(added)} to {run}." if added else f"{run} already holds all of that."
    report({"added": added, "out": str(run)}, as_json, lambda _: print(told))


COMMANDS = (run, node, replay, merge)
