"""Distilling a run's logged probes again, by the plans and under the limits of a live run.

A table of powers does not show how many taps a channel has. The logged complex CSI does, so a run's folder
goes through the nodes' own planner instead of the reduction for unknown traces.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ..base import Ints
from ..keys import BobEnd, Distilled, KeySettings, Likeness, discuss, reasons
from ..keys.figures import compare
from ..keys.messages import pack
from ..keys.reconciliation import ModelOfAlice
from ..keys.reduction import Findings
from ..nodes import ALICE, BOB, SENDERS, Schedule
from ..nodes.account import Account
from ..nodes.appraisal import Appraisal, appraise
from ..nodes.hearing import sized_to
from ..nodes.listener import follow_plan
from ..nodes.messages import Heard, Measured, Plan
from ..nodes.planner import Barren, Block, Planner
from ..nodes.probe_log import ProbeLog
from ..radio import SUBCARRIERS
from ..traces.run import Run, complex_values, logged_powers
from .experiment import Experiment
from .validation import validate

_UNDER_RIS = "under a RIS threat only a live run gives a key, since it needs whole bursts and logs only CSI"
_UNLOGGED_S = 1.0  # a crash may have cost this much of the events, and with them an alarm


def distill_run(run: Run, feature: str, keys: KeySettings) -> Distilled:
    if keys.ris or run.manifest.settings["keys"].get("ris"):
        return Distilled(reason=_UNDER_RIS)
    settings = {name: value for name, value in run.manifest.settings.items() if name != "keys"}
    if ":" in settings["probing"]["feature"]:  # the user's own, which is not needed and may not be here
        settings["probing"] = settings["probing"] | {"feature": feature}
    experiment = validate(Experiment, settings, str(run.folders[0]))
    schedule, nodes = (
        experiment.schedule,
        {name: _Logged(run, name) for name in (*SENDERS, *experiment.eve_names)},
    )
    distiller = _Distiller(keys, experiment.eve_names)
    for stretch in _clean_stretches(run, schedule):
        logs = {name: ProbeLog(schedule) for name in nodes}
        planner, step = (
            Planner(logs[ALICE], schedule.probing),
            math.ceil(schedule.frame_s * schedule.probing.rate_hz),
        )
        for start in range(0, len(stretch), step):
            for name, logged in nodes.items():
                logs[name].add(logged.frame(stretch[start : start + step], start, feature))
            if block := planner.next_block(logs[ALICE].end, is_last=start + step >= len(stretch)):
                distiller.add(block, logs)
                for log in logs.values():
                    log.forget_before(planner.history_start)
    return distiller.result


def _clean_stretches(run: Run, schedule: Schedule) -> Iterator[range]:
    """Probes of one session, on one frequency, that every detector has passed."""
    table, rate_hz = run.probes(ALICE, ["probe", "session", "frequency_hz"]), schedule.probing.rate_hz
    probes, sessions, frequencies_hz = (column.to_numpy() for column in table.columns)
    is_clean = np.ones(len(probes), bool)
    for alarm in run.stretches("alarm"):
        end = np.inf if alarm["end_s"] is None else round(alarm["end_s"] * rate_hz)
        is_clean &= (probes < round(alarm["struck_from_s"] * rate_hz)) | (probes >= end)
    is_finished = any(event["event"] == "finished" and not event.get("error") for event in run.events())
    is_cut = np.diff(sessions) != 0
    unvetted_ends = [*probes[:-1][is_cut], *([] if is_finished else probes[-1:])]
    for end in unvetted_ends:
        is_clean &= (probes <= end - schedule.unvetted - _UNLOGGED_S * rate_hz) | (probes > end)
    breaks = np.flatnonzero(is_cut | (np.diff(frequencies_hz) != 0) | np.diff(is_clean)) + 1
    for start, stop in itertools.pairwise([0, *breaks, len(probes)]):
        if is_clean[start]:
            yield range(probes[start], probes[stop - 1] + 1)


class _Logged:
    """One node's table. An Eve without one has lost every probe, so that losing it cannot raise a key."""

    def __init__(self, run: Run, node: str) -> None:
        self._table = run.probes(node) if node in SENDERS else run.table(node, "probes")
        self._rows: dict[str, tuple[Ints, Ints]] = {}
        for sender in (sender for sender in SENDERS if sender != node):
            self._rows[sender] = np.zeros(0, int), np.zeros(0, int)
            if self._table is not None:
                rows = np.flatnonzero(self._table["sender"].to_numpy() == sender)
                probes, firsts = np.unique(self._table["probe"].to_numpy()[rows], return_index=True)
                self._rows[sender] = probes, rows[firsts]

    def frame(self, probes: range, first: int, feature: str) -> dict[str, Measured]:
        """They are numbered again from `first`."""
        measured = {}
        for sender, (numbers, rows) in self._rows.items():
            shape, found = (
                (len(probes), len(SUBCARRIERS)),
                slice(*np.searchsorted(numbers, [probes.start, probes.stop])),
            )
            csi, power = np.full(shape, np.nan, np.complex64), np.full(shape, np.nan, np.float32)
            noise = np.full(len(probes), np.nan, np.float32)
            if self._table is not None and len(wanted := rows[found]):
                part, places = (
                    self._table.slice(wanted.min(), np.ptp(wanted) + 1),
                    numbers[found] - probes.start,
                )
                wanted = wanted - wanted.min()
                csi[places], power[places] = complex_values(part, "csi")[wanted], logged_powers(part)[wanted]
                noise[places] = part["noise"].to_numpy()[wanted]
            features = power if feature == "csi" else power.mean(axis=1, keepdims=True)
            measured[sender] = Measured(first, 0.0, features, sized_to(csi, power), noise)
        return measured


@dataclass
class _Distiller:
    """Both ends of every block, in one process."""

    keys: KeySettings
    eves: tuple[str, ...]

    def __post_init__(self) -> None:
        self.result = Distilled(reason=reasons.TOO_SHORT)
        self._account, self._model, self._longest, self._made = Account(), ModelOfAlice(), 0, 0

    def add(self, block: Block | Barren, logs: dict[str, ProbeLog]) -> None:
        reason = block.reason if isinstance(block, Barren) else self._agree(block, logs)
        if len(block.probes) > self._longest:  # the longest block speaks for the run
            self._longest, self.result = len(block.probes), replace(self.result, reason=reason)
            if isinstance(block, Block):
                findings = Findings(probes_per_row=block.plan.period)
                self.result = replace(self.result, findings=findings, components=len(block.plan.orders))

    def _agree(self, block: Block, logs: dict[str, ProbeLog]) -> str | None:
        so_far = self.result
        plan = Plan(len(so_far.transcripts), block.plan, pack(block.is_covered), False)
        estimate, levels, coverage = follow_plan(logs[BOB], ALICE, plan, self.keys)
        heard = Heard(np.rint(255 * coverage).astype(np.uint8).tobytes(), pack(levels.keep))
        appraisal = appraise(block, heard, {eve: logs[eve] for eve in self.eves}, self.keys)
        reason, symbols, used = appraisal.reason, appraisal.symbols, appraisal.used
        said, ledger = [msgspec.msgpack.encode(message) for message in (plan, heard)], self._account.open()
        if count := appraisal.count:
            alice = appraisal.alice_end(self._account.open(count), is_training=self._made < 2)
            bob = BobEnd(estimate, self._model)
            said += discuss(alice, bob)
            ledger, reason = alice.ledger, appraisal.explain(alice.failure)
            self._made += bool(alice.key)
            so_far = replace(
                so_far,
                alice_key=so_far.alice_key + alice.key,
                bob_key=so_far.bob_key + bob.key,
                predictor=count.predictor,
                worst_eve=count.worst_eve,
                bob=(so_far.bob or Likeness()) + compare(symbols, estimate.position, used),
                eves={
                    eve: so_far.eves.get(eve, Likeness()) + self._overheard(logs[eve], plan, heard, appraisal)
                    for eve in self.eves
                },
            )
        self._account.close(ledger)
        self.result = replace(so_far, ledger=so_far.ledger + ledger, transcripts=[*so_far.transcripts, said])
        return reason

    def _overheard(self, log: ProbeLog, plan: Plan, heard: Heard, appraisal: Appraisal) -> Likeness:
        """An Eve's likeness to Alice, from the better of the two directions that she heard."""
        views = (follow_plan(log, sender, plan, self.keys, heard.shares > 0, end=0) for sender in SENDERS)
        likenesses = [
            compare(appraisal.symbols, estimate.position, appraisal.used)
            for estimate, _, coverage in views
            if coverage.any()
        ]
        return max(likenesses, key=lambda likeness: likeness.correlation, default=Likeness())
