"""Launching a trainer, or taking up one that was cut short."""

import importlib
import json
import time
from collections.abc import Sequence
from pathlib import Path

from ..base import Advance, InputError, ignore_progress
from ..base.extras import needing
from ..traces import RunFolder
from ..training import TRAINERS, Job
from .summary import FORMAT, Summary
from .validation import apply_override, validate

_RECIPE = "recipe.json"


def train_model(
    model: str,
    out: Path | None = None,
    *,
    preset: str = "quick",
    seed: int = 0,
    data: Sequence[Path] = (),
    overrides: Sequence[str] = (),
    advance: Advance = ignore_progress,
) -> Summary:
    """Write the models and a summary to `out`. An unfinished folder of the same recipe is resumed."""
    if model not in TRAINERS:
        raise InputError(f"there is no model named {model}; they are {', '.join(TRAINERS)}")
    with needing("train", "training"):
        trainer = importlib.import_module(f"..training.{TRAINERS[model]}", __package__)
    if preset not in trainer.PRESETS:
        raise InputError(f"{model} has no preset named {preset}; it has {', '.join(trainer.PRESETS)}")
    if absent := [path for path in data if not path.exists()]:
        raise InputError(f"there is no file or folder {absent[0]} to train on")
    table = trainer.PRESETS[preset].model_dump(mode="json")
    for override in overrides:
        apply_override(table, override)
    settings = validate(type(trainer.PRESETS[preset]), table, model)
    recipe = {
        "summary_format": FORMAT,
        "model": model,
        "seed": seed,
        "data": [str(path) for path in data],
        "settings": settings.model_dump(mode="json"),
    }
    folder, started = _folder_for(out, model, recipe), time.monotonic()
    try:
        figures = trainer.train(settings, Job(folder.path, seed, tuple(data), advance))
    except InputError:
        if list(folder.path.iterdir()) == [folder.path / _RECIPE]:  # it would bar the corrected command
            (folder.path / _RECIPE).unlink()
        raise
    summary = {**recipe, **figures, "wall_seconds": time.monotonic() - started, "out": str(folder.path)}
    folder.write_json("summary.json", summary)
    return summary


def _folder_for(out: Path | None, model: str, recipe: Summary) -> RunFolder:
    if out and (out / _RECIPE).is_file() and not (out / "summary.json").exists():
        if _read_recipe(out / _RECIPE) != recipe:
            raise InputError(
                f"{out} holds unfinished training with other settings; repeat those in its {_RECIPE} "
                "to resume it, or choose another folder with --out"
            )
        return RunFolder(out, ())
    folder = RunFolder.create(out, model, owners=())
    folder.write_json(_RECIPE, recipe)
    return folder


def _read_recipe(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}); choose another folder with --out") from error
