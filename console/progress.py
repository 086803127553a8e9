"""The live display of a run, on standard error."""

import contextlib
from collections.abc import Callable, Iterator

from ..nodes import Progress
from .bar import Bar


@contextlib.contextmanager
def show_progress(duration_s: float | None) -> Iterator[Callable[[Progress], None]]:
    """Yields a function to call with the run's progress. It prints a line a block or notice, above a bar."""
    blocks_shown, notices_shown, alarms_shown = 0, 0, 0
    with Bar(text="starting (a first run compiles for about a minute)") as bar:
        console = bar.console

        def watch(progress: Progress) -> None:
            nonlocal blocks_shown, notices_shown, alarms_shown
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
            if progress.sent and bar.is_due:
                bar.show(_status(progress), progress.air_seconds, duration_s)

        yield watch


def _status(progress: Progress) -> str:
    lost = 1 - progress.paired / progress.sent
    snr = "no signal" if progress.snr_db is None else f"SNR {progress.snr_db:.0f} dB"
    return (
        f"{progress.air_seconds:.1f} s  {progress.paired:,} probes  {lost:.0%} lost  "
        f"{snr}  " + f"key {progress.secret_bits:,} bits" * (not progress.glimpses)
    )
