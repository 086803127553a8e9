"""Alice: she plans each block, counts it, and leads its discussion."""

import queue
from collections.abc import Callable
from dataclasses import astuple, replace

import msgspec
import numpy as np

from ..base import Flags, Floats, Ints
from ..keys import AliceEnd, Ledger, Levels, Source, count_surprisal, reasons
from ..keys.figures import compare
from ..keys.messages import Close, unpack
from ..keys.quantizers import quantize_columns
from ..keys.reconciliation import OverBudgetError
from ..keys.reduction import PLAN_BITS, reduce_fading
from ..links import Link
from ..radio import Radio
from ..traces import RunFolder, TranscriptWriter
from .messages import BlockClosed, Done, EveScored, Finished, Guess, Heard, Overheard, Plan, decode_public
from .planner import Block, Planner
from .probe_log import ProbeLog
from .prober import Measurements, start_probing
from .schedule import Schedule
from .settings import BOB, SENDERS, NodeSetup

_LEAST_COVERAGE = 0.25
_NOISE_BITS = 3.0  # what reconciling a symbol takes when the channel is reciprocal
_QUEUED_FRAMES = 32  # when it is full, a free-running simulation waits for her


def run_alice(setup: NodeSetup, open_radio: Callable[[], Radio], folder: RunFolder) -> None:
    frames: queue.Queue[Measurements | None] = queue.Queue(_QUEUED_FRAMES)
    probing = start_probing(setup, open_radio, frames.put)
    Alice(setup, folder).run(frames.get)
    probing.join()


class Alice:
    def __init__(self, setup: NodeSetup, folder: RunFolder) -> None:
        self._setup, self._folder, switchboard = setup, folder, setup.switchboard
        schedule = Schedule(setup.radio, setup.probing)
        self._log = ProbeLog(schedule)
        self._bob: Link[bytes] = switchboard.bind("discussion", bytes)
        self._events: Link[None] = switchboard.connect(f"{setup.name}.events", None)
        self._taps: dict[str, Link[Guess]] = {
            eve: switchboard.bind(f"{eve}.tap", Guess) for eve in setup.eves
        }
        self._feeds = {eve: switchboard.bind(f"{eve}.feed", Measurements) for eve in setup.eves}
        self._eve_logs = {eve: ProbeLog(schedule) for eve in setup.eves}
        self._transcript = TranscriptWriter(folder)
        self._owed_bits = 0.0

    def run(self, next_frame: Callable[[], Measurements | None]) -> None:
        planner, number, is_last = Planner(self._log, self._setup.probing), 0, False
        while not is_last:
            frame = next_frame()
            self._log.add(frame)
            is_last = frame is None
            if frame:
                for eve, feed in self._feeds.items():
                    self._eve_logs[eve].add(feed.receive())
            block = planner.next_block(is_last=is_last)
            if block and (block.plan or not is_last or not number):  # a short remainder is not worth a report
                self._close_block(number, block)
                kept = planner.forget(block)
                for log in self._eve_logs.values():
                    log.forget_before(kept)
                number += 1
        self._bob.send(msgspec.msgpack.encode(Finished()))
        for tap in self._taps.values():
            tap.send(Finished())
        self._events.send(Done())
        self._transcript.close()

    def _close_block(self, number: int, block: Block) -> None:
        rate_hz = self._setup.probing.rate_hz
        closed = BlockClosed(
            number, block.probes.start / rate_hz, block.probes.stop / rate_hz, reason=block.reason
        )
        if not (plan := block.plan):
            self._events.send(closed)
            return

        said = [msgspec.msgpack.encode(Plan(number, plan))]
        self._bob.send(said[0])
        said.append(self._bob.receive())
        source, reason = self._gather(block, msgspec.msgpack.decode(said[1], type=Heard))
        fresh = slice(block.history_rows, None)
        symbols, used = source.levels.symbols[fresh], source.used[fresh]
        ledger, worst_eve, key = Ledger(parameters=PLAN_BITS + self._owed_bits), None, b""
        if not reason:
            count = count_surprisal(source, self._setup.keys)
            credit, worst_eve = count.credit(), count.worst_eve
            # Dividing by the block's mean ties its rows together, which costs one of them.
            ledger += credit + Ledger(finite_length_margin=credit.entropy / plan.rows)
            end = AliceEnd(symbols, used, ledger)
            said += self._discuss(end)
            ledger, key = end.ledger, end.key
            if isinstance(end.failure, OverBudgetError):
                reason = reasons.explain_overdraft(count, credit, _NOISE_BITS * used.sum())
            elif end.failure:
                reason = reasons.UNCONFIRMED.format(cause=end.failure)
        else:
            said.append(msgspec.msgpack.encode(Close(confirmed=False)))
            self._bob.send(said[-1])
        # A block that disclosed more than it held has leaked about its neighbours, and the next one pays.
        self._owed_bits = max(ledger.disclosed - max(ledger.entropy - ledger.eve_share, 0), 0)
        ledger = replace(ledger, parameters=ledger.parameters - self._owed_bits)

        self._folder.append_key(self._setup.name, key)
        self._transcript.add(number, map(decode_public, said))
        self._events.send(
            msgspec.structs.replace(
                closed,
                ledger=ledger,
                reason=reason,
                doppler_hz=rate_hz / plan.period / 2,
                rows=plan.rows,
                components=len(plan.orders),
                worst_eve=worst_eve,
            )
        )
        self._score_eves(said, symbols, used, has_key=bool(key))

    def _gather(self, block: Block, heard: Heard) -> tuple[Source, str | None]:
        """The block and its history as the count needs them, and the reason if too little of it is usable."""
        plan, history = block.plan, block.history_rows
        assert plan
        values, own_coverage = reduce_fading(self._log.powers(BOB, block.context), plan, history)
        coverage = {"Alice": own_coverage[history:], "Bob": np.frombuffer(heard.coverage, np.uint8) / 255}
        eves: dict[str, Floats] = {}
        for eve, log in self._eve_logs.items():
            views = [reduce_fading(log.powers(sender, block.context), plan, history) for sender in SENDERS]
            eves[eve] = np.hstack([rows for rows, _ in views])
            coverage[eve] = np.minimum(*(share[history:] for _, share in views))

        # The block is quantized by itself, as Bob does it: a baseline's thresholds depend on the values.
        quantizer, noise = self._setup.keys.build_quantizer(), np.full(values.shape[1], plan.noise)
        parts = [
            quantize_columns(quantizer, part, noise) for part in np.split(values, [history]) if len(part)
        ]
        levels = Levels(*(np.concatenate(arrays) for arrays in zip(*map(astuple, parts), strict=True)))
        used = levels.keep.copy()
        used[:history] = False
        used[history:] &= unpack(heard.keep, used[history:].size).reshape(plan.rows, -1).astype(bool)
        used[history:] &= (np.min(list(coverage.values()), axis=0) >= _LEAST_COVERAGE)[:, None]
        # Probes are lost in fades, so the losses tell Eve something.
        losses = np.column_stack([own_coverage, np.pad(coverage["Bob"], (history, 0), "mean")])
        source = Source(values, levels, used, eves, losses, history)
        if used.any(axis=1).sum() >= 8:
            return source, None
        worst = min(coverage, key=lambda name: coverage[name].mean())
        if worst in eves:
            return source, reasons.EVE_MISSING.format(share=1 - coverage[worst].mean())
        return source, reasons.UNHEARD.format(listener=worst, share=coverage[worst].mean())

    def _discuss(self, end: AliceEnd) -> list[bytes]:
        said: list[bytes] = []
        wire: bytes | None = end.start()
        while wire is not None:
            self._bob.send(wire)
            said.append(wire)
            if end.is_closed:
                break
            said.append(self._bob.receive())
            wire = end.receive(said[-1])
        return said

    def _score_eves(self, said: list[bytes], symbols: Ints, used: Flags, *, has_key: bool) -> None:
        for tap in self._taps.values():
            tap.send(Overheard(said))
        for eve, tap in self._taps.items():
            guess = tap.receive()
            is_exact = has_key and np.array_equal(guess.symbols[used], symbols[used])
            before, after = (
                compare(symbols, guess.position, used),
                compare(symbols, guess.symbols * 1.0, used),
            )
            self._events.send(EveScored(eve, before, after, is_exact))
