"""The coordinator's bookkeeping: one session's reports, added to the run's progress."""

from collections import deque
from dataclasses import asdict, replace

import msgspec
import numpy as np

from ..base import Floats, RunError
from ..radio import Faults
from ..traces.run import Losses
from .guard import Alarm
from .messages import BlockClosed, BobClosed, Frame, Probed
from .progress import Moment, Progress, Stretch
from .schedule import Schedule
from .settings import ALICE, BOB


class Tally:
    """`attack` is the kind of the run's attacker, if it has one."""

    def __init__(self, schedule: Schedule, progress: Progress, attack: str = "") -> None:
        self._progress, self._attack, self._rate_hz = progress, attack, schedule.probing.rate_hz
        self._first, self._alarms = progress.sent, schedule.alarm_log()
        self._earlier_faults, self._earlier_losses = dict(progress.faults), dict(progress.losses)
        self._alice_closed: deque[BlockClosed] = deque()
        self._bob_closed: dict[int, BobClosed] = {}
        self._epoch, self._was_alarmed = 0, False

    def stamp(self, frame: Frame) -> Frame:
        """With what the nodes must know of the session so far."""
        is_alarmed, self._was_alarmed = self._was_alarmed, bool(self._alarms.open)
        self._progress.ordered = self._first + frame.sequence.stop
        return msgspec.structs.replace(frame, epoch=self._epoch, is_alarmed=is_alarmed)

    def add_frame(self, frame: Frame, reports: dict[str, Probed]) -> None:
        progress, alice, bob = self._progress, reports[ALICE], reports[BOB]
        self._mark_attack(frame)
        both = np.frombuffer(alice.heard, np.uint8) & np.frombuffer(bob.heard, np.uint8)
        progress.paired += int(np.bitwise_count(both).sum())
        progress.sent, progress.snr_db = self._first + alice.end, bob.snr_db
        progress.air_seconds = self._seconds(alice.end)
        progress.turnaround_s = alice.turnaround_s or progress.turnaround_s
        for name, report in reports.items():
            progress.faults[name] = report.faults + self._earlier_faults.get(name, Faults())
            self.add_losses(name, report.losses)
        if alice.glimpse and bob.glimpse:
            progress.glimpses.append((alice.glimpse, bob.glimpse))
        for alarm in self._alarms.add(alice.verdicts + bob.verdicts, alice.end):
            self._mark_alarm(alarm)
        margins_db: dict[tuple[str, str], tuple[Floats, Floats]] = {}
        for found in alice.verdicts + bob.verdicts:
            starts_s, ends_s = (
                (self._first + found.ends - back) / self._rate_hz for back in (found.length, 0)
            )
            progress.score_detector(found.detector, starts_s, ends_s, found.margin_db)
            margins_db[found.detector, found.node] = (ends_s, found.margin_db)
        if readings := {name: report.reading for name, report in reports.items() if report.reading}:
            times_s = (self._first + np.array(frame.sequence)) / self._rate_hz
            progress.moments.append(Moment(times_s, readings, margins_db))

    def add_losses(self, name: str, losses: Losses) -> None:
        progress = self._progress
        if losses.cause and not progress.losses.get(name, Losses()).cause:
            progress.notices.append(f"{name} cannot write all of its log: {losses.cause}")
            progress.note("unwritten", node=name, cause=losses.cause)
        progress.losses[name] = self._earlier_losses.get(name, Losses()) + losses

    def add_block(self, report: BlockClosed | BobClosed) -> None:
        """A block that reached the discussion counts once both ends have closed it."""
        if isinstance(report, BobClosed):
            self._bob_closed[report.block] = report
        else:
            self._alice_closed.append(report)
        closed = self._alice_closed
        while closed and (not closed[0].plan or closed[0].block in self._bob_closed):
            self._close_block(closed.popleft())

    def break_off(self) -> None:
        """The session has failed. The probes that were ordered are spent, and an alarm ends with them."""
        progress = self._progress
        progress.sent = max(progress.sent, progress.ordered)
        progress.air_seconds = progress.sent / self._rate_hz
        if self._alarms.open:
            self._mark_alarm(replace(self._alarms.open, end=progress.sent - self._first))

    def _seconds(self, probe: int) -> float:
        return (self._first + probe) / self._rate_hz

    def _mark_alarm(self, alarm: Alarm) -> None:
        end_s = None if alarm.end is None else self._seconds(alarm.end)
        times = {"start_s": self._seconds(alarm.start), "struck_from_s": self._seconds(alarm.struck_from)}
        self._progress.mark("alarm", Stretch(end_s=end_s, kind=alarm.kind, evidence=alarm.evidence, **times))
        self._was_alarmed = True

    def _mark_attack(self, frame: Frame) -> None:
        attacks, now_s = self._progress.attacks, self._seconds(frame.first)
        is_on = bool(attacks) and attacks[-1].end_s is None
        if frame.attack_db is not None and not is_on:
            self._progress.mark("attack", Stretch(now_s, None, self._attack, f"at {frame.attack_db:+g} dB"))
        elif frame.attack_db is None and is_on:
            self._progress.mark("attack", replace(attacks[-1], end_s=now_s))

    def _close_block(self, block: BlockClosed) -> None:
        if bob := self._bob_closed.pop(block.block, None):
            if bob.key_bits != block.key_bits:
                raise RunError(f"only one end confirmed block {block.block}")
            self._progress.bob += bob.likeness
        ledger, start_s = block.outcome.ledger, self._seconds(0)
        self._epoch += ledger.spent > 0
        times = {"start_s": start_s + block.start_s, "end_s": start_s + block.end_s}
        self._progress.blocks.append(msgspec.structs.replace(block, **times))
        outcome = {"secret_bits": ledger.key, "reason": block.outcome.reason, "ledger": asdict(ledger)}
        self._progress.note("block", block=block.block, **times, **outcome)
