import json
from pathlib import Path

import mpmath
import numpy as np
import pytest
import torch

from plsbench.base import InputError
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.run import run_experiment
from plsbench.experiments.train import train_model
from plsbench.models.ris import Generators
from plsbench.training import Job
from plsbench.training.export import export_onnx
from plsbench.training.ris import RisTraining
from plsbench.training.ris.adversarial import start_from_product, train_generators
from plsbench.training.ris.data import captured, simulated
from plsbench.training.ris.eve import score_eve, train_eve
from plsbench.training.ris.meijer import explain_neurons, inner_g, name_term
from plsbench.training.ris.networks import GeneratorNetwork
from plsbench.training.ris.settings import EveTraining
from plsbench.training.ris.stages import Stage

SETTINGS = RisTraining(batch=32, steps=220, mallory_widths=(16,), mallory_steps=1, start_steps=100)
DRAW = simulated(SETTINGS.surface.at_snr(30))


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def test_the_series_is_meijers_g_function(rng):
    for power, a, b, c, x in rng.uniform([0, -2, -2, 0.2, 0.01], [2, 2, 2, 3, 1], (10, 5)):
        expected = mpmath.meijerg([[1 + power - a, 1 + power - b], []], [[power], [1 + power - c]], x)
        ours = inner_g(torch.tensor([[[power, a, b, c]]]), torch.tensor([[x]])).item()
        assert ours == pytest.approx(float(expected / mpmath.gammaprod([a, b], [c])), rel=1e-4, abs=1e-5)


def test_terms_are_named_by_their_parameters():
    parameters = [(1, 1, 2), (1.7, -2.05, 0.6), (1, 0.5, 1.5), (0.6, 2.6, 2.6), (2.5, 2.5, 0.5)]
    names = ["logarithm", "polynomial", "arctangent", "power of 1 + x", "other"]
    assert [name_term(*each) for each in parameters] == names


def test_metamodels_fit_the_active_neurons(rng, tmp_path):
    signals = rng.uniform(-1, 1, (1000, 4))
    neurons = np.column_stack(
        [np.maximum(signals[:, 0] + signals[:, 1], 0), signals.sum(axis=1), np.zeros(1000)]
    )
    found = explain_neurons(Stage("fit", Job(tmp_path)), signals, neurons, 300)
    assert found["active_neurons"] == 2
    assert sum(found["terms"].values()) == 8
    assert found["median_variance_explained"] > 0.8


def test_training_that_is_cut_short_ends_where_unbroken_training_does(tmp_path):
    def learn(folder, cut_at=None):
        steps = []

        def advance(stage, done, total):
            steps.append(done)
            if done == cut_at:
                raise KeyboardInterrupt

        (tmp_path / folder).mkdir(exist_ok=True)
        job = Job(tmp_path / folder, 3, advance=advance)
        start = start_from_product(Stage("start", job), DRAW, SETTINGS)
        (alice, _), curves = train_generators(Stage("pair", job), DRAW, SETTINGS, start)
        return torch.nn.utils.parameters_to_vector(alice.parameters()).tolist(), curves, len(steps)

    *whole, _ = learn("whole")
    with pytest.raises(KeyboardInterrupt):
        learn("broken", cut_at=210)
    *resumed, steps = learn("broken")
    assert resumed == whole
    assert steps < 20


def test_onnx_matches_torch(rng, tmp_path):
    network, signals = GeneratorNetwork().cpu(), DRAW(500, rng).signals[0]
    network.log_frequency.data += 3
    export_onnx(network, {"signals": torch.ones(2, 4)}, ["feature"], tmp_path / "own.onnx", {})
    expected = network(torch.tensor(signals)).numpy(force=True)[:, 0]
    assert Generators(str(tmp_path / "own.onnx")).alice(signals) == pytest.approx(expected, abs=1e-4)


def test_a_fresh_eve_breaks_the_baseline_and_not_the_adversarial_generators(tmp_path):
    def correlation(name):
        generators, settings = Generators(name), EveTraining(widths=(256, 128, 64), steps=500, rate=1e-3)
        eve, _ = train_eve(Stage(name, Job(tmp_path)), DRAW, generators, settings, 256)
        return score_eve(eve, DRAW, generators)["eve_correlation"]

    assert correlation("ris-non-adversarial") > 0.75
    assert correlation("ris-adversarial") < 0.1


def test_the_whole_recipe_runs_on_a_captured_run(rng, tmp_path):
    def capture(name, *overrides):
        run_experiment(load_experiment("sim-office", overrides), tmp_path / name, seed=1)
        return tmp_path / name

    with pytest.raises(InputError, match="has no Eve"):
        captured([capture("alone", "duration_s=0.2", "eves=[]")])
    run = capture("run", "duration_s=3")
    products = captured([run])[1](2000, rng).signals.view(np.complex64).prod(axis=2)
    assert np.corrcoef(products.real)[0, 1] > 0.98

    steps = ["steps", "baseline_steps", "metamodel_steps", "eve.steps", "full_size_eve.steps"]
    small = [
        "batch=32",
        "start_steps=150",
        "other_trade_offs=[0.2]",
        "eve.widths=[8]",
        "full_size_eve.widths=[2]",
    ]
    overrides = [*small, *(f"{name}=3" for name in steps)]
    summary = train_model("ris-generators", tmp_path / "out", data=[run], overrides=overrides)
    assert summary["scores"]["non-adversarial"]["bob_correlation"] > 0.95
    assert "Re(xy)" in summary["explanation"]["formula"]
    about = Generators(str(Path(summary["out"], "ris-adversarial"))).bob.about
    assert (about["data"], about["figures"]) == ("captured", summary["scores"]["adversarial"])
    assert "lambda-0.2" in json.loads(Path(summary["out"], "ris-training.json").read_text())["training"]
