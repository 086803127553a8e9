"""The figures of the paper's two tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...analysis import dbn
from ...analysis.dbn.accuracy import Accuracy, cross_validate, hold_out, last_tenth
from ...analysis.dbn.mixture import NARROWEST
from ...analysis.entropy import paper_entropy, unbiased_entropy
from ...analysis.series import Series
from ...base import Ints

CHUNK_PROBES = 5
_STRETCH_PROBES = 25 * CHUNK_PROBES


@dataclass(frozen=True)
class Effort:
    folds: int
    em_steps: int
    searches: int


@dataclass(frozen=True)
class Entropies:
    """In bits a chunk."""

    observed_only: float | None
    """The paper's sum over the observed chunks."""
    unbiased: float


class Tables:
    def __init__(
        self, series: Series, structure: dbn.Structure, effort: Effort, rng: np.random.Generator
    ) -> None:
        self._series, self._structure, self._effort, self._rng = series, structure, effort, rng
        self._stretches = {name: dbn.cut(own, _STRETCH_PROBES) for name, own in series.chains().items()}
        tested = last_tenth(len(self._stretches[dbn.ALICE]))
        self._training, self._test = hold_out(self._stretches, tested, CHUNK_PROBES)
        self.network = dbn.calibrated(dbn.learn(structure, self._training, effort.em_steps), self._training)

    def from_bob(self, eves: int) -> list[str]:
        """The HMMs, and Table 2, have only what an Eve hears of Bob's probe."""
        return [name for name, link in self._series.links().items() if link.parent == dbn.ALICE][:eves]

    def hmm_accuracy(self, eves: int) -> Accuracy:
        return self._accuracy(partial(self._hmm, heard=self.from_bob(eves)))

    def dbn_accuracy(self, eves: int) -> Accuracy:
        heard = list(self._series.links(list(self._series.eves)[:eves]))
        structure = {name: self._structure[name] for name in (dbn.ALICE, dbn.BOB, *heard)}

        def train(training: dbn.Sequences) -> dbn.Model:
            network = dbn.calibrated(dbn.learn(structure, training, self._effort.em_steps), training)
            return partial(dbn.views, network, heard=heard)

        return self._accuracy(train)

    def component_accuracy(self) -> float:
        """How often all the Eves guess the component of Alice's first level, rather than the level."""
        heard = self._series.links()
        truth, guess = (
            dbn.infer(self.network, self._test.only(names)).posteriors[dbn.ALICE][:, 0].argmax(axis=1)
            for names in ([dbn.ALICE], heard)
        )
        return float(np.mean(truth == guess))

    def hmm_entropies(self) -> Entropies:
        return self._entropies(self._hmm(self._training, self.from_bob(1)), self._chunks(self.from_bob(1)))

    def dbn_entropies(self, eves: int) -> Entropies:
        heard = self.from_bob(eves)
        return self._entropies(partial(dbn.views, self.network, heard=heard), self._chunks(heard))

    def component_entropies(self, order: int) -> Entropies:
        """With one Eve's components as the evidence. Chunks drawn from the model stand for all of them."""
        (eve,) = self.from_bob(1)
        network: dbn.Network = {name: self.network[name] for name in (dbn.ALICE, eve)}
        for _ in range(order - 1):
            network = dbn.calibrated(
                dbn.Learner(dbn.deepened(network), self._training).run(2), self._training
            )
        states = network[eve].states
        sharp = dbn.Mixture(
            np.ones(states) / states, np.arange(states) * 1.0, np.full(states, NARROWEST), states
        )
        told = {**network, eve: replace(network[eve], mixture=sharp)}
        model, observed = partial(dbn.views, told, heard=[eve]), None
        if order == 1:
            components = (
                dbn.infer(network, dbn.Sequences.of(self._chunks([eve]))).posteriors[eve].argmax(axis=2)
            )
            observed = paper_entropy(model, {eve: components}, self._effort.searches)
        drawn = dbn.sample(told, self._effort.searches, CHUNK_PROBES, self._rng)
        return Entropies(observed, unbiased_entropy(model, {eve: drawn[eve]}).bits)

    def _hmm(self, training: dbn.Sequences, heard: Sequence[str]) -> dbn.Model:
        return partial(dbn.hmm_views, training, heard=heard, levels=self._series.levels)

    def _accuracy(self, train: Callable[[dbn.Sequences], dbn.Model]) -> Accuracy:
        return cross_validate(train, self._stretches, CHUNK_PROBES, self._effort.folds)

    def _chunks(self, heard: Sequence[str]) -> dict[str, Ints]:
        return {name: dbn.cut(self._series.chains()[name], CHUNK_PROBES) for name in heard}

    def _entropies(self, model: dbn.Model, chunks: dict[str, Ints]) -> Entropies:
        searches = self._effort.searches
        held_out = {name: self._test.by_sequence(self._test.levels[name])[-searches:] for name in chunks}
        return Entropies(paper_entropy(model, chunks, searches), unbiased_entropy(model, held_out).bits)
