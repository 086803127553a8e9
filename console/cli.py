"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import json
import sys
import traceback
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

app = App(
    name="plsbench",
    help="A real-time SDR testbed for physical-layer security.",
    version=lambda: metadata.version("plsbench"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

Json = Annotated[
    bool, Parameter(name="--json", help="Print one JSON object on standard output, and nothing else.")
]
Out = Annotated[
    Path | None, Parameter(help="A new folder for the keys and the summary. By default one in runs/.")
]
Debug = Annotated[bool, Parameter(help="Show a traceback with an error.")]


@app.command
def run(
    experiment: str,
    /,
    *,
    out: Out = None,
    duration: float | None = None,
    seed: int | None = None,
    overrides: Annotated[Sequence[str], Parameter(name="--set", show_default=False, json_list=False)] = (),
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
    seed
        Fixes the simulated world. The keys differ all the same.
    overrides
        KEY=VALUE, such as air.doppler_hz=5. Repeat it for more.
    """
    from ..experiments.experiment import load_experiment
    from ..experiments.run import RunFailedError, run_experiment
    from .progress import show_progress

    lengths = [] if duration is None else [f"duration_s={duration}"]
    settings = load_experiment(experiment, [*overrides, *lengths])
    try:
        with show_progress(settings.duration_s) as watch:
            summary = run_experiment(settings, out, seed=seed, label=Path(experiment).stem, watch=watch)
    except RunFailedError as failure:
        _report(failure.summary, as_json)
        raise
    _report(summary, as_json)


@app.command
def distill(
    trace: Path,
    /,
    *,
    out: Out = None,
    eve_correlation: float | None = None,
    overrides: Annotated[Sequence[str], Parameter(name="--set", show_default=False, json_list=False)] = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Distil a key from a recorded trace.

    Parameters
    ----------
    trace
        A CSV file with the columns alice and bob, and optionally eve..., time and probe.
    eve_correlation
        How well an unrecorded Eve is assumed to see the channel, from 0 to 1. By default 0.6.
    overrides
        A setting of the keys section as KEY=VALUE, such as keys.quantizer=gray. Repeat it for more.
    """
    from ..experiments.distill import distill_trace, load_key_settings

    declared = [] if eve_correlation is None else [f"keys.eve_correlation={eve_correlation}"]
    _report(distill_trace(trace, load_key_settings([*overrides, *declared]), out), as_json)


def _report(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
    else:
        from .report import print_summary

        print_summary(summary)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 0 if the command ran, even to "no key"; 2 for bad input; 1 for a failed run."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        print(f"plsbench: {error} See plsbench --help.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("plsbench: interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        from ..base import InputError, PlsbenchError

        if "--debug" in arguments:
            traceback.print_exc()
        is_expected = isinstance(error, PlsbenchError | OSError)
        print(f"plsbench: {error if is_expected else f'{error!r} (--debug shows where)'}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0
