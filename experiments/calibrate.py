"""Calibrating Alice's and Bob's radios against each other."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import numpy as np

from ..base import InputError, RunError, power_to_db
from ..calibration import Calibration, Corrections, Survey, diagnose, estimate
from ..nodes import ALICE, BOB, SENDERS, Progress
from .experiment import Experiment
from .saved_calibration import conditions_of
from .session import Session, choose_seed
from .summary import Summary
from .testbed import Testbed, Watch, open_testbed

_SETTLING_S = 1.0  # live radios find each other meanwhile
_GAIN_SURVEY_S = 1.5
_SURVEY_S = 5.0
_GAIN_ROUNDS = 5
_GAIN_TOLERANCE_DB = 4.0
_GAIN_RANGE_DB = (0.0, 70.0)  # what both a PlutoSDR and a B2xx can do


class CalibrationInterruptedError(RunError):
    """By Ctrl-C, or a request to terminate."""


def calibrate(
    experiment: Experiment,
    path: Path,
    *,
    seed: int | None = None,
    received_dbm: float | None = None,
    watch: Watch = lambda _: None,
) -> Summary:
    """Save a calibration at `path`, and a plot beside it. `received_dbm` is the probes' known power."""
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist; choose another with --out")
    if path.exists() and not _is_calibration(path):
        raise InputError(f"{path} exists and is not a calibration; choose another name with --out")
    seed = choose_seed(seed)
    with open_testbed(experiment, makes_keys=False) as testbed:
        surveyor = _Surveyor(testbed, seed, watch)
        experiment = _settle_gains(experiment, surveyor)
        before = surveyor.survey(experiment, _SURVEY_S, "measuring")
        if len(before.paired_powers()[0]) < 64:
            cause, *_ = diagnose(before) or ["raise probing.rate_hz"]
            raise RunError(f"too few probes got through to calibrate: {cause}")
        mismatch_db = estimate.filter_mismatch_db(before)
        ends = {ALICE: (before.at_alice, mismatch_db), BOB: (before.at_bob, -mismatch_db)}
        nodes = {
            name: estimate.estimate_corrections(
                *ends[name],
                surveyor.radios[name],
                experiment.nodes[name].rx_gain_db,
                experiment.radio,
                received_dbm,
            )
            for name in SENDERS
        }
        calibration = Calibration(
            datetime.now().astimezone().isoformat(timespec="seconds"),
            conditions_of(experiment),
            seed if experiment.is_simulated else None,
            estimate.frequency_offset_ppm(before.at_bob, experiment.radio),
            estimate.sample_clock_offset_ppm(before.at_bob, experiment.survey_schedule.period_ticks),
            nodes,
        )
        after = surveyor.survey(experiment, _SURVEY_S, "checking", nodes)
    calibration.save(path)

    from ..calibration.plot import plot_calibration  # matplotlib is slow to import

    # Under this ending it replaces no picture but an earlier plot.
    plot = path.with_name(path.name.removesuffix(".json").removesuffix(".calibration") + ".calibration.png")
    title = f"Alice: {nodes[ALICE].identity}; Bob: {nodes[BOB].identity}"
    plot_calibration(before, after, experiment.radio.sample_rate_hz, title, plot)
    return {
        **asdict(calibration),
        "filter_mismatch_db": {
            "before": float(np.std(mismatch_db)),
            "after": float(np.std(estimate.filter_mismatch_db(after))),
        },
        "rssi_dbm": {
            name: float(power_to_db(ends[name][0].power.mean())) + nodes[name].full_scale_dbm
            for name in SENDERS
        },
        "is_level_referenced": received_dbm is not None,
        "problems": diagnose(after),
        "out": str(path),
        "plot": str(plot),
    }


def _is_calibration(path: Path) -> bool:
    """Of any version, and however damaged, so that measuring again mends it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b'"calibration_format"' in file.read(2**20)


class _Surveyor:
    def __init__(self, testbed: Testbed, seed: int, watch: Watch) -> None:
        self._testbed, self._seed, self._watch, self._sessions = testbed, seed, watch, 0
        self._notices: list[str] = []
        self.radios: dict[str, str] = {}

    def survey(
        self,
        experiment: Experiment,
        duration_s: float,
        step: str,
        corrections: dict[str, Corrections] | None = None,
    ) -> Survey:
        self._notices.append(step)
        self._sessions += 1
        progress, probing = Progress(notices=self._notices, radios=self.radios), experiment.probing
        steady = experiment.model_copy(update={"probing": probing.model_copy(update={"hop_hz": ()})})
        session = Session(
            steady.model_dump_json(), self._seed, self._sessions, surveys=True, corrections=corrections or {}
        )
        self._testbed.run(session, duration_s + _SETTLING_S, progress, self._watch)
        if self._testbed.is_interrupted:
            raise CalibrationInterruptedError("interrupted, so nothing was saved")
        return progress.survey(duration_s * probing.rate_hz, steady.survey_schedule.delay(BOB))


def _settle_gains(experiment: Experiment, surveyor: _Surveyor) -> Experiment:
    for _ in range(_GAIN_ROUNDS):
        gains = " and ".join(f"{experiment.nodes[name].rx_gain_db:g}" for name in SENDERS)
        survey = surveyor.survey(experiment, _GAIN_SURVEY_S, f"trying receive gains of {gains} dB")
        settled = experiment
        for name, glimpse in {BOB: survey.at_bob, ALICE: survey.at_alice}.items():
            change_db, gain_db = estimate.gain_change_db(glimpse), experiment.nodes[name].rx_gain_db
            if abs(change_db) > _GAIN_TOLERANCE_DB:
                settled = settled.with_node(
                    name, rx_gain_db=float(np.clip(round(gain_db + change_db), *_GAIN_RANGE_DB))
                )
            if glimpse.loss > 0.9:  # Bob is silent until he hears Alice, so her level says nothing yet
                break
        if settled == experiment:
            break
        experiment = settled
    return experiment
