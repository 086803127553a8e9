"""Progress bars, on standard error."""

import contextlib
import time
from collections.abc import Iterator

from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from ..base import Advance
from .layout import plain_console

_REFRESH_S = 0.1


class Bar(Progress):
    """One line that only a terminal shows. It starts no thread, so nodes may be forked while it is open."""

    def __init__(self, *columns: ProgressColumn, text: str = "starting", catch_stderr: bool = False) -> None:
        console = plain_console(stderr=True)
        super().__init__(
            BarColumn(16),
            *columns,
            TextColumn("{task.description}", markup=False),
            console=console,
            auto_refresh=False,
            transient=True,
            disable=not console.is_terminal,
            redirect_stdout=False,
            redirect_stderr=catch_stderr,
        )
        self._task, self._due_s = self.add_task(text, total=None), 0.0

    @property
    def is_due(self) -> bool:
        """Whether `show` would be worth its cost."""
        return time.monotonic() >= self._due_s

    def show(self, text: str, done: float, total: float | None, *, is_new_stage: bool = False) -> None:
        if is_new_stage:
            self.reset(self._task)
        self.update(self._task, description=text, completed=done, total=total, refresh=True)
        self._due_s = time.monotonic() + _REFRESH_S


@contextlib.contextmanager
def progress_bar() -> Iterator[Advance]:
    """For work in stages. Where there is no terminal, each prints a line as it starts."""
    time_left = TimeRemainingColumn()
    time_left.max_refresh = 0  # or a new stage would keep the last one's figure
    with Bar(TaskProgressColumn(), time_left, catch_stderr=True) as bar:
        current = ""

        def advance(stage: str, done: float, total: float) -> None:
            nonlocal current
            is_new, current = stage != current, stage
            if is_new and not bar.console.is_terminal:
                bar.console.print(stage, soft_wrap=True)
            if is_new or bar.is_due:
                bar.show(stage, done, total, is_new_stage=is_new)

        yield advance
