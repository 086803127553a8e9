"""The coordinator hands out the schedule, frame by frame, and collects what the nodes report."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from ..base import RunError
from ..links import Link, Switchboard, ready
from ..radio import Faults
from .messages import BlockClosed, BobClosed, Done, Event, EveScored, Frame, Opened, Probed, Stop
from .progress import Progress
from .radio_loop import FRAMES_SENT_AHEAD
from .schedule import Schedule
from .settings import ALICE, BOB, SENDERS

_FRAMES_IN_HAND = 2
_POLL_S = 0.05
_SILENCE_S = 180.0  # long enough for a first run to compile its kernels

Wait = Callable[[Sequence[Link[Event]], float], list[Link[Event]]]


class Coordinator:
    """One session, which adds to `progress`. `wait` stands in for `links.ready` where links cross hosts."""

    def __init__(
        self,
        schedule: Schedule,
        names: Sequence[str],
        switchboard: Switchboard,
        progress: Progress,
        wait: Wait = ready,
    ) -> None:
        self._schedule, self._names, self._progress, self._wait = schedule, names, progress, wait
        self._controls: dict[str, Link[Event]] = {
            name: switchboard.bind(f"{name}.control", Event) for name in names
        }
        self._events: dict[str, Link[Event]] = {
            name: switchboard.bind(f"{name}.events", Event) for name in names
        }
        self._probed: dict[str, deque[Probed]] = {name: deque() for name in names}
        self._alice_closed: deque[BlockClosed] = deque()
        self._bob_closed: dict[int, BobClosed] = {}
        self._opened: set[str] = set()
        self._done: set[str] = set()
        self._frames_out = 0
        self._earlier_sent, self._earlier_s, self._earlier_faults = (
            progress.sent,
            progress.air_seconds,
            dict(progress.faults),
        )

    def run(self, duration_s: float, carry_on: Callable[[], bool], *, is_live: bool) -> None:
        """Run until the time is up, or `carry_on` says to stop. It is asked often, and may raise."""
        frames = self._schedule.frames(duration_s, is_live=is_live)
        most_out = _FRAMES_IN_HAND + (FRAMES_SENT_AHEAD + 1) * is_live
        is_stopping, heard_at = False, time.monotonic()
        while len(self._done) < len(self._names):
            may_go_on = carry_on()
            if len(self._opened) < len(self._names) and not may_go_on:
                return
            while len(self._opened) == len(self._names) and not is_stopping and self._frames_out < most_out:
                probes = next(frames, None) if may_go_on else None
                order = self._frame(probes) if probes else Stop()
                is_stopping, self._frames_out = not probes, self._frames_out + 1
                for control in self._controls.values():
                    if (
                        control.can_send
                    ):  # a node that has died must not block; its death is noticed elsewhere
                        control.send(order)
            if self.collect(_POLL_S):
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > _SILENCE_S:
                late = [name for name in self._names if name not in self._done and not self._probed[name]]
                raise RunError(f"nothing was heard from {', '.join(late)} for {_SILENCE_S:.0f} s")

    def collect(self, timeout_s: float) -> bool:
        """Take in the reports that arrive within the time, and tell whether there were any."""
        senders = {link: name for links in (self._controls, self._events) for name, link in links.items()}
        arrived = self._wait(list(senders), timeout_s)
        for link in arrived:
            self._note(senders[link], link.receive())
        while all(self._probed.values()):
            self._close_frame({name: reports.popleft() for name, reports in self._probed.items()})
        closed = self._alice_closed
        while closed and (not closed[0].plan or closed[0].block in self._bob_closed):
            self._close_block(closed.popleft())
        return bool(arrived)

    def close(self) -> None:
        for link in [*self._controls.values(), *self._events.values()]:
            link.close(flush=False)

    def _frame(self, probes: range) -> Frame:
        seeds = {sender: secrets.token_bytes(32) for sender in SENDERS if self._schedule.has_symbols}
        return Frame(probes.start, len(probes), self._schedule.frequency_hz(probes.start), seeds)

    def _note(self, name: str, event: Event) -> None:
        match event:
            case Opened():
                self._opened.add(name)
                self._progress.radios[name] = event.identity
            case Probed():
                self._probed[name].append(event)
            case BlockClosed() if name == ALICE:
                self._alice_closed.append(event)
            case BobClosed() if name == BOB:
                self._bob_closed[event.block] = event
            case EveScored() if name == ALICE:
                self._progress.score_eve(event)
            case Done():
                self._done.add(name)

    def _close_frame(self, reports: dict[str, Probed]) -> None:
        progress, alice, bob = self._progress, reports[ALICE], reports[BOB]
        both = np.frombuffer(alice.heard, np.uint8) & np.frombuffer(bob.heard, np.uint8)
        progress.paired += int(np.bitwise_count(both).sum())
        progress.sent, progress.snr_db = self._earlier_sent + alice.end, bob.snr_db
        progress.air_seconds = progress.sent / self._schedule.probing.rate_hz
        progress.turnaround_s = alice.turnaround_s or progress.turnaround_s
        for name, report in reports.items():
            progress.faults[name] = report.faults + self._earlier_faults.get(name, Faults())
        if alice.glimpse and bob.glimpse:
            progress.glimpses.append((alice.glimpse, bob.glimpse))
        self._frames_out -= 1

    def _close_block(self, block: BlockClosed) -> None:
        if bob := self._bob_closed.pop(block.block, None):
            if bob.key_bits != block.key_bits:
                raise RunError(f"only one end confirmed block {block.block}")
            self._progress.bob += bob.likeness
        times = {"start_s": self._earlier_s + block.start_s, "end_s": self._earlier_s + block.end_s}
        self._progress.blocks.append(msgspec.structs.replace(block, **times))
