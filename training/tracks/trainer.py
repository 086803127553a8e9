"""Clustering honest tracks, learning a formula for each kind, and setting the thresholds."""

from typing import Any

import numpy as np
import onnx
import torch
from pydantic import Field
from sklearn.metrics import adjusted_rand_score

from ...air.road import (
    RoadScene,
    RoadSettings,
    draw_traffic,
    honest_conditions,
    honest_limits,
    simulate_passes,
    with_tracks,
)
from ...base import Settings
from ...models.roadside import SHIPPED_DETECTOR, Kinds, TrackLogic
from ...models.roadside.logic import ENCODER_INPUTS, ENCODER_OUTPUTS
from ...sensing import SensingSettings, signals
from ..export import export_onnx, save_onnx
from ..job import Job
from .clustering import cluster_tracks
from .tlinet import learn_formulas, tightened

_BENCHMARK_PERCENTILE = 95


class TrackTraining(Settings):
    roadside: SensingSettings = SensingSettings()
    road: RoadSettings = RoadSettings()
    tracks: int = Field(480, ge=30, le=100_000)
    """As many again, all fresh, set the thresholds."""
    kinds: int = Field(6, ge=2, le=16)
    rounds: int = Field(50, ge=1, le=10_000)
    cluster_weight: float = Field(50.0, ge=0)
    clauses: int = Field(4, ge=1, le=16)
    formula_steps: int = Field(1200, ge=1, le=1_000_000)
    sparsity: float = Field(1e-3, ge=0)


PRESETS = {"quick": TrackTraining(), "paper": TrackTraining(formula_steps=5000)}


def train(settings: TrackTraining, job: Job) -> dict[str, Any]:
    road = with_tracks(settings.road, job.data)
    scene, rng = RoadScene(settings.roadside, road), np.random.default_rng([job.seed, 1])
    torch.manual_seed(job.seed)
    job.advance("Sensing honest tracks", 0, 1)
    passes = simulate_passes(scene, draw_traffic(scene, rng), rng, count=settings.tracks)
    tracks = np.array([signals(each.track) for each in passes])
    encoder, centres, labels, distances = cluster_tracks(
        tracks, settings.kinds, settings.rounds, settings.cluster_weight, job.seed, job.advance
    )
    kept = np.unique(labels)
    belongs = labels[:, None] == kept
    learned = learn_formulas(
        tracks, belongs, settings.clauses, settings.formula_steps, settings.sparsity, job.advance
    )
    formulas = [tightened(formula, tracks[own]) for formula, own in zip(learned, belongs.T, strict=True)]
    radius = float(np.percentile(distances, _BENCHMARK_PERCENTILE))
    kinds = Kinds(centres=centres[kept].tolist(), formulas=tuple(map(str, formulas)), radius=radius)
    path = job.out / f"{SHIPPED_DETECTOR}.onnx"
    about = {"kinds": kinds.model_dump(), "untightened": list(map(str, learned)), "seed": job.seed}
    examples = dict.fromkeys(ENCODER_INPUTS, torch.tensor(tracks[:2], dtype=torch.float32))
    export_onnx(encoder, examples, list(ENCODER_OUTPUTS), path, about)

    job.advance("Setting thresholds", 0, 1)
    logic = TrackLogic(path)
    limits = honest_limits(scene, logic, rng, settings.tracks)
    save_onnx(onnx.load(path), path, about | {"limits": limits, "conditions": honest_conditions(scene)})
    holds = np.stack([monitor.robustness(tracks) >= 0 for monitor in logic.monitors], axis=1)
    rand_index = None if road.tracks else adjusted_rand_score([each.name for each in passes], labels)
    return {
        "formulas": {f"kind {number}": text for number, text in enumerate(kinds.formulas, 1)},
        "one_versus_rest_accuracy": float(np.mean(holds == belongs)),
        "manoeuvre_rand_index": rand_index,
        "thresholds": {test: limit.threshold for test, limit in limits.items()},
    }
