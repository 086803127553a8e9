"""A live run of the roadside unit: its folder, its process and the road's, and its summary."""

import contextlib
import secrets
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ...air.road import ROAD, detector_for, load_attacker, serve_road, usable_recordings
from ...base import Advance, PlsbenchError, ignore_progress
from ...links import Switchboard
from ...models.roadside import FusedDetector, Limit, TrackLogic
from ...nodes.roadside import RSU, run_roadside_unit
from ...radio import ArrayRadio, SimulatedArray, open_radar, switch_off
from ...traces import RunFolder
from ...traces.run import Losses, Manifest, write_manifest
from ..processes import Processes, interruptions
from ..session import choose_seed
from ..stage import Stage
from ..summary import FORMAT, Summary
from .experiment import RoadsideExperiment
from .leader import lead
from .show import RoadsideShow


def run_roadside(
    experiment: RoadsideExperiment,
    out: Path | None = None,
    stage: Stage | None = None,
    *,
    seed: int | None = None,
    label: str = "roadside",
    advance: Advance = ignore_progress,
) -> Summary:
    """Write the tracks, echoes, verdicts and summary to a new folder, and return the summary.

    `seed` governs the simulated road. Ctrl-C ends the run after the slot in hand. If a process fails, the
    summary is written before the error is raised.
    """
    unit, seed = experiment.roadside, choose_seed(seed)
    RunFolder.check_free(out)
    if stage:
        experiment = experiment.model_copy(
            update={"road": experiment.road.model_copy(update={"paced": True})}
        )
    limits = _check_models(experiment, advance)
    folder, show = RunFolder.create(out, label, owners=()), RoadsideShow(experiment, label)
    settings, shown_seed = experiment.model_dump(mode="json"), seed if unit.is_simulated else None
    write_manifest(folder.path, Manifest(secrets.token_hex(8), (RSU,), settings, shown_seed))
    started, farewell, failure = time.monotonic(), None, None
    with interruptions() as signals:
        try:
            with _started(experiment, limits, seed, folder) as (processes, switchboard):
                farewell = lead(experiment, processes, switchboard, folder, show, stage, signals, advance)
        except PlsbenchError as error:
            failure = error
    if stage:
        stage.show(show.snapshot("finished"))
    summary = {
        "summary_format": FORMAT,
        "mode": "array" if unit.is_array else "doppler",
        **show.tally.summary(),
        "thresholds": {test: limit.threshold for test, limit in limits.items()},
        "radio": {"identity": show.radio, **(asdict(farewell.faults) if farewell else {})},
        "unrecorded": asdict(farewell.losses if farewell else Losses()),
        "slots_over_budget": max(show.tally.counts["slots"] - unit.echo_slots, 0),
        "wall_seconds": time.monotonic() - started,
        "interrupted": bool(signals),
        "seed": shown_seed,
        "settings": settings,
        "error": str(failure) if failure else None,
        "out": str(folder.path),
    }
    folder.write_json("summary.json", summary)
    if failure:
        raise failure
    return summary


def _check_models(experiment: RoadsideExperiment, advance: Advance) -> dict[str, Limit]:
    """Refuse a bad file before a folder is made, and give the detector's thresholds."""
    if not experiment.roadside.is_simulated:
        return {}
    scene = experiment.scene()
    load_attacker(scene.spoofer.attacker, scene.spoofer.model)
    if not scene.sensing.is_array:
        if scene.road.tracks:
            usable_recordings(scene.road.tracks, scene)
        return {}
    return dict(detector_for(scene, experiment.roadside.detector, advance).limits)


@contextlib.contextmanager
def _started(
    experiment: RoadsideExperiment, limits: dict[str, Limit], seed: int, folder: RunFolder
) -> Iterator[tuple[Processes, Switchboard]]:
    unit, processes = experiment.roadside, Processes()
    try:
        with tempfile.TemporaryDirectory(prefix="plsbench-") as sockets, processes:
            switchboard = Switchboard(Path(sockets))
            if unit.is_simulated:
                processes.start(ROAD, partial(serve_road, experiment.scene(), seed, RSU, switchboard))
            processes.start(RSU, partial(_run_unit, experiment, limits, switchboard, folder.path))
            yield processes, switchboard
    finally:
        if RSU in processes.killed and not unit.is_simulated:
            with contextlib.suppress(PlsbenchError):  # the radio may be what went away
                switch_off(unit)


def _run_unit(
    experiment: RoadsideExperiment, limits: dict[str, Limit], switchboard: Switchboard, folder: Path
) -> None:
    unit = experiment.roadside

    def open_radio() -> ArrayRadio:
        if unit.is_simulated:
            return SimulatedArray(switchboard, RSU, unit.antennas)
        return open_radar(unit, unit.radio, unit.antennas)

    detector = (
        FusedDetector(unit, TrackLogic(unit.detector), limits, unit.monitors()) if unit.is_array else None
    )
    run_roadside_unit(
        unit, detector, experiment.slots, open_radio, switchboard, folder, echo_slots=unit.echo_slots
    )
