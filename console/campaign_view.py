"""A campaign in the terminal: a line for each capture, above a bar with the time left."""

import contextlib
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from rich.progress import TaskProgressColumn

from ..base import InputError
from .bar import Bar
from .layout import plain_console, tally


class Terminal:
    def __init__(self, bar: Bar, *, waits: bool) -> None:
        self._bar, self._waits = bar, waits
        self._started, self._left = time.monotonic(), ""

    def tell(self, line: str, *, is_bad: bool = False) -> None:
        suffix = "" if self._bar.console.is_terminal or not self._left else f" ({self._left})"
        self._bar.console.print(line + suffix, style="yellow" if is_bad else None, soft_wrap=True)

    def advance(self, stage: str, done_s: float, total_s: float) -> None:
        if not self._bar.is_due:
            return
        if done_s >= 1:  # at the pace so far, which counts calibrations and start-ups too
            spent_s = time.monotonic() - self._started
            self._left = f"{_duration(spent_s * max(total_s - done_s, 0) / done_s)} left"
        self._bar.show(f"{stage}  {self._left}", done_s, total_s)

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
    with Bar(TaskProgressColumn()) as bar:
        yield Terminal(bar, waits=waits)


def print_campaign(summary: dict[str, Any]) -> None:
    console = plain_console()
    counts = tally(summary, "good", "flagged", "failed", "left")
    console.print(f"Captures: {counts}.", style="bold")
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
