"""The application object, and the options that its commands share."""

import json
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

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
Seed = Annotated[int | None, Parameter(help="Fixes the simulated world. Keys differ all the same.")]
Overrides = Annotated[
    Sequence[str],
    Parameter(
        name="--set",
        help="KEY=VALUE, such as keys.quantizer=gray. Repeat it for more.",
        show_default=False,
        json_list=False,
    ),
]


def with_option(overrides: Sequence[str], key: str, value: float | None) -> list[str]:
    """An option that stands for a setting is one more override, and so is checked like the others."""
    return [*overrides] if value is None else [*overrides, f"{key}={value}"]


def report(summary: dict[str, Any], as_json: bool, lay_out: Callable[[dict[str, Any]], None]) -> None:
    if as_json:
        print(json.dumps(summary))
    else:
        lay_out(summary)
