"""Playing a recorded run's IQ back through the same nodes, perhaps with other features or detectors."""

import copy
from collections.abc import Sequence
from pathlib import Path

from ..base import InputError
from ..traces.run import read_run
from .experiment import Experiment
from .recording import Recording
from .validation import apply_override, validate


def load_replay(folders: Sequence[Path], overrides: Sequence[str] = ()) -> tuple[Experiment, Recording]:
    """The arguments for `run_experiment`. It runs on this host alone, and records no IQ."""
    recording = Recording(read_run(*folders))
    table, source = copy.deepcopy(recording.run.manifest.settings), str(folders[0])
    if "probing" not in table:
        raise InputError(f"{source} is not a run with two-way probes, and only those can be replayed")
    recorded = validate(Experiment, table, source)
    if recorded.air.ris:
        raise InputError(f"{source} had a surface, whose samples are not recorded, so it cannot be replayed")
    table |= {"network": None, "on_failure": "stop", "record": table["record"] | {"iq": "none"}}
    table = {section: value for section, value in table.items() if value is not None}
    for override in overrides:
        apply_override(table, override)
    experiment = validate(Experiment, table, source)
    before, after = _on_the_air(recorded), _on_the_air(experiment)
    if changed := [name for name in before if before[name] != after[name]]:
        raise InputError(f"a replay cannot change what was on the air, and {changed[0]} would")
    if experiment.record.iq != "none":
        raise InputError(f"a replay records no IQ, since {source} already holds it; leave out record.iq")
    if experiment.duration_s > recorded.duration_s:
        raise InputError(f"{source} lasted only {recorded.duration_s:g} s; give a shorter duration")
    recording.check(experiment)
    return experiment, recording


def _on_the_air(experiment: Experiment) -> dict[str, object]:
    schedule, probing = experiment.schedule, experiment.probing
    return {
        "the section radio": experiment.radio,
        "probing.rate_hz": probing.rate_hz,
        "probing.hop_hz": probing.hop_hz,
        "probing.feature": schedule.has_symbols,
        "adding or dropping the keyed detector": schedule.guard.is_keyed,
        "probing.turnaround_s": schedule.reply_ticks,
        "the uplink's layout": schedule.uplink
        and (schedule.uplink_burst_ticks, schedule.window, experiment.user_names),
    }
