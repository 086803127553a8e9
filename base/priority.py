"""Which thread runs first, when a verdict or a radio's stream is due on the wall clock."""

import os
import sys

_SWITCH_INTERVAL_S = 0.0001


def switch_promptly() -> None:
    """A frame takes the interpreter's lock dozens of times, and must not wait 5 ms for each."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)


def give_way() -> None:
    """Let the others run before this thread, and any that it starts. Only Linux ranks threads singly."""
    if sys.platform == "linux":
        os.nice(10)
