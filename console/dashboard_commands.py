"""The command that plays a recorded run back on the dashboard."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from .app import Debug

Port = Annotated[
    int,
    Parameter(
        help="The dashboard's port on 127.0.0.1. By default any free one.",
        validator=validators.Number(gte=0, lt=2**16),
        show_default=False,
    ),
]


def dashboard(run: Path, /, *, port: Port = 0, debug: Debug = False) -> None:
    """Play a recorded run back in the browser, until Ctrl-C.

    Parameters
    ----------
    run
        The folder that a run wrote.
    """
    from .dashboard.player import play_back

    play_back(_read(run), port)


def _read(run: Path) -> Iterator[Mapping[str, Any]]:
    from ..experiments.playback import recorded_snapshots
    from .bar import progress_bar

    with progress_bar() as advance:
        for snapshot in recorded_snapshots(run):
            advance("reading the run", snapshot["air_s"], snapshot["duration_s"])
            yield snapshot


COMMANDS = (dashboard,)
