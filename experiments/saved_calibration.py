"""The calibration that an experiment names, if it was measured under that experiment's conditions."""

from pathlib import Path

from ..base import InputError
from ..calibration import Calibration, load_calibration
from ..nodes import SENDERS
from .experiment import Experiment
from .toml_files import NO_CALIBRATION


def conditions_of(experiment: Experiment) -> dict[str, str | float]:
    conditions: dict[str, str | float] = {
        f"radio.{key}": value for key, value in experiment.radio.model_dump().items()
    }
    return conditions | {f"{name}.tx_backoff_db": experiment.nodes[name].tx_backoff_db for name in SENDERS}


def calibration_for(experiment: Experiment) -> Calibration | None:
    """Each node checks for itself that it still has the same radio."""
    if experiment.calibration in (None, NO_CALIBRATION):
        return None
    calibration = load_calibration(Path(str(experiment.calibration)))
    for key, value in conditions_of(experiment).items():
        if calibration.conditions.get(key) != value:
            raise InputError(
                f"{experiment.calibration} was measured with {key} = {calibration.conditions.get(key)}, "
                f"not {value}; run plsbench calibrate again, "
                f"or do without by --set calibration={NO_CALIBRATION}"
            )
    return calibration
