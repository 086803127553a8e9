"""A live run: keys block after block, with a restart after a failure if the experiment asks for that."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ..base import InputError, PlsbenchError, RunError
from ..calibration import Corrections
from ..nodes import ALICE, SENDERS, Progress
from ..traces import RunFolder
from ..traces.run import Manifest, finish_recordings, write_manifest
from .director import Director
from .experiment import Experiment
from .recording import Recording
from .run_summary import summarize_run
from .saved_calibration import calibration_for
from .session import Session, choose_seed
from .stage import Stage
from .summary import Summary
from .testbed import HostsAbsentError, Testbed, Watch, open_testbed

_FRUITLESS_RESTARTS = 8
_LONGEST_PAUSE_S = 4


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
    calibration = recording.calibration_for(experiment) if recording else calibration_for(experiment)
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
        director = Director(experiment, folder, label, stage, recording)
        run = _Run(
            experiment, seed, calibration.nodes if calibration else {}, testbed, folder, director, watch
        )
        try:
            if recording:
                run.replay(recording)
            else:
                run.probe(first_session)
        except PlsbenchError as error:
            summary = run.finish(error)
            if isinstance(error, InputError):
                raise
            raise RunFailedError(summary) from error
        return run.finish(None)


@dataclass
class _Run:
    experiment: Experiment
    seed: int
    corrections: dict[str, Corrections]
    testbed: Testbed
    folder: RunFolder
    director: Director
    watch: Watch
    progress: Progress = field(default_factory=Progress)
    started_s: float = field(default_factory=time.monotonic)

    def probe(self, first_session: int) -> None:
        progress, fruitless = self.progress, 0
        while True:
            paired = progress.paired
            try:
                return self._run_session(first_session + progress.restarts)
            except RunError as error:
                fruitless = 0 if progress.paired > paired else fruitless + 1
                is_hopeless = isinstance(error, HostsAbsentError) or fruitless > _FRUITLESS_RESTARTS
                if self.experiment.on_failure == "stop" or is_hopeless:
                    raise
                progress.restarts += 1
                progress.tell(f"restarting, because {error}")
                self.folder.trim_keys(progress.secret_bits)
                self._attend(progress)
                self.testbed.pause(min(fruitless, _LONGEST_PAUSE_S))

    def replay(self, recording: Recording) -> None:
        progress, rate_hz = self.progress, self.experiment.probing.rate_hz
        for gap in recording.gaps():
            progress.tell(gap)
        for number, first_probe in recording.sessions(self.experiment.duration_s * rate_hz):
            if self.testbed.is_interrupted:
                return
            progress.sent, progress.air_seconds = first_probe, first_probe / rate_hz
            self._run_session(number)

    def finish(self, failure: PlsbenchError | None) -> Summary:
        progress, testbed, error = self.progress, self.testbed, str(failure) if failure else None
        wall_seconds = time.monotonic() - self.started_s
        testbed.dismiss(error)
        # Across hosts, every block was confirmed by both ends, so equal lengths mean equal keys.
        is_bob_level = testbed.bob_key_bits() in (None, progress.secret_bits)
        keys_match = self.folder.trim_keys(progress.secret_bits) and is_bob_level
        progress.note("finished", error=error)
        self.director.attend(progress, is_last=True)
        summary = summarize_run(
            self.experiment, self.seed, progress, keys_match, error, self.director.exposure
        )
        summary |= {
            "wall_seconds": wall_seconds,
            "interrupted": testbed.is_interrupted,
            "dropped_messages": testbed.dropped_messages,
            "out": str(self.folder.path),
        }
        self.folder.write_json("summary.json", summary)
        finish_recordings(self.folder.path)
        return summary

    def _run_session(self, number: int) -> None:
        progress = self.progress
        session = Session(
            self.experiment.model_dump_json(),
            self.seed,
            number,
            # A block that was cut short may already be in the transcript, so its number is not used again.
            first_block=progress.blocks[-1].block + 2 if progress.blocks else progress.restarts,
            first_probe=progress.sent,
            shows=self.director.has_audience,
            corrections=self.corrections,
        )
        progress.note("session", number=number, first_probe=progress.sent)
        left_s = self.experiment.duration_s - progress.air_seconds
        self.testbed.run(session, left_s, progress, self._attend, self.folder, self.director)

    def _attend(self, progress: Progress) -> None:
        self.director.attend(progress)
        self.watch(progress)
