"""Watching the link while someone places antennas. No key is made."""

from collections.abc import Callable

from ..base import power_to_db
from ..calibration import Corrections, Glimpse, diagnose
from ..nodes import ALICE, BOB, Progress
from .experiment import Experiment
from .saved_calibration import calibration_for
from .session import Session, choose_seed
from .summary import Summary
from .testbed import open_testbed

_WINDOW_S = 2.0
_ENDLESS_S = 1e7


def monitor(
    experiment: Experiment,
    duration_s: float | None = None,
    *,
    seed: int | None = None,
    show: Callable[[Summary], None] = lambda _: None,
) -> Summary:
    """Call `show` with a reading of the last two seconds after each frame, and return the last one."""
    calibration = calibration_for(experiment)
    corrections = calibration.nodes if calibration else {}
    if duration_s is None:  # someone is watching, so a simulation keeps to the clock
        experiment = experiment.paced()
    delay = experiment.survey_schedule.delay(BOB)
    reading: Summary = {"air_seconds": 0.0, "problems": []}

    def watch(progress: Progress) -> None:
        if progress.glimpses and progress.air_seconds != reading["air_seconds"]:
            survey = progress.survey(_WINDOW_S * experiment.probing.rate_hz, delay)
            ends = {ALICE: survey.at_alice, BOB: survey.at_bob}
            reading.update(
                {name: _end_reading(glimpse, corrections.get(name)) for name, glimpse in ends.items()},
                air_seconds=progress.air_seconds,
                reciprocity=survey.reciprocity(),
                turnaround_s=progress.turnaround_s,
                problems=diagnose(survey)
                if progress.air_seconds >= min(_WINDOW_S, duration_s or _WINDOW_S)
                else None,
            )
            show(reading)
        elif not progress.glimpses:
            show(reading | {"notices": progress.notices})

    with open_testbed(experiment, makes_keys=False) as testbed:
        progress = Progress()
        session = Session(
            experiment.model_dump_json(),
            choose_seed(seed, calibration),
            surveys=True,
            corrections=corrections,
        )
        testbed.run(session, duration_s or _ENDLESS_S, progress, watch)
        watch(progress)
    return reading


def _end_reading(glimpse: Glimpse, corrections: Corrections | None) -> Summary:
    levels: Summary = dict.fromkeys(("snr_db", "rssi_dbfs", "rssi_dbm"))
    if len(glimpse.power):
        level_dbfs = float(power_to_db(glimpse.power.mean()))
        levels |= {"snr_db": float(power_to_db(glimpse.snr)), "rssi_dbfs": level_dbfs}
        if corrections:
            levels["rssi_dbm"] = level_dbfs + corrections.full_scale_dbm
    return levels | {"clipped": glimpse.clipped, "loss": glimpse.loss}
