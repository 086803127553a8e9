"""A progress bar for offline work, on standard error."""

import contextlib
from collections.abc import Iterator

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ..base import Advance
from .layout import plain_console


@contextlib.contextmanager
def progress_bar() -> Iterator[Advance]:
    """Where there is no terminal, each stage prints a line as it starts."""
    console = plain_console(stderr=True)
    columns = (
        BarColumn(16),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, current = bar.add_task("starting", total=None), ""

        def advance(stage: str, done: float, total: float) -> None:
            nonlocal current
            if stage != current:
                current = stage
                bar.reset(task, description=stage)
                if not console.is_terminal:
                    console.print(stage, soft_wrap=True)
            bar.update(task, completed=done, total=total)

        yield advance
