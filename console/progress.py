"""The live display of a run, on standard error."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as ProgressBar

from ..nodes import Progress
from .layout import plain_console

_REFRESH_S = 0.1


@contextlib.contextmanager
def show_progress(duration_s: float | None) -> Iterator[Callable[[Progress], None]]:
    """Yields a function to call with the run's progress. It prints a line a block or notice, above a bar."""
    console = plain_console(stderr=True)
    columns = BarColumn(bar_width=16), TextColumn("{task.description}")
    blocks_shown, notices_shown, alarms_shown, refreshed = 0, 0, 0, 0.0
    # It refreshes from this thread only, because the nodes are forked while it is open.
    with ProgressBar(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("starting (a first run compiles for about a minute)", total=duration_s)

        def watch(progress: Progress) -> None:
            nonlocal blocks_shown, notices_shown, alarms_shown, refreshed
            for block in progress.blocks[blocks_shown:]:
                outcome = (
                    f"{block.key_bits:,} bits confirmed"
                    if block.key_bits
                    else f"no key: {block.outcome.reason}"
                )
                console.print(f"{block.start_s:7.1f} s to {block.end_s:6.1f} s  {outcome}", soft_wrap=True)
            for alarm in progress.alarms[alarms_shown:]:
                console.print(
                    f"{alarm.start_s:7.1f} s  ALARM: {alarm.kind} ({alarm.evidence})", soft_wrap=True
                )
            alarms_shown = len(progress.alarms)
            for notice in progress.notices[notices_shown:]:
                console.print(notice, soft_wrap=True)
            blocks_shown, notices_shown = len(progress.blocks), len(progress.notices)
            if progress.sent and time.monotonic() - refreshed > _REFRESH_S:
                refreshed = time.monotonic()
                bar.update(task, completed=progress.air_seconds, description=_status(progress), refresh=True)

        yield watch


def _status(progress: Progress) -> str:
    lost = 1 - progress.paired / progress.sent
    snr = "no signal" if progress.snr_db is None else f"SNR {progress.snr_db:.0f} dB"
    return (
        f"{progress.air_seconds:.1f} s  {progress.paired:,} probes  {lost:.0%} lost  "
        f"{snr}  " + f"key {progress.secret_bits:,} bits" * (not progress.glimpses)
    )
