"""Fitting the three detectors, and measuring the files that they are exported to."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ...air.uplink import UplinkModel
from ...base import Settings
from ...models.pilots import EnergyTest, PaperDetector
from ..classifiers import CLASSIFIERS, ClassifierSettings, Detector
from ..export import save_onnx
from ..job import Job
from ..pilot_windows import Windows
from .captures import pool, read_captures, split_captures
from .graphs import detector_graph


class PilotTraining(Settings):
    uplink: UplinkModel = UplinkModel()
    """What is simulated when there are no captured runs."""
    classifiers: ClassifierSettings = ClassifierSettings()
    windows: int = Field(1400, ge=10, le=20_000)
    """Of each class, to train on at most. The SVM's time grows with their square."""
    test_windows: int = Field(20_000, ge=10, le=1_000_000)
    """Of each class, to test on at most."""
    test_share: float = Field(0.3, gt=0, lt=1)
    """Of the captured runs."""


PRESETS = {"quick": PilotTraining(), "paper": PilotTraining(windows=2800)}
"""The paper trains on 70% of 2,000 and of 4,000 windows a class."""


def train(settings: PilotTraining, job: Job) -> dict[str, Any]:
    rng = np.random.default_rng(job.seed)
    job.advance("gathering windows", 0, 1)
    training, test, facts = _gather(job.data, settings, rng) if job.data else _simulate(settings, rng)
    recipe = settings.model_dump(mode="json", exclude={"uplink"} if job.data else {"test_share"})
    about = {"seed": job.seed, "settings": recipe, **facts}
    figures = {}
    for done, kind in enumerate(CLASSIFIERS):
        job.advance("fitting the detectors", done, len(CLASSIFIERS))
        graph = detector_graph(Detector.fit(kind, training, settings.classifiers, job.seed))
        path = job.out / f"pilot-{kind}.onnx"
        save_onnx(graph, path, about)
        figures[kind] = test.judge(PaperDetector(path)(test.features))
        save_onnx(graph, path, about | figures[kind])
    return facts | figures


def _simulate(settings: PilotTraining, rng: np.random.Generator) -> tuple[Windows, Windows, dict[str, Any]]:
    uplink = settings.uplink
    levels = uplink.honest_mean, uplink.attacked_mean
    facts = {
        "trained_on": "simulated windows",
        "honest_mean": uplink.honest_mean,
        "optimum_accuracy": EnergyTest.most_accurate(*levels).accuracy(*levels, uplink.looks),
    }
    training, test = (Windows.simulate(uplink, n, rng) for n in (settings.windows, settings.test_windows))
    return training, test, facts


def _gather(
    folders: Sequence[Path], settings: PilotTraining, rng: np.random.Generator
) -> tuple[Windows, Windows, dict[str, Any]]:
    trained, tested = split_captures(read_captures(folders), settings.test_share, rng)
    honest_mean = float(np.median([run.windows.honest_mean for run in trained if run.has(is_attacked=False)]))
    training = pool(trained, honest_mean).balanced(settings.windows, rng)
    test = pool(tested, honest_mean).balanced(settings.test_windows, rng)
    facts = {
        "trained_on": "captured runs",
        "honest_mean": honest_mean,
        # Not their paths, since a model gets passed on.
        "training_runs": [run.folder.resolve().name for run in trained],
        "test_runs": [run.folder.resolve().name for run in tested],
        "training_windows": len(training) // 2,
        "test_windows": len(test) // 2,
    }
    return training, test, facts
