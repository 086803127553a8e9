"""The coordinator hands out the schedule, frame by frame, and collects what the nodes report."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from ..base import RunError
from ..links import Link, Switchboard, ready
from .messages import BlockClosed, BobClosed, Closed, Done, Event, EveScored, Frame, Opened, Probed, Stop
from .progress import Progress
from .schedule import Schedule
from .settings import ALICE, BOB
from .tally import Tally

_FRAMES_IN_HAND = 2
_LIVE_SLACK_S = 0.25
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
        attack: str = "",
    ) -> None:
        self._schedule, self._names, self._progress, self._wait = schedule, names, progress, wait
        self.tally = Tally(schedule, progress, attack)
        self._controls: dict[str, Link[Event]] = {
            name: switchboard.bind(f"{name}.control", Event) for name in names
        }
        self._events: dict[str, Link[Event]] = {
            name: switchboard.bind(f"{name}.events", Event) for name in names
        }
        self._probed: dict[str, deque[Probed]] = {name: deque() for name in names}
        self._frames_out: deque[Frame] = deque()
        self._opened: set[str] = set()
        self._closed: set[str] = set()
        self._done: set[str] = set()

    def run(self, frames: Iterator[Frame], carry_on: Callable[[], bool], *, is_live: bool) -> None:
        """Run until the frames are used up, or `carry_on` says to stop. It is asked often, and may raise."""
        schedule, count = self._schedule, len(self._names)
        most_out = (
            _FRAMES_IN_HAND + (schedule.frames_ahead + math.ceil(_LIVE_SLACK_S / schedule.frame_s)) * is_live
        )
        is_stopping, heard_at = False, time.monotonic()
        while len(self._done & self._closed) < count:
            may_go_on = carry_on()
            if len(self._opened) < count and not may_go_on:
                return
            while len(self._opened) == count and not is_stopping and len(self._frames_out) < most_out:
                is_stopping = not self._order(next(frames, None) if may_go_on else None)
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
        while self._frames_out and all(self._probed.values()):
            reports = {name: probed.popleft() for name, probed in self._probed.items()}
            self.tally.add_frame(self._frames_out.popleft(), reports)
        return bool(arrived)

    def close(self) -> None:
        for link in [*self._controls.values(), *self._events.values()]:
            link.close(flush=False)

    def _order(self, frame: Frame | None) -> bool:
        if frame:
            self._frames_out.append(self.tally.stamp(frame))
        for control in self._controls.values():
            if control.can_send:  # a node that has died must not block; its death is noticed elsewhere
                control.send(self._frames_out[-1] if frame else Stop())
        return frame is not None

    def _note(self, name: str, event: Event) -> None:
        match event:
            case Opened():
                self._opened.add(name)
                self._progress.radios[name] = event.identity
                self._progress.note("opened", node=name, radio=event.identity)
            case Probed():
                self._probed[name].append(event)
            case BlockClosed() if name == ALICE:
                self.tally.add_block(event)
            case BobClosed() if name == BOB:
                self.tally.add_block(event)
            case EveScored() if name == ALICE:
                self._progress.score_eve(event)
            case Closed():
                self._closed.add(name)
                self.tally.add_losses(name, event.losses)
            case Done():
                self._done.add(name)
