"""The commands that make keys."""

import sys
from functools import partial
from pathlib import Path

from .app import Debug, Json, Out, Overrides, Seed, report, with_option


def run(
    experiment: str,
    /,
    *,
    out: Out = None,
    duration: float | None = None,
    seed: Seed = None,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Generate keys live between Alice and Bob, with each node in its own process.

    Parameters
    ----------
    experiment
        A TOML file, or one of sim-office, sim-pluto, sim-vehicular, sim-static and sim-eve-close.
    duration
        Seconds of air time, in place of the experiment's.
    """
    from ..experiments.experiment import load_experiment
    from ..experiments.run import RunFailedError, run_experiment
    from .progress import show_progress
    from .report import print_summary

    settings = load_experiment(experiment, with_option(overrides, "duration_s", duration))
    try:
        with show_progress(settings.duration_s) as watch:
            summary = run_experiment(settings, out, seed=seed, label=Path(experiment).stem, watch=watch)
    except RunFailedError as failure:
        if as_json or failure.summary["probes"]:
            report(failure.summary, as_json, print_summary)
        raise
    report(summary, as_json, print_summary)


def node(
    name: str,
    experiment: str,
    /,
    *,
    out: Out = None,
    duration: float | None = None,
    seed: Seed = None,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Run one node of a testbed that is spread over hosts. They may start in any order.

    Parameters
    ----------
    name
        alice, bob, eve1, eve2, ... Alice's host leads, and its settings hold for all.
    experiment
        A TOML file with a network section, as plsbench init --network writes.
    duration
        Seconds of air time, on Alice's host.
    """
    from ..experiments.experiment import load_experiment
    from ..experiments.node import serve_node

    settings = load_experiment(experiment, overrides)
    if name.lower() == "alice" and settings.network:
        run(experiment, out=out, duration=duration, seed=seed, overrides=overrides, as_json=as_json)
        return
    summary = serve_node(
        name.lower(), settings, out, label=Path(experiment).stem, tell=partial(print, file=sys.stderr)
    )
    kept = (
        f", with a {summary['secret_bits']:,}-bit key in {summary['out']}" if summary["secret_bits"] else ""
    )
    report(summary, as_json, lambda _: print(f"{summary['node']} is done{kept}."))


COMMANDS = (run, node)
