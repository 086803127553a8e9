"""Working through the captures that a campaign has left."""

import contextlib
import time
from datetime import datetime
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from ...base import InputError, PlsbenchError, RunError
from ...nodes import Progress
from ..calibrate import CalibrationInterruptedError, calibrate
from ..experiment import Experiment
from ..run import RunFailedError, run_experiment
from ..saved_calibration import calibration_for, conditions_of
from ..session import choose_seed
from ..summary import Summary
from .disk import check_disk, expected_bytes
from .journal import Attempt, Calibrated, CampaignJournal
from .plan import Campaign, Capture, Stop
from .quality import find_problems, judge
from .status import captures_left, preview

_MOST_FAILURES_IN_A_ROW = 3
_RETRY_PAUSE_S = 2.0
_EARLY_CHECK_S = 10.0
_SESSIONS_AN_ATTEMPT = 1000


class Operator(Protocol):
    def tell(self, line: str, *, is_bad: bool = False) -> None: ...

    def advance(self, stage: str, done_s: float, total_s: float) -> None:
        """In seconds of air time."""

    def ask(self, prompt: str) -> None:
        """Return once it has been done."""


def run_campaign(
    campaign: Campaign,
    operator: Operator,
    out: Path | None = None,
    *,
    seed: int | None = None,
    redo_flagged: bool = False,
) -> Summary:
    """Each attempt is a run in a numbered folder. One that was cut short is kept, and made again."""
    before = preview(campaign, out, redo_flagged=redo_flagged)
    if before["left"] and before["bytes_needed"] > before["bytes_free"]:
        raise InputError(
            f"the {before['left']:,} captures need about {before['bytes_needed'] / 1e6:,.0f} MB, and "
            f"{before['bytes_free'] / 1e6:,.0f} MB are free; make room, record less, or choose another --out"
        )
    calibration = calibration_for(campaign.captures[0].shared)
    with CampaignJournal(Path(before["out"]), choose_seed(seed, calibration)) as journal:
        left = captures_left(campaign, list(journal.attempts.values()), redo_flagged)
        if journal.attempts and left:
            operator.tell(f"Resuming: {len(left):,} of {len(campaign.captures):,} captures are left.")
        _Runner(campaign, journal, operator, left).run()
    return preview(campaign, out)


class _Runner:
    def __init__(
        self, campaign: Campaign, journal: CampaignJournal, operator: Operator, left: list[Capture]
    ) -> None:
        self._file, self._journal, self._operator, self._left = campaign.file, journal, operator, left
        self._done_s, self._total_s = 0.0, sum(capture.shared.duration_s for capture in left)
        self._stage, self._has_worked = "", False

    def run(self) -> None:
        stop, failures = None, 0
        for place, capture in enumerate(self._left, 1):
            self._stage = f"{place} of {len(self._left)}"
            if capture.stop and capture.stop != stop:
                stop = capture.stop
                self._move_to(stop, capture.shared)
            failures = 0 if self._capture(capture) else failures + 1
            if failures == _MOST_FAILURES_IN_A_ROW:
                raise RunError(f"{failures} captures in a row failed; mend the cause, and run this again")
            self._done_s += capture.shared.duration_s

    def _move_to(self, stop: Stop, experiment: Experiment) -> None:
        places = " and ".join(f"{node} at ({x:g}, {y:g}) m" for node, (x, y) in stop.at.items())
        if stop.prompt or not experiment.is_simulated:
            self._operator.ask(
                stop.prompt or f"Set up the position {stop.name}" + f", with {places}" * bool(places)
            )

    def _capture(self, capture: Capture) -> bool:
        for retry in range(self._file.retries + 1):
            time.sleep(_RETRY_PAUSE_S * retry)
            check_disk(self._journal.folder, expected_bytes(capture.shared))
            attempt = self._attempt(capture)
            self._journal.add(attempt)
            facts = (
                "; ".join(attempt.problems) or f"{attempt.probes:,} probes, {attempt.secret_bits:,} key bits"
            )
            line = f"{attempt.folder}  {capture.title}: {attempt.status}: {facts}"
            self._operator.tell(line, is_bad=attempt.status != "good")
            if attempt.is_complete:
                self._has_worked = True
                return True
        return False

    def _attempt(self, capture: Capture) -> Attempt:
        journal, experiment = self._journal, capture.experiment
        number = 1 + len(journal.attempts)
        # A power cut can lose the journal's last line.
        while (name := f"run-{number:05}") in journal.attempts or (journal.folder / name).exists():
            number += 1
        started = datetime.now().astimezone().isoformat(timespec="seconds")
        attempt = Attempt(name, capture.key, capture.values, dict(experiment.record.labels), started)
        folder = journal.folder / attempt.folder
        journal.add(attempt)
        try:
            if self._file.recalibrate_s:
                attempt = replace(
                    attempt, calibration=self._calibration(capture, attempt, self._file.recalibrate_s)
                )
                experiment = experiment.model_copy(
                    update={"calibration": f"{journal.folder}/{attempt.calibration}"}
                )
            watch = _Watch(self, folder, experiment)
            first_session = number * _SESSIONS_AN_ATTEMPT  # simulated captures must not share their fading
            summary = run_experiment(
                experiment, folder, seed=journal.seed, watch=watch, first_session=first_session
            )
            if summary["interrupted"]:
                raise KeyboardInterrupt
            check_disk(self._journal.folder)
            status, problems = judge(folder, experiment, summary)
        except (PlsbenchError, OSError) as error:
            self._stop_unless_worth_retrying(error)
            return replace(attempt, status="failed", problems=[str(error)])
        counts = {name: summary[name] for name in ("probes", "secret_bits", "restarts")}
        return replace(attempt, status=status, problems=problems, **counts)

    def _stop_unless_worth_retrying(self, error: Exception) -> None:
        is_interrupted = isinstance(error, RunFailedError) and error.summary["interrupted"]
        if is_interrupted or isinstance(error, CalibrationInterruptedError):
            raise KeyboardInterrupt from error
        check_disk(self._journal.folder)
        # A radio that is missing at the start is the user's mistake. Later it may come back.
        if isinstance(error, InputError) and not self._has_worked:
            raise error

    def _calibration(self, capture: Capture, attempt: Attempt, oldest_s: float) -> str:
        """A calibration also sets the gains, so each position has its own."""
        conditions = conditions_of(capture.shared) | {"position": capture.stop.name if capture.stop else ""}
        for known in reversed(self._journal.calibrations):
            if known.conditions == conditions and 0 <= time.time() - known.unix_time_s < oldest_s:
                return known.file
        name = f"{attempt.folder}.calibration.json"
        calibrate(
            capture.shared,
            self._journal.folder / name,
            seed=self._journal.seed,
            watch=lambda _: self.advance("calibrating", 0),
        )
        self._journal.add(Calibrated(name, conditions, time.time()))
        self._operator.tell(f"Calibrated: {name}")
        return name

    def advance(self, doing: str, air_s: float) -> None:
        check_disk(self._journal.folder)
        self._operator.advance(f"{doing} {self._stage}", self._done_s + air_s, self._total_s)

    def warn(self, line: str) -> None:
        self._operator.tell(line, is_bad=True)


class _Watch:
    """Passes on a run's notices, and judges a long one early so that nobody waits an hour to hear."""

    def __init__(self, runner: _Runner, folder: Path, experiment: Experiment) -> None:
        self._runner, self._folder, self._experiment = runner, folder, experiment
        self._notices, self._is_check_due = 0, experiment.duration_s > 3 * _EARLY_CHECK_S

    def __call__(self, progress: Progress) -> None:
        self._runner.advance("capturing", progress.air_seconds)
        lines, self._notices = progress.notices[self._notices :], len(progress.notices)
        if self._is_check_due and progress.air_seconds >= _EARLY_CHECK_S:
            with contextlib.suppress(InputError, OSError):  # the files are still changing; try again
                lines += [f"so far, {problem}" for problem in find_problems(self._folder, self._experiment)]
                self._is_check_due = False
        for line in lines:
            self._runner.warn(f"{self._folder.name}  {line}")
