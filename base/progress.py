"""How long work tells of its progress."""

from collections.abc import Callable

Advance = Callable[[str, float, float], None]
"""Called with what is being done, how much of it is done, and how much there is."""


def ignore_progress(stage: str, done: float, total: float) -> None:
    pass
