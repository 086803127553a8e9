"""What all trainers share, with a stand-in for one."""

import json
import sys
from types import SimpleNamespace

import pytest

from plsbench.base import InputError, Settings
from plsbench.console import main
from plsbench.training import TRAINERS


class Counting(Settings):
    steps: int = 3


@pytest.fixture
def trainer(monkeypatch, tmp_path):
    def train(settings, job):
        checkpoint = job.out / "checkpoint"
        first = int(checkpoint.read_text()) if checkpoint.exists() else 0
        for step in range(first, settings.steps):
            checkpoint.write_text(str(step))
            job.advance("counting", step, settings.steps)
            if step == module.stops_at:
                raise KeyboardInterrupt
        return {"first_step": first, "loss": {"test": 0.123456}, "files": len(job.data)}

    module = SimpleNamespace(
        PRESETS={"quick": Counting(), "paper": Counting(steps=9)}, train=train, stops_at=None
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(TRAINERS, "counter", "counter")
    monkeypatch.setitem(sys.modules, "plsbench.training.counter", module)
    return module


def test_the_summary_holds_the_recipe_and_the_figures(trainer, tmp_path, capsys):
    assert main(["train", "counter", "--preset", "paper", "--seed", "4", "--data", ".", "..", "--json"]) == 0
    out, progress = capsys.readouterr()
    summary = json.loads(out)
    assert summary == json.loads((tmp_path / summary["out"] / "summary.json").read_text())
    assert (summary["settings"], summary["seed"], summary["files"]) == ({"steps": 9}, 4, 2)
    assert progress == "counting\n"
    assert main(["train", "counter"]) == 0
    assert "loss.test: 0.1235\n" in capsys.readouterr().out


def test_only_the_same_unfinished_training_is_resumed(trainer, capsys):
    command = ["train", "counter", "--out", "models", "--set", "steps=5", "--json"]
    trainer.stops_at = 2
    assert main(command) == 130
    trainer.stops_at = None
    assert main([*command, "--seed", "1"]) == 2
    assert "other settings" in capsys.readouterr().err
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["first_step"] == 2
    assert main(command) == 2
    assert "never overwritten" in capsys.readouterr().err


def test_a_recipe_that_was_cut_short_is_bad_input(trainer, tmp_path, capsys):
    (tmp_path / "recipe.json").write_text('{"model": "coun')
    assert main(["train", "counter", "--out", "."]) == 2
    assert "--out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["count"], "pilot-detectors"),
        (["counter", "--preset", "slow"], "it has quick, paper"),
        (["counter", "--set", "step=1"], "did you mean steps"),
        (["counter", "--data", "absent"], "no file or folder absent"),
        (["counter", "--seed", "-1"], "--seed"),
    ],
)
def test_bad_input_is_one_line_and_leaves_no_folder(arguments, message, trainer, tmp_path, capsys):
    assert main(["train", *arguments]) == 2
    error = capsys.readouterr().err
    assert (message in error, error.count("\n"), list(tmp_path.iterdir())) == (True, 1, [])


def test_input_that_the_trainer_refuses_can_be_put_right_in_the_same_folder(trainer, tmp_path):
    train = trainer.train

    def refuse(settings, job):
        raise InputError("these runs hold no attack")

    trainer.train = refuse
    assert main(["train", "counter", "--out", "models", "--data", "."]) == 2
    trainer.train = train
    assert main(["train", "counter", "--out", "models"]) == 0


def test_a_missing_extra_is_named(monkeypatch, capsys):
    for name in [name for name in sys.modules if name.startswith("plsbench.training.pilots")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert main(["train", "pilot-detectors"]) == 2
    assert 'needs onnx; run pip install ".[train]" in a clone' in capsys.readouterr().err
