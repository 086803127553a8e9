"""A campaign in the terminal: a line for each capture, above a bar with the time left."""

import contextlib
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ..base import InputError
from .layout import plain_console

_REFRESH_S = 0.2


class Terminal:
    def __init__(self, bar: Progress, *, waits: bool) -> None:
        self._bar, self._waits, self._task = bar, waits, bar.add_task("starting", total=None)
        self._started, self._refreshed, self._left = time.monotonic(), 0.0, ""

    def tell(self, line: str, *, is_bad: bool = False) -> None:
        suffix = "" if self._bar.console.is_terminal or not self._left else f" ({self._left})"
        self._bar.console.print(line + suffix, style="yellow" if is_bad else None, soft_wrap=True)

    def advance(self, stage: str, done_s: float, total_s: float) -> None:
        if (now := time.monotonic()) - self._refreshed < _REFRESH_S:
            return
        if done_s >= 1:  # at the pace so far, which counts calibrations and start-ups too
            self._left = f"{_duration((now - self._started) * max(total_s - done_s, 0) / done_s)} left"
        self._refreshed, description = now, f"{stage}  {self._left}"
        self._bar.update(self._task, description=description, completed=done_s, total=total_s, refresh=True)

    def ask(self, prompt: str) -> None:
        if not self._waits:
            self.tell(prompt)
            return
        asked = time.monotonic()
        self._bar.stop()
        self._bar.console.print(f"{prompt}\nPress Enter when that is done.", style="bold", soft_wrap=True)
        if not sys.stdin.readline():
            raise InputError("a position needs someone to press Enter; run this in a terminal, or add --yes")
        self._bar.start()
        self._started += time.monotonic() - asked


@contextlib.contextmanager
def open_terminal(*, waits: bool) -> Iterator[Terminal]:
    console = plain_console(stderr=True)
    columns = BarColumn(16), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    # It refreshes from this thread only, because the nodes are forked while it is open.
    with Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        yield Terminal(bar, waits=waits)


def print_campaign(summary: dict[str, Any]) -> None:
    console = plain_console()
    counts = [
        f"{summary[state]:,} {state}" for state in ("good", "flagged", "failed", "left") if summary[state]
    ]
    console.print(f"{summary['captures']:,} captures: {', '.join(counts)}.", style="bold")
    for folder, problems in summary["problems"].items():
        console.print(f"{folder}  {'; '.join(problems)}", style="yellow", soft_wrap=True)
    if summary["left"]:
        console.print(
            f"What is left takes {_duration(summary['air_seconds_left'])} of air time and about "
            f"{summary['bytes_needed'] / 1e6:,.0f} MB; {summary['bytes_free'] / 1e6:,.0f} MB are free."
        )
    console.print(f"Folder: {summary['out']}", soft_wrap=True)


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
