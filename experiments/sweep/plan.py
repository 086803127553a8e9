"""The points that a sweep asks for. All are checked before the first is run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...analysis.settings import AnalysisSettings
from ...base import InputError, Settings
from ...keys import KeySettings
from ...traces import TraceSettings
from ..experiment import Experiment
from ..grid import axes_of, check_size, combinations_of, digest_of, experiment_at, title_of
from ..roadside.experiment import RoadsideExperiment
from ..toml_files import NO_CALIBRATION, ROADSIDE, read_experiment_in
from ..validation import assign, validate
from .file import SweepFile, find_traces, read_sweep
from .job import Job


class DistillSections(Settings):
    keys: KeySettings = KeySettings()
    reading: TraceSettings = TraceSettings()


class AnalyzeSections(DistillSections):
    analysis: AnalysisSettings = AnalysisSettings()


@dataclass(frozen=True)
class Point:
    key: str
    """A digest of its job and its files, so that after an edit an old result never passes for a new one."""
    values: dict[str, Any]
    """Its place on each axis, then its seed or trace."""
    job: Job


@dataclass(frozen=True)
class Sweep:
    name: str
    file: SweepFile
    axes: dict[str, list[Any]]
    points: list[Point]
    """The whole grid for each seed or trace in turn, so that a sweep cut short still covers it."""

    @property
    def replicate(self) -> str:
        """What the means are taken over."""
        return "seed" if self.file.command == "run" else "trace"


def load_sweep(
    source: str | Path, *others: str | Path, overrides: Sequence[str] = (), grid: Sequence[str] = ()
) -> Sweep:
    """From a sweep file; or experiments; or `distill` or `analyze`, followed by traces.

    `overrides` are `KEY=VALUE`, of the sweep file or of a setting. `grid` holds `KEY=VALUE,VALUE,...`.
    """
    name = str(source)
    file, folder = read_sweep([name, *map(str, others)], overrides, grid)
    axes, traces = axes_of(file.grid, name), find_traces(file.traces, folder)
    if file.command == "run":
        axes.setdefault("experiment", list(dict.fromkeys(file.experiment)))
    check_size(axes.values(), len(traces or file.seeds), name)
    cases = combinations_of(axes)
    if file.command == "run":
        bases = {each: read_experiment_in(folder, each) for each in map(str, axes["experiment"])}
        settings = [_run_settings(name, file, bases[str(case["experiment"])], case) for case in cases]
        replicates: list[tuple[dict[str, Any], list[Path]]] = [({"seed": seed}, []) for seed in file.seeds]
    else:
        settings = [_trace_settings(name, file, case) for case in cases]
        replicates = [({"trace": trace}, files) for trace, files in traces.items()]

    version, cwd = metadata.version("plsbench"), str(Path.cwd())
    jobs = [Job(version, file.command, each, cwd=cwd) for each in settings]
    digests = [digest_of(version, file.command, each, _stamps(_files_named(each))) for each in settings]
    points = []
    for replicate, files in replicates:
        seed, names, stamps = replicate.get("seed"), list(map(str, files)), _stamps(_parts_of(files))
        points += [
            Point(digest_of(digest, seed, stamps), case | replicate, replace(job, seed=seed, files=names))
            for case, job, digest in zip(cases, jobs, digests, strict=True)
        ]
    return Sweep(Path(name).stem, file, axes, points)


def _run_settings(
    name: str, file: SweepFile, base: dict[str, Any], case: Mapping[str, Any]
) -> dict[str, Any]:
    fixed = ({} if file.duration_s is None else {"duration_s": file.duration_s}) | file.settings
    varied = {key: value for key, value in case.items() if key != "experiment"}
    source = f"{case['experiment']} at {title_of(varied)}" if varied else case["experiment"]
    table = experiment_at(base, fixed, varied, name)
    experiment: RoadsideExperiment | Experiment
    if ROADSIDE in base:
        experiment = validate(RoadsideExperiment, table, source)
        is_simulated = experiment.roadside.is_simulated
    else:
        experiment = validate(Experiment, table, source)
        is_simulated = experiment.is_simulated and not experiment.network
        if is_simulated and experiment.calibration not in (None, NO_CALIBRATION):
            raise InputError(
                f"{name}: each seed draws other radios, which {experiment.calibration} would not fit; "
                f"add --set calibration={NO_CALIBRATION}"
            )
    if not is_simulated:
        raise InputError(
            f"{name}: a sweep runs many points at once, so it takes simulated radios on one host; "
            "use plsbench capture, then sweep over its runs"
        )
    return experiment.model_dump(mode="json")


def _trace_settings(name: str, file: SweepFile, case: Mapping[str, Any]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in [*file.settings.items(), *case.items()]:
        assign(table, key, value)
    sections = validate(AnalyzeSections if file.command == "analyze" else DistillSections, table, name)
    return sections.model_dump(mode="json", exclude_unset=True)  # a run's folder brings its own for the rest


def _files_named(setting: object) -> Iterator[Path]:
    """Models and recorded tracks."""
    if isinstance(setting, dict | list):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _files_named(part)
    elif isinstance(setting, str) and os.path.isfile(setting):  # noqa: PTH113 (any text may stand here)
        yield Path(setting).resolve()


def _parts_of(files: Sequence[Path]) -> Iterator[Path]:
    for path in files:
        yield from sorted(path.rglob("*")) if path.is_dir() else [path]
        if path.suffix == ".sigmf-meta":
            yield path.with_suffix(".sigmf-data")


def _stamps(files: Iterator[Path]) -> list[tuple[bytes, int, int]]:
    states = ((path, path.stat()) for path in files if path.is_file())
    return [(bytes(path), state.st_size, state.st_mtime_ns) for path, state in states]
