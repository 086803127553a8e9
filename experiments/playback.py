"""A recorded run as the snapshots that its dashboard would have shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..base import Floats, InputError
from ..nodes import ALICE, BOB, SENDERS, Moment, Reading
from ..traces.run import Run, complex_values, read_run
from .experiment import Experiment
from .show import KeyShow
from .stage import SHOW_PERIOD_S
from .toml_files import ROADSIDE
from .validation import validate

_LONGEST_S = 4 * 3600


def recorded_snapshots(folder: Path) -> Iterable[Mapping[str, Any]]:
    run = read_run(folder)
    if ROADSIDE in run.manifest.settings:
        from . import roadside

        return roadside.recorded_snapshots(run)
    experiment = validate(Experiment, run.manifest.settings, str(folder))
    run.check_has_events()
    events = run.events()
    if (end_s := max((event["time_s"] for event in events), default=0)) > _LONGEST_S:
        raise InputError(
            f"{folder} holds {end_s / 3600:.1f} hours, and the dashboard plays up to {_LONGEST_S // 3600}"
        )
    return _snapshots(run, experiment, events)


def _snapshots(run: Run, experiment: Experiment, events: list[dict[str, Any]]) -> Iterator[Mapping[str, Any]]:
    show = KeyShow(experiment, run.folders[0].resolve().name, [], is_replay=False)
    moments: defaultdict[int, list[Moment]] = defaultdict(list)
    for step, moment in (*_channel_moments(run, experiment), *_verdict_moments(run)):
        moments[step].append(moment)
    due: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    for event in events:
        due[int(_step(_happened_s(event)))].append(event)
    last = max([*moments, *due], default=-1)
    for step in range(last + 1):
        show.add(due.pop(step, ()), moments.pop(step, ()))
        yield show.snapshot(
            min((step + 1) * SHOW_PERIOD_S, experiment.duration_s), {}, is_finished=step == last
        )


def _happened_s(event: Mapping[str, Any]) -> float:
    """A free-running air is well ahead by the time that a block, an alarm or an attack is logged."""
    return float(event.get("end_s") or event.get("start_s", event["time_s"]))


def _channel_moments(run: Run, experiment: Experiment) -> Iterator[tuple[int, Moment]]:
    for name in experiment.nodes:
        for part in run.parts(name, "probes"):
            is_shown = part["sender"].to_numpy() == (BOB if name == ALICE else ALICE)
            times_s = part["probe"].to_numpy()[is_shown] / experiment.probing.rate_hz
            csi, noise = complex_values(part, "csi")[is_shown], part["noise"].to_numpy()[is_shown]
            for step, rows in _by_step(times_s):
                yield step, Moment(times_s[rows], {name: Reading.of(csi[rows], noise[rows])}, {})


def _verdict_moments(run: Run) -> Iterator[tuple[int, Moment]]:
    for name in SENDERS:
        for part in run.parts(name, "verdicts"):
            detectors, times_s, margins_db = (
                part[key].to_numpy() for key in ("detector", "time_s", "margin_db")
            )
            for detector in dict.fromkeys(detectors):
                theirs = np.flatnonzero(detectors == detector)
                for step, rows in _by_step(times_s[theirs]):
                    verdicts = (times_s[theirs[rows]], margins_db[theirs[rows]])
                    yield step, Moment(times_s[:0], {}, {(detector, name): verdicts})


def _step(times_s: Floats | float) -> np.ndarray:
    return np.asarray(np.maximum(np.ceil(np.divide(times_s, SHOW_PERIOD_S) - 1e-6) - 1, 0), int)


def _by_step(times_s: Floats) -> Iterator[tuple[int, slice]]:
    steps, firsts = np.unique(_step(times_s), return_index=True)
    return zip(steps.tolist(), map(slice, firsts, [*firsts[1:], len(times_s)]), strict=False)
