"""The entry point. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Sequence

from cyclopts import CycloptsError

from . import (
    analysis_commands,
    dashboard_commands,
    key_commands,
    radio_commands,
    study_commands,
    sweep_commands,
    trace_commands,
)
from .app import app

_OBJECTS_A_COLLECTION = 50_000

for _module in (
    key_commands,
    dashboard_commands,
    radio_commands,
    trace_commands,
    analysis_commands,
    sweep_commands,
    study_commands,
):
    for _command in _module.COMMANDS:
        app.command(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 0 if the command ran, even to "no key"; 2 for bad input; 1 for a failed run."""
    if arguments is None:  # as a program: imports make many objects and no garbage, so collect seldom
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        atexit.register(gc.freeze)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on small matrices, its threads only spin
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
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
