"""The campaign file, and the captures that it asks for. All are checked before the first is made."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...air import Position
from ...base import InputError, Settings
from ..experiment import Experiment, as_experiment
from ..grid import (
    axes_of,
    check_size,
    combinations_of,
    digest_of,
    experiment_at,
    flatten_sections,
    override_plan,
    read_plan,
    title_of,
)
from ..saved_calibration import calibration_for
from ..toml_files import NO_CALIBRATION, read_experiment_in
from ..validation import validate

Labels = dict[str, bool | int | float | str]


class Stop(Settings):
    """One arrangement of the room."""

    name: str = Field(min_length=1, max_length=100)
    at: dict[str, Position] = Field(default_factory=dict)
    prompt: str | None = None
    labels: Labels = Field(default_factory=dict)


class CampaignFile(Settings):
    format: Literal[1] = 1
    experiment: str
    duration_s: float | None = None
    repeats: int = Field(1, ge=1)
    retries: int = Field(2, ge=0, le=100)
    recalibrate_s: float | None = Field(None, gt=0)
    labels: Labels = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)
    positions: tuple[Stop, ...] = ()


@dataclass(frozen=True)
class Capture:
    key: str
    """A digest of its settings, so that editing the file never passes one capture off as another."""
    values: dict[str, Any]
    """What sets it apart from the others."""
    stop: Stop | None
    shared: Experiment
    """Without the label that tells its repeats apart."""

    @property
    def experiment(self) -> Experiment:
        record = self.shared.record
        labels = {**record.labels, "repeat": self.values["repeat"]}
        return self.shared.model_copy(update={"record": record.model_copy(update={"labels": labels})})

    @property
    def title(self) -> str:
        return title_of(self.values)


@dataclass(frozen=True)
class Campaign:
    name: str
    file: CampaignFile
    captures: list[Capture]
    """Position by position, so that the nodes move least; within each, the whole grid for each repeat."""


def load_campaign(name: str | Path, overrides: Sequence[str] = ()) -> Campaign:
    """`overrides` are `KEY=VALUE`, of the campaign file or of a setting."""
    source, table = str(name), read_plan(Path(name), "campaign")
    if "experiment" not in table:
        raise InputError(f"{source} names no experiment, so it is no campaign; docs/capture.md shows one")
    flatten_sections(table, source)
    override_plan(table, CampaignFile, overrides, source)
    file = validate(CampaignFile, table, source)
    base = read_experiment_in(Path(name).parent, file.experiment) | {"on_failure": "restart"}
    grid, stops = axes_of(file.grid, source), file.positions or [None]
    check_size([*grid.values(), stops], file.repeats, source)
    if len({stop.name for stop in file.positions}) < len(file.positions):
        raise InputError(f"{name}: two positions have one name; rename one")

    points = combinations_of(grid)
    captures = {}
    for stop in stops:
        experiments = [_experiment(source, file, base, stop, point) for point in points]
        digests = list(map(_digest, experiments))
        for repeat in range(1, file.repeats + 1):
            for point, experiment, digest in zip(points, experiments, digests, strict=True):
                values = ({"position": stop.name} if stop else {}) | point | {"repeat": repeat}
                captures[f"{digest}-{repeat}"] = Capture(f"{digest}-{repeat}", values, stop, experiment)
    return Campaign(Path(name).stem, file, list(captures.values()))


def _experiment(
    source: str, file: CampaignFile, base: dict[str, Any], stop: Stop | None, point: Mapping[str, Any]
) -> Experiment:
    fixed = ({} if file.duration_s is None else {"duration_s": file.duration_s}) | file.settings
    varied = dict(point)
    labels = file.labels | ({"position": stop.name, **stop.labels} if stop else {})
    for changes in (fixed, varied):
        for key in [key for key in changes if key.startswith("labels.")]:
            labels[key.removeprefix("labels.")] = changes.pop(key)
    for label, value in labels.items():
        if not re.fullmatch(r"[\w -]+", label):
            raise InputError(f"{source}: the label {label!r} should be named with letters and digits")
        fixed[f"record.labels.{label}"] = value
    for node, place in stop.at.items() if stop else ():
        if (key := f"{node}.position_m") in varied:
            raise InputError(f"{source}: the grid and the positions both set {key}; drop one")
        varied[key] = list(place)
    table = experiment_at(base, fixed, varied, source)
    if file.recalibrate_s:
        table["calibration"] = NO_CALIBRATION
    experiment = as_experiment(table, source)
    if not experiment.record.probes:
        raise InputError(f"{source}: a campaign judges each capture by its probes; set record.probes = true")
    is_calibrated = calibration_for(experiment) or file.recalibrate_s
    if is_calibrated and (gains := [key for key in point if key.endswith("rx_gain_db")]):
        raise InputError(
            f"{source}: a calibration sets the receive gains, so grid.{gains[0]} would do nothing; drop "
            f'recalibrate_s, and put calibration = "{NO_CALIBRATION}" in [settings]'
        )
    return experiment


def _digest(experiment: Experiment) -> str:
    """Without paths, which depend on where the command is typed."""
    return digest_of(
        experiment.model_dump(mode="json", exclude_defaults=True, exclude={"calibration", "network"})
    )
