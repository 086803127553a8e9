"""Trials on the paper's 40 x 40 surface: every generator, against every Eve."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...air.ris import Exchanges, RisModel
from ...base import Complexes, Floats, power_to_db
from ...models.ris import (
    RECEIVED_RMS,
    Generators,
    NeuralEve,
    Scores,
    csi_estimate,
    fit_plane_waves,
    project_on_patches,
    project_on_waves,
    score_features,
    to_signals,
    two_way_estimate,
)
from ..study import Study

EVES: dict[str, Callable[[Exchanges, RisModel], Complexes]] = {
    "algebraic": lambda drawn, _: drawn.snapshots,
    "subspace": lambda drawn, model: project_on_patches(drawn.snapshots, model.paths),
    "plane_wave": lambda drawn, model: fit_plane_waves(drawn.snapshots, model.paths, model.noise_power),
    "known_angles": lambda drawn, model: project_on_waves(
        drawn.snapshots, *drawn.waves, model.noise_power / model.path_power(model.distance_m)
    ),
}
"""How each cleans her snapshots before she multiplies them."""

SCHEMES = ("adversarial", "formula", "appendix-d", "non-adversarial", "daae")
NOISES_DBW = (-115, -110, -105, -100, -95, -90)
_NEARER_M = (15, 10)
_HEADLINE = RisModel()
_BATCH = 125


@dataclass(frozen=True)
class Trials:
    model: RisModel
    features: dict[str, dict[str, Floats]]
    """By scheme, then by who computed it. The schemes `csi` and `product` are the textbook ones."""
    noise_db: dict[str, float]
    """Each Eve's error in the product, over Alice's."""

    @property
    def trials(self) -> int:
        return len(self.features["product"]["alice"])

    def sign_agreement(self, scheme: str, listener: str) -> float:
        features = self.features[scheme]
        # A network trained on correlation is free to choose its own zero.
        zero = np.median(features[listener]) if listener == "neural" else 0
        return float(np.mean((features["alice"] > 0) == (features[listener] > zero)))

    def scores(self, scheme: str, eve: str) -> Scores:
        return score_features(*(self.features[scheme][name] for name in ("alice", "bob", eve)))


@dataclass(frozen=True)
class Attacks:
    by_noise: list[Trials]
    """At 25 m."""
    nearer: list[Trials]
    """At -100 dBW."""

    @property
    def headline(self) -> Trials:
        return next(trials for trials in self.by_noise if trials.model == _HEADLINE)


def run_attacks(folder: Path, study: Study) -> Attacks:
    generators = {scheme: Generators(str(folder / f"ris-{scheme}")) for scheme in SCHEMES}
    neural_eve, rng = NeuralEve(folder / "ris-eve.onnx"), np.random.default_rng(study.seed)
    models = [RisModel(noise_dbw=noise) for noise in NOISES_DBW] + [RisModel(distance_m=d) for d in _NEARER_M]
    batches = [(8 if model == _HEADLINE else 1) * (1 if study.is_quick else 8) for model in models]
    results, done = [], 0
    for model, count in zip(models, batches, strict=True):
        parts = []
        for _ in range(count):
            parts.append(_try_batch(model, model.draw(_BATCH, rng), generators, neural_eve))
            study.advance("attacking", done := done + 1, sum(batches))
        results.append(_join(model, parts))
    return Attacks(results[: len(NOISES_DBW)], results[len(NOISES_DBW) :])


def _try_batch(
    model: RisModel, drawn: Exchanges, generators: dict[str, Generators], neural_eve: NeuralEve
) -> dict[str, dict[str, Floats]]:
    products = {eve: two_way_estimate(clean(drawn, model), drawn.weights) for eve, clean in EVES.items()}
    scale, truth = RECEIVED_RMS / np.sqrt(model.received_power), drawn.channel * drawn.sent.prod(axis=0)
    own = dict(zip(("alice", "bob"), drawn.sent * drawn.received, strict=True))
    estimates = [*drawn.received / drawn.sent[::-1], csi_estimate(drawn.snapshots, drawn.weights, drawn.sent)]
    features = {
        "error": {eve: np.abs(product - truth) ** 2 for eve, product in products.items()},
        "csi": {name: csi.real for name, csi in zip((*own, "algebraic"), estimates, strict=True)},
        "product": {name: product.real for name, product in (own | products).items()},
    }
    for scheme, ends in generators.items():
        features[scheme] = dict(zip(own, ends(to_signals(drawn.sent, scale * drawn.received)), strict=True))
        # She does not need Alice's symbol: a feature that both ends share depends on the product alone.
        for eve, product in products.items():
            features[scheme][eve] = ends.alice(to_signals(np.ones_like(product), scale * product))
    features["appendix-d"]["neural"] = neural_eve(drawn.snapshots, drawn.weights)
    return features


def _join(model: RisModel, parts: list[dict[str, dict[str, Floats]]]) -> Trials:
    features = {
        scheme: {name: np.concatenate([part[scheme][name] for part in parts]) for name in names}
        for scheme, names in parts[0].items()
    }
    errors = features.pop("error")
    return Trials(
        model, features, {eve: float(power_to_db(errors[eve].mean() / model.noise_power)) for eve in EVES}
    )
