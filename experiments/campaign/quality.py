"""Judging a capture from what its nodes logged: clipping, loss, a weak signal, no reciprocity."""

from pathlib import Path

import numpy as np

from ...calibration import Glimpse, Survey, diagnose
from ...nodes import ALICE, BOB, Schedule
from ...traces.run import Run, read_run
from ..experiment import Experiment

_SUBCARRIERS = range(2, 52, 6)
_MOST_LOST = 0.1


def find_problems(folder: Path, experiment: Experiment) -> list[str]:
    run = read_run(folder)
    ends = {"Alice": _glimpse(run, ALICE), "Bob": _glimpse(run, BOB)}
    survey = Survey(ends["Alice"], ends["Bob"], Schedule(experiment.radio, experiment.probing).delay(BOB))
    problems = diagnose(survey)
    listeners = ends | {eve: _glimpse(run, eve) for eve in experiment.eve_names if run.home(eve)}
    for name, glimpse in listeners.items():
        if name not in ends and glimpse.clipped > 0.02:
            problems.append(f"{name}'s receiver clips: lower rx_gain_db there")
        if glimpse.loss > _MOST_LOST:
            problems.append(f"{name} lost {glimpse.loss:.0%} of the probes")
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
