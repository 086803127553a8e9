"""A live run: keys block after block, with a restart after a failure if the experiment asks for that."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from ..base import InputError, PlsbenchError, RunError
from ..nodes import ALICE, SENDERS, Progress
from ..traces import RunFolder
from ..traces.run import Manifest, finish_recordings, write_manifest
from .calibrate import calibration_for
from .director import Director
from .experiment import Experiment
from .recording import Recording
from .run_summary import summarize_run
from .session import Session, choose_seed
from .stage import Stage
from .summary import Summary
from .testbed import HostsAbsentError, Testbed, Watch, open_testbed

_FRUITLESS_RESTARTS = 8


class RunFailedError(RunError):
    """The run ended early. The keys that were confirmed until then are kept, and `summary` counts them."""

    def __init__(self, summary: Summary) -> None:
        kept = f"; {summary['secret_bits']} confirmed bits are kept in {summary['out']}"
        super().__init__(summary["error"] + kept * bool(summary["secret_bits"]))
        self.summary = summary


def run_experiment(
    experiment: Experiment,
    out: Path | None = None,
    *,
    seed: int | None = None,
    label: str = "run",
    watch: Watch = lambda _: None,
    stage: Stage | None = None,
    recording: Recording | None = None,
    first_session: int = 0,
) -> Summary:
    """Write this host's keys and logs, the transcript and the summary to a new folder. Returns the summary.

    `seed` governs only the simulated world, in which another `first_session` gives other fading.
    A `recording` takes the radios' place. Ctrl-C ends the run after the probes in hand.
    """
    is_as_recorded = recording and experiment.calibration == recording.run.manifest.settings["calibration"]
    calibration = recording.calibration if recording and is_as_recorded else calibration_for(experiment)
    seed = choose_seed(recording.run.manifest.seed if recording else seed, calibration)
    if stage:
        experiment = experiment.paced()
    RunFolder.check_free(out)
    with open_testbed(experiment, makes_keys=True) as testbed:
        folder = RunFolder.create(out, label, (ALICE,) if experiment.network else SENDERS)
        settings, saved = experiment.model_dump(mode="json"), msgspec.to_builtins(calibration)
        shown_seed = seed if experiment.is_simulated else None
        write_manifest(
            folder.path, Manifest(testbed.run_name, tuple(experiment.nodes), settings, shown_seed, saved)
        )
        progress, started = Progress(), time.monotonic()
        director = Director(experiment, folder, label, stage, recording)

        def attend(progress: Progress) -> None:
            director.attend(progress)
            watch(progress)

        def probe(number: int) -> None:
            # A block that was cut short may already be in the transcript, so its number is not used again.
            first_block = progress.blocks[-1].block + 2 if progress.blocks else progress.restarts
            session = Session(experiment.model_dump_json(), seed, number, first_block, progress.sent)
            session = replace(
                session, shows=bool(stage), corrections=calibration.nodes if calibration else {}
            )
            progress.note("session", number=number, first_probe=progress.sent)
            testbed.run(
                session, experiment.duration_s - progress.air_seconds, progress, attend, folder, director
            )

        failure = None
        try:
            if recording:
                _replay_sessions(experiment, recording, testbed, progress, probe)
            else:
                tidy = partial(_tidy_up, folder, progress, attend)
                _run_sessions(experiment, testbed, progress, probe, tidy, first_session)
        except PlsbenchError as error:
            failure = error
        wall_seconds = time.monotonic() - started
        testbed.dismiss(str(failure) if failure else None)
        # Across hosts, every block was confirmed by both ends, so equal lengths mean equal keys.
        keys_match = folder.trim_keys(progress.secret_bits) and testbed.bob_key_bits() in (
            None,
            progress.secret_bits,
        )
        progress.note("finished", error=str(failure) if failure else None)
        director.attend(progress, is_last=True)
        exposure = (
            "the run was a replay" if recording else "its channel was on the dashboard" if stage else None
        )
        summary = summarize_run(experiment, seed, progress, keys_match, failure, exposure) | {
            "wall_seconds": wall_seconds,
            "interrupted": testbed.is_interrupted,
            "dropped_messages": testbed.dropped_messages,
            "out": str(folder.path),
        }
        folder.write_json("summary.json", summary)
        finish_recordings(folder.path)
        if isinstance(failure, InputError):
            raise failure
        if failure:
            raise RunFailedError(summary) from failure
    return summary


def _run_sessions(
    experiment: Experiment,
    testbed: Testbed,
    progress: Progress,
    probe: Callable[[int], None],
    tidy_up: Callable[[], None],
    first_session: int,
) -> None:
    fruitless = 0
    while True:
        paired = progress.paired
        try:
            return probe(first_session + progress.restarts)
        except RunError as error:
            fruitless = 0 if progress.paired > paired else fruitless + 1
            is_hopeless = isinstance(error, HostsAbsentError) or fruitless > _FRUITLESS_RESTARTS
            if experiment.on_failure == "stop" or is_hopeless:
                raise
            progress.restarts += 1
            progress.tell(f"restarting, because {error}")
            tidy_up()
            testbed.pause(min(fruitless, 4))


def _tidy_up(folder: RunFolder, progress: Progress, attend: Watch) -> None:
    folder.trim_keys(progress.secret_bits)
    attend(progress)


def _replay_sessions(
    experiment: Experiment,
    recording: Recording,
    testbed: Testbed,
    progress: Progress,
    probe: Callable[[int], None],
) -> None:
    for event in recording.run.events():
        if event["event"] == "unwritten":
            progress.tell(
                f"from about {event['time_s']:.1f} s, {event['node']}'s record has gaps: {event['cause']}"
            )
    for number, first_probe in recording.sessions.items():
        if testbed.is_interrupted or first_probe >= experiment.duration_s * experiment.probing.rate_hz:
            return
        progress.sent, progress.air_seconds = first_probe, first_probe / experiment.probing.rate_hz
        probe(number)
