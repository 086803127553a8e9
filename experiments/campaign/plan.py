"""The campaign file, and the captures that it asks for. All are checked before the first is made."""

import copy
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...air import Position
from ...base import InputError, Settings
from ..calibrate import calibration_for
from ..experiment import Experiment
from ..grid import (
    MOST_COMBINATIONS,
    assign,
    axes_of,
    combinations_of,
    flattened,
    read_plan,
    settings_meant,
    title_of,
)
from ..toml_files import NO_CALIBRATION, read_experiment
from ..validation import apply_override, validate

_MOST_CAPTURES = 100_000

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
    """`overrides` are `KEY=VALUE` in the campaign file."""
    table = read_plan(Path(name), "campaign")
    for override in overrides:
        apply_override(table, override)
    file = validate(CampaignFile, table, str(name))
    beside = Path(name).parent / file.experiment
    base = read_experiment(beside if beside.is_file() else file.experiment)
    grid = axes_of(file.grid, str(name))
    combinations = math.prod(map(len, grid.values())) * max(len(file.positions), 1)
    if combinations > MOST_COMBINATIONS or combinations * file.repeats > _MOST_CAPTURES:
        raise InputError(
            f"{name} asks for {combinations:,} combinations, {file.repeats:,} times each; the limits are "
            f"{MOST_COMBINATIONS:,} combinations and {_MOST_CAPTURES:,} captures, so split it"
        )
    if len({stop.name for stop in file.positions}) < len(file.positions):
        raise InputError(f"{name}: two positions have one name; rename one")

    points = combinations_of(grid)
    captures = {}
    for stop in file.positions or [None]:
        experiments = [_experiment(str(name), file, base, stop, point) for point in points]
        digests = list(map(_digest, experiments))
        for repeat in range(1, file.repeats + 1):
            for point, experiment, digest in zip(points, experiments, digests, strict=True):
                values = ({"position": stop.name} if stop else {}) | point | {"repeat": repeat}
                captures[f"{digest}-{repeat}"] = Capture(f"{digest}-{repeat}", values, stop, experiment)
    return Campaign(Path(name).stem, file, list(captures.values()))


def _experiment(
    source: str, file: CampaignFile, base: dict[str, Any], stop: Stop | None, point: Mapping[str, Any]
) -> Experiment:
    table = copy.deepcopy(base) | {"on_failure": "restart"}
    changes: dict[str, Any] = {"duration_s": file.duration_s} if file.duration_s is not None else {}
    changes |= dict(flattened(file.settings)) | dict(point)
    changes |= {f"{node}.position_m": list(place) for node, place in stop.at.items()} if stop else {}
    labels = file.labels | ({"position": stop.name, **stop.labels} if stop else {})
    for key, value in changes.items():
        if key.startswith("labels."):
            labels[key.removeprefix("labels.")] = value
            continue
        for setting in settings_meant(key, table, source):
            assign(table, setting, value)
    for label, value in labels.items():
        if not label.replace("_", "").replace(" ", "").replace("-", "").isalnum():
            raise InputError(f"{source}: the label {label!r} should be named with letters and digits")
        assign(table, f"record.labels.{label}", value)
    if file.recalibrate_s:
        table["calibration"] = NO_CALIBRATION
    experiment = validate(Experiment, table, source)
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
    settings = experiment.model_dump(mode="json", exclude_defaults=True, exclude={"calibration", "network"})
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
