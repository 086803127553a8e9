"""Alice's side of each block: she counts it, leads its discussion with Bob, and scores the Eves."""

from collections.abc import Mapping

import msgspec
import numpy as np

from ..keys import Ledger
from ..keys.figures import compare
from ..keys.messages import Close, Message, expect, pack
from ..links import Link
from ..traces import RunFolder, TranscriptWriter
from .account import Account
from .appraisal import Appraisal, appraise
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
from .planner import Barren, Block
from .probe_log import ProbeLog
from .settings import BOB
from .setup import NodeSetup


class Discussion:
    def __init__(self, setup: NodeSetup, folder: RunFolder, eve_logs: Mapping[str, ProbeLog]) -> None:
        self._setup, self._folder, self._eve_logs, switchboard = setup, folder, eve_logs, setup.switchboard
        self._bob: Link[bytes] = switchboard.bind("discussion", bytes)
        self._events: Link[None] = switchboard.connect(f"{setup.name}.events", None)
        self._taps: dict[str, Link[dict[str, Guess]]] = {
            eve: switchboard.bind(f"{eve}.tap", dict[str, Guess]) for eve in setup.eves
        }
        self._transcript = TranscriptWriter(folder)
        self._said: list[bytes] = []
        self._blocks, self._keys = setup.first_block, 0
        self._account, self._renews_at = Account(), 0.0
        self.end = 0
        """The sequence number after the last block's probes."""

    def close(self, block: Block | Barren) -> None:
        if isinstance(block, Barren):
            self._report(block, Outcome(reason=block.reason))
            return
        self._said = []
        renews = self._setup.schedule.guard.is_keyed and block.probes.stop >= self._renews_at
        self._say(Plan(self._blocks, block.plan, pack(block.is_covered), renews))
        heard = expect(decode_public(self._hear()), Heard)
        appraisal = appraise(block, heard, self._eve_logs, self._setup.keys)
        if appraisal.reason:
            self._say(Close(confirmed=False))
            outcome = Outcome(self._account.open(), appraisal.reason)
        else:
            outcome = self._agree(appraisal, renews=renews)
        if outcome.ledger.spent:
            schedule = self._setup.schedule
            self._renews_at = block.probes.stop + schedule.guard.renew_s * schedule.probing.rate_hz
        self._account.close(outcome.ledger)
        self._transcript.add(self._blocks, map(decode_public, self._said))
        self._report(block, outcome)
        self._score_eves(appraisal, has_key=outcome.ledger.key > 0)

    def finish(self) -> None:
        self._bob.send(msgspec.msgpack.encode(Finished()))
        for tap in self._taps.values():
            tap.send(Finished())
        self._transcript.close()
        self._events.send(Done())

    def _agree(self, appraisal: Appraisal, *, renews: bool) -> Outcome:
        assert appraisal.count
        end = appraisal.alice_end(self._account.open(appraisal.count), is_training=self._keys < 2)
        self._say(end.start())
        while not end.is_closed:
            if reply := end.receive(self._hear()):
                self._say(reply)
        key = self._setup.pilot_keys.renew(BOB, end.key) if renews else end.key
        self._folder.append_key(self._setup.name, key)
        self._keys += bool(key)
        reason, spent = appraisal.explain(end.failure), 8 * (len(end.key) - len(key))
        return Outcome(end.ledger + Ledger(spent=spent, key=-spent), reason, appraisal.count.worst_eve)

    def _say(self, message: Message | bytes) -> None:
        self._said.append(message if isinstance(message, bytes) else msgspec.msgpack.encode(message))
        self._bob.send(self._said[-1])

    def _hear(self) -> bytes:
        self._said.append(self._bob.receive())
        return self._said[-1]

    def _report(self, block: Block | Barren, outcome: Outcome) -> None:
        rate_hz, probes = self._setup.schedule.probing.rate_hz, block.probes
        plan = block.plan if isinstance(block, Block) else None
        self._events.send(
            BlockClosed(self._blocks, probes.start / rate_hz, probes.stop / rate_hz, plan, outcome)
        )
        self._blocks, self.end = self._blocks + 1, probes.stop

    def _score_eves(self, appraisal: Appraisal, *, has_key: bool) -> None:
        symbols, used = appraisal.symbols, appraisal.used
        for tap in self._taps.values():
            tap.send(Overheard(self._said))
        for eve, tap in self._taps.items():
            guesses = tap.receive().items()
            before = {sender: compare(symbols, guess.position, used) for sender, guess in guesses}
            after = {sender: compare(symbols, guess.symbols * 1.0, used) for sender, guess in guesses}
            is_exact = any(np.array_equal(guess.symbols[used], symbols[used]) for _, guess in guesses)
            self._events.send(EveScored(eve, before, after, has_key and is_exact))
