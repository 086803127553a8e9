"""Judging a capture from what its nodes logged: clipping, loss, a weak signal, no reciprocity."""

from pathlib import Path

import numpy as np

from ...calibration import Glimpse, Survey, diagnose
from ...nodes import ALICE, BOB, SENDERS
from ...traces.run import Run, read_run
from ..experiment import Experiment
from ..summary import Summary
from .journal import Status

_SUBCARRIERS = range(2, 52, 6)
_MOST_LOST = 0.1
_MOST_CLIPPED = 0.02


def judge(folder: Path, experiment: Experiment, summary: Summary) -> tuple[Status, list[str]]:
    """A capture that ran to its end. Rows that were not logged fail it, and IQ that was not only flags it."""
    losses = {node: lost for node, lost in summary["unwritten"].items() if lost["rows"] or lost["samples"]}
    problems = [f"{node} could not log it all: {lost['cause']}" for node, lost in losses.items()]
    if any(lost["rows"] for lost in losses.values()):
        return "failed", problems
    problems += find_problems(folder, experiment)
    if experiment.network:  # Bob's log is on his host, so only the outcome shows what he heard
        if (lost := 1 - summary["probes"] / summary["probes_sent"]) > 2 * _MOST_LOST:
            problems.append(f"{lost:.0%} of the probes were lost one way or the other")
        if summary["reason"] and not problems:
            problems.append(f"no key: {summary['reason']}")
    return "flagged" if problems else "good", problems


def find_problems(folder: Path, experiment: Experiment) -> list[str]:
    """From the logs that are on this host, so far."""
    run = read_run(folder)
    local = [ALICE] if experiment.network else [*SENDERS, *experiment.eve_names]
    glimpses = {node: _glimpse(run, node) for node in local}
    if BOB in glimpses:
        problems = diagnose(Survey(glimpses[ALICE], glimpses[BOB], experiment.schedule.delay(BOB)))
    else:
        problems = [
            text for text in diagnose(Survey(glimpses[ALICE], glimpses[ALICE], 0)) if "Bob" not in text
        ]
    for node, glimpse in glimpses.items():
        if node not in SENDERS and glimpse.clipped > _MOST_CLIPPED:
            problems.append(f"{node.title()}'s receiver clips: lower rx_gain_db there")
        if glimpse.loss > _MOST_LOST:
            problems.append(f"{node.title()} lost {glimpse.loss:.0%} of the probes")
    return problems


def _glimpse(run: Run, node: str) -> Glimpse:
    """With only what a diagnosis reads."""
    parts = [[f"csi_{part}_{index}" for index in _SUBCARRIERS] for part in ("re", "im")]
    table = run.probes(node, ["probe", "noise", "peak", *parts[0], *parts[1]])
    power = sum(np.array([table[name].to_numpy() for name in names]).T ** 2 for names in parts)
    noise, nothing = table["noise"].to_numpy(), np.zeros(0)
    is_heard = ~np.isnan(noise)
    return Glimpse(
        probes=len(table),
        sequence=table["probe"].to_numpy()[is_heard],
        power=np.asarray(power)[is_heard],
        noise=noise[is_heard],
        offset_subcarriers=nothing,
        arrival_ticks=nothing,
        peak=table["peak"].to_numpy(),
        quiet=nothing + 0j,
        impropriety=nothing + 0j,
        doubled_phase=nothing + 0j,
    )
