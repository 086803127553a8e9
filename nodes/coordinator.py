"""The coordinator hands out the schedule, frame by frame, and collects what the nodes report."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..base import Bits, RunError
from ..keys import Likeness
from ..links import Link, Switchboard, ready
from .messages import BlockClosed, BobClosed, Done, Event, EveScored, Frame, Probed, Stop
from .schedule import Schedule
from .settings import ALICE, BOB, SENDERS

_FRAMES_AHEAD = 2
_POLL_S = 0.05
_SILENCE_S = 180.0  # long enough for a first run to compile its kernels


@dataclass
class EveResult:
    before: Likeness = field(default_factory=Likeness)
    after: Likeness = field(default_factory=Likeness)
    """Once she has used the transcript."""
    keys_recovered: int = 0


@dataclass
class Progress:
    """The run so far. It holds no secret."""

    air_seconds: float = 0.0
    sent: int = 0
    paired: int = 0
    snr_db: float | None = None
    blocks: list[BlockClosed] = field(default_factory=list)
    """Those that both ends have closed."""
    bob: Likeness = field(default_factory=Likeness)
    eves: dict[str, EveResult] = field(default_factory=dict)

    @property
    def secret_bits(self) -> int:
        return sum(block.key_bits for block in self.blocks)


class Coordinator:
    def __init__(self, schedule: Schedule, eves: Sequence[str], switchboard: Switchboard) -> None:
        self._schedule = schedule
        self._names = [*SENDERS, *eves]
        self._controls: dict[str, Link[Event]] = {
            n: switchboard.bind(f"{n}.control", Event) for n in self._names
        }
        self._events: dict[str, Link[Event]] = {
            n: switchboard.bind(f"{n}.events", Event) for n in self._names
        }
        self._probed: dict[str, deque[Probed]] = {name: deque() for name in self._names}
        self._alice_closed: deque[BlockClosed] = deque()
        self._bob_closed: dict[int, BobClosed] = {}
        self._done: set[str] = set()
        self._frames_out = 0
        self.progress = Progress(eves={eve: EveResult() for eve in eves})

    def run(self, duration_s: float, carry_on: Callable[[Progress], bool]) -> None:
        """Run until the time is up, or `carry_on` says to stop. It is asked often, and may raise."""
        frames, is_stopping, heard_at = self._schedule.frames(duration_s), False, time.monotonic()
        outbox: dict[str, deque[Frame | Stop]] = {name: deque() for name in self._names}
        while len(self._done) < len(self._names):
            may_go_on = carry_on(self.progress)
            while not is_stopping and self._frames_out < _FRAMES_AHEAD:
                probes = next(frames, None) if may_go_on else None
                order = self._frame(probes) if probes else Stop()
                is_stopping, self._frames_out = not probes, self._frames_out + 1
                for waiting in outbox.values():
                    waiting.append(order)
            for name, waiting in outbox.items():  # a node that has not joined, or has died, must not block
                while waiting and self._controls[name].can_send:
                    self._controls[name].send(waiting.popleft())
            if self.collect(_POLL_S / 10 if any(outbox.values()) else _POLL_S):
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > _SILENCE_S:
                late = [name for name in self._names if name not in self._done and not self._probed[name]]
                raise RunError(f"nothing was heard from {', '.join(late)} for {_SILENCE_S:.0f} s")

    def collect(self, timeout_s: float) -> bool:
        """Take in the reports that arrive within the time, and tell whether there were any."""
        senders = {link: name for links in (self._controls, self._events) for name, link in links.items()}
        arrived = ready(list(senders), timeout_s)
        for link in arrived:
            self._note(senders[link], link.receive())
        while all(self._probed.values()):
            self._close_frame({name: reports.popleft() for name, reports in self._probed.items()})
        while self._alice_closed and (
            not self._alice_closed[0].plan or self._alice_closed[0].block in self._bob_closed
        ):
            self._close_block(self._alice_closed.popleft())
        return bool(arrived)

    def close(self) -> None:
        for link in [*self._controls.values(), *self._events.values()]:
            link.close(flush=False)

    def _frame(self, probes: range) -> Frame:
        seeds = {sender: secrets.token_bytes(32) for sender in SENDERS if self._schedule.has_symbols}
        return Frame(probes.start, len(probes), seeds)

    def _note(self, name: str, event: Event) -> None:
        match event:
            case Probed():
                self._probed[name].append(event)
            case BlockClosed():
                self._alice_closed.append(event)
            case BobClosed():
                self._bob_closed[event.block] = event
            case EveScored():
                result = self.progress.eves[event.eve]
                result.before += event.before
                result.after += event.after
                result.keys_recovered += event.has_key
            case Done():
                self._done.add(name)

    def _close_frame(self, reports: dict[str, Probed]) -> None:
        progress = self.progress
        heard: list[Bits] = [np.frombuffer(reports[name].heard, np.uint8) for name in SENDERS]
        progress.paired += int(np.bitwise_count(heard[0] & heard[1]).sum())
        progress.sent, progress.snr_db = reports[ALICE].end, reports[BOB].snr_db
        progress.air_seconds = progress.sent / self._schedule.probing.rate_hz
        self._frames_out -= 1

    def _close_block(self, block: BlockClosed) -> None:
        if bob := self._bob_closed.pop(block.block, None):
            if bob.key_bits != block.key_bits:
                raise RunError(f"only one end confirmed block {block.block}")
            self.progress.bob += bob.likeness
        self.progress.blocks.append(block)
