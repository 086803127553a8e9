"""The whole recipe: each scheme's generators, the Eve who attacks them, the ablations and the explanation."""

import copy
import json
import shutil
from typing import Any

import numpy as np
import onnx
import torch

from ...air.ris import RisModel
from ...base import Floats
from ...models.ris import Generators, generators, neural_eve
from ...models.ris.formula import APPENDIX_D, fit_polynomial, monomials, spell_formula
from ...models.ris.record import FORMAT, RECORD, SWEPT_SNRS_DB
from ...models.ris.scores import correlation
from ..export import export_onnx, save_onnx
from ..job import Job
from .adversarial import Pair, start_from_product, train_daae, train_generators
from .data import captured, simulated
from .eve import score_eve, train_eve
from .meijer import explain_neurons
from .networks import FormulaNetwork, on_device
from .settings import EveTraining, RisTraining
from .stages import CHECKPOINTS, Stage

_EXPLAINED_EXCHANGES = 4096
_PLOTTED_EXCHANGES = 200


def train(settings: RisTraining, job: Job) -> dict[str, Any]:
    """Write each model, and a record of the curves from which `reproduce ris-keys` draws."""
    recipe = _Recipe(settings, job)
    pair = recipe.learn("adversarial")
    recipe.publish("adversarial", *pair)
    recipe.publish("formula", FormulaNetwork(recipe.explain(pair)))
    recipe.publish("appendix-d", FormulaNetwork(APPENDIX_D))
    recipe.publish(
        "non-adversarial", *recipe.learn("non-adversarial", trade_off=0, steps=settings.baseline_steps)
    )
    encoder, recipe.record["training"]["daae"] = train_daae(Stage("daae", job), recipe.draw, settings)
    recipe.publish("daae", encoder)
    recipe.learn("mse", steps=settings.baseline_steps)
    for trade_off in settings.other_trade_offs:
        recipe.learn(f"lambda-{trade_off:g}", trade_off=trade_off)
    if settings.full_size_eve:
        recipe.attack_at_full_size(settings.full_size_eve)
    (job.out / RECORD).write_text(json.dumps(recipe.record, separators=(",", ":")), "utf-8")
    shutil.rmtree(job.out / CHECKPOINTS)
    return {name: recipe.record[name] for name in ("scores", "explanation")}


class _Recipe:
    def __init__(self, settings: RisTraining, job: Job) -> None:
        self._settings, self._job = settings, job
        if job.data:
            self.draw, self._test = captured(job.data)
            self._eve_draw = self.draw
        else:
            self.draw = simulated(settings.surface.at_snr(settings.training_snr_db))
            self._eve_draw = self._test = simulated(settings.surface.at_snr(settings.snr_db))
        self._start = start_from_product(Stage("start", job), self.draw, settings)
        self._signals = self._test(_EXPLAINED_EXCHANGES, np.random.default_rng(job.seed)).signals
        self._about = {
            "recipe": settings.model_dump(mode="json"),
            "seed": job.seed,
            "data": "captured" if job.data else "simulated",
        }
        parts = ("training", "samples", "eve_training", "scores", "sweeps")
        self.record: dict[str, Any] = {"format": FORMAT, **self._about, **{part: {} for part in parts}}

    def learn(self, name: str, **changes: float) -> Pair:
        settings, stage = self._settings.model_copy(update=changes), Stage(name, self._job)
        pair, self.record["training"][name] = train_generators(
            stage, self.draw, settings, self._start, uses_mse=name == "mse"
        )
        self.record["samples"][name] = _phases(pair, self._signals)[:, :_PLOTTED_EXCHANGES].round(5).tolist()
        return pair

    def explain(self, pair: Pair) -> Floats:
        """Returns the coefficients of the explicit formula."""
        signals, phases = self._signals.reshape(-1, 4), _phases(pair, self._signals).ravel()
        coefficients = fit_polynomial(signals, phases)
        activations = pair[0].hidden(on_device(self._signals[0])).numpy(force=True)
        stage = Stage("metamodels", self._job)
        self.record["coefficients"] = coefficients.round(4).tolist()
        self.record["explanation"] = {
            "formula": spell_formula(coefficients, signals),
            "correlation_with_network": correlation(
                np.sin(phases), np.sin(monomials(signals) @ coefficients)
            ),
            **explain_neurons(stage, self._signals[0], activations, self._settings.metamodel_steps),
        }
        return coefficients

    def publish(self, name: str, *networks: torch.nn.Module) -> None:
        """Export one network or a pair, set a fresh Eve on what was exported, and note how she did."""
        settings, suffixes = self._settings, ("-alice", "-bob") if len(networks) > 1 else ("",)
        paths = [self._job.out / f"ris-{name}{suffix}.onnx" for suffix in suffixes]
        for network, path in zip(networks, paths, strict=True):
            on_host = copy.deepcopy(network).cpu()
            export_onnx(on_host, {generators.INPUT: torch.ones(2, 4)}, [generators.OUTPUT], path, {})
        ends = Generators((str(paths[0]), str(paths[-1])))
        eve, curves = train_eve(
            Stage(f"eve-{name}", self._job), self._eve_draw, ends, settings.eve, settings.batch
        )
        self.record["eve_training"][name] = curves
        self.record["scores"][name] = scores = score_eve(eve, self._test, ends)
        if not self._job.data:
            draws = (simulated(settings.surface.at_snr(snr_db)) for snr_db in SWEPT_SNRS_DB)
            self.record["sweeps"][name] = [score_eve(eve, draw, ends) for draw in draws]
        for path in paths:
            save_onnx(onnx.load(path), path, {"scheme": name, **self._about, "figures": scores})

    def attack_at_full_size(self, training: EveTraining) -> None:
        name, out, draw = "full-size", self._job.out, simulated(RisModel())
        ends = Generators(str(out / "ris-appendix-d.onnx"))
        eve, curves = train_eve(Stage(f"eve-{name}", self._job), draw, ends, training, self._settings.batch)
        self.record["eve_training"][name] = curves
        self.record["scores"][name] = scores = score_eve(eve, draw, ends)
        view = torch.as_tensor(draw(2, np.random.default_rng(0)).view)
        about = {"attacks": "appendix-d", **self._about, "data": "simulated", "figures": scores}
        export_onnx(eve.cpu(), {neural_eve.INPUT: view}, [neural_eve.OUTPUT], out / "ris-eve.onnx", about)


def _phases(pair: Pair, signals: Floats) -> Floats:
    """(2, n): the input of each end's sine."""
    ends = (end.phase(own) for end, own in zip(pair, on_device(signals), strict=True))
    return torch.cat(list(ends), dim=1).T.double().numpy(force=True)
