"""Alice: she plans each block, counts it, and leads its discussion."""

import queue
from collections.abc import Callable

import msgspec
import numpy as np

from ..keys import AliceEnd, Ledger, Source, count_surprisal, reasons
from ..keys.figures import compare
from ..keys.messages import Close, Message, expect, pack
from ..keys.reconciliation import OverBudgetError
from ..keys.reduction import PLAN_BITS
from ..links import Link
from ..traces import RunFolder, TranscriptWriter
from .evidence import gather
from .messages import (
    BlockClosed,
    Done,
    EveScored,
    Finished,
    Guess,
    Heard,
    Outcome,
    Overheard,
    Plan,
    decode_public,
)
from .planner import Barren, Block, Planner
from .probe_log import ProbeLog
from .prober import Measurements
from .radio_loop import OpenRadio, start_probing
from .schedule import Schedule
from .settings import BOB, NodeSetup

_NOISE_BITS = 3.0  # what reconciling a symbol takes when the channel is reciprocal
_QUEUED_FRAMES = 32  # when it is full, a free-running simulation waits for her


def run_alice(setup: NodeSetup, open_radio: OpenRadio, folder: RunFolder) -> None:
    frames: queue.Queue[Measurements | None] = queue.Queue(_QUEUED_FRAMES)
    probing = start_probing(setup, open_radio, frames.put)
    Alice(setup, folder).run(frames.get)
    probing.join()


class Alice:
    """She takes frames strictly in order, so that a block's bounds do not depend on how fast anything ran."""

    def __init__(self, setup: NodeSetup, folder: RunFolder) -> None:
        self._setup, self._folder, switchboard = setup, folder, setup.switchboard
        schedule = Schedule(setup.radio, setup.probing)
        self._log = ProbeLog(schedule)
        self._eve_logs = {eve: ProbeLog(schedule) for eve in setup.eves}
        self._bob: Link[bytes] = switchboard.bind("discussion", bytes)
        self._events: Link[None] = switchboard.connect(f"{setup.name}.events", None)
        self._taps: dict[str, Link[Guess]] = {
            eve: switchboard.bind(f"{eve}.tap", Guess) for eve in setup.eves
        }
        self._feeds = {eve: switchboard.bind(f"{eve}.feed", Measurements) for eve in setup.eves}
        self._transcript = TranscriptWriter(folder)
        self._said: list[bytes] = []
        self._blocks, self._keys = setup.first_block, 0
        self._owed_bits = 0.0

    def run(self, next_frame: Callable[[], Measurements | None]) -> None:
        planner = Planner(self._log, self._setup.probing)
        frequency_hz = self._setup.radio.frequency_hz
        while frame := next_frame():
            if frame[BOB].frequency_hz != frequency_hz:
                frequency_hz = frame[BOB].frequency_hz
                self._close_remainder(planner)
                planner.start_afresh()
            self._log.add(frame)
            for eve, feed in self._feeds.items():
                self._eve_logs[eve].add(feed.receive())
            if block := planner.next_block(is_last=False):
                self._close(block)
                for log in (self._log, *self._eve_logs.values()):
                    log.forget_before(planner.history_start)
        self._close_remainder(planner)
        self._bob.send(msgspec.msgpack.encode(Finished()))
        for tap in self._taps.values():
            tap.send(Finished())
        self._transcript.close()
        self._events.send(Done())

    def _close_remainder(self, planner: Planner) -> None:
        last = planner.next_block(is_last=True)
        if last and (
            isinstance(last, Block) or self._blocks == self._setup.first_block
        ):  # else not worth a report
            self._close(last)

    def _close(self, block: Block | Barren) -> None:
        if isinstance(block, Barren):
            self._report(block, Outcome(reason=block.reason))
            return
        self._said = []
        self._say(Plan(self._blocks, block.plan, pack(block.is_covered)))
        heard = expect(decode_public(self._hear()), Heard)
        source, reason = gather(block, heard, self._eve_logs, self._setup.keys)
        ledger = Ledger(parameters=PLAN_BITS, finite_length_margin=self._owed_bits)
        if reason:
            self._say(Close(confirmed=False))
            outcome = Outcome(ledger, reason)
        else:
            outcome = self._agree(source, ledger)
        # A block that disclosed more than it held has leaked about its neighbours, and the next one pays.
        held_bits = outcome.ledger.entropy - outcome.ledger.eve_share
        self._owed_bits = max(self._owed_bits + outcome.ledger.disclosed - held_bits, 0)
        self._transcript.add(self._blocks, map(decode_public, self._said))
        self._report(block, outcome)
        self._score_eves(source, has_key=outcome.ledger.key > 0)

    def _agree(self, source: Source, ledger: Ledger) -> Outcome:
        fresh = slice(source.history_rows, None)
        count = count_surprisal(source, self._setup.keys)
        credit = count.credit()
        # Dividing by the block's mean ties its rows together, which costs one of them.
        ledger += credit + Ledger(finite_length_margin=credit.entropy / source.used.any(axis=1).sum())
        end = AliceEnd(source.levels.symbols[fresh], source.used[fresh], ledger, is_training=self._keys < 2)
        self._say(end.start())
        while not end.is_closed:
            if reply := end.receive(self._hear()):
                self._say(reply)
        self._folder.append_key(self._setup.name, end.key)
        self._keys += bool(end.key)
        reason = None
        if isinstance(end.failure, OverBudgetError):
            reason = reasons.explain_overdraft(count, credit, _NOISE_BITS * source.used.sum())
        elif end.failure:
            reason = reasons.UNCONFIRMED.format(cause=end.failure)
        return Outcome(end.ledger, reason, count.worst_eve)

    def _say(self, message: Message | bytes) -> None:
        self._said.append(message if isinstance(message, bytes) else msgspec.msgpack.encode(message))
        self._bob.send(self._said[-1])

    def _hear(self) -> bytes:
        self._said.append(self._bob.receive())
        return self._said[-1]

    def _report(self, block: Block | Barren, outcome: Outcome) -> None:
        start_s, end_s = (
            probe / self._setup.probing.rate_hz for probe in (block.probes.start, block.probes.stop)
        )
        plan = block.plan if isinstance(block, Block) else None
        self._events.send(BlockClosed(self._blocks, start_s, end_s, plan, outcome))
        self._blocks += 1

    def _score_eves(self, source: Source, *, has_key: bool) -> None:
        symbols, used = source.levels.symbols[source.history_rows :], source.used[source.history_rows :]
        for tap in self._taps.values():
            tap.send(Overheard(self._said))
        for eve, tap in self._taps.items():
            guess = tap.receive()
            before, after = (compare(symbols, view, used) for view in (guess.position, guess.symbols * 1.0))
            is_exact = has_key and np.array_equal(guess.symbols[used], symbols[used])
            self._events.send(EveScored(eve, before, after, is_exact))
