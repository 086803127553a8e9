"""Cross-validated accuracy in guessing the first level of each of Alice's chunks (the paper's Table 1)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ...base import Ints
from .network import ALICE
from .sequences import MISSING, Sequences, cut
from .view import Model, blind_outlooks

_TEST_SHARE = 0.1


@dataclass(frozen=True)
class Accuracy:
    validation: float
    test: float


def hold_out(stretches: Mapping[str, Ints], held: Ints, chunk_probes: int) -> tuple[Sequences, Sequences]:
    """Of (stretches, length) for each chain: those to learn from, and those that are held out, as chunks."""
    return (
        Sequences.of({name: np.delete(own, held, axis=0) for name, own in stretches.items()}),
        Sequences.of({name: cut(own[held].ravel(), chunk_probes) for name, own in stretches.items()}),
    )


def last_tenth(count: int) -> Ints:
    return np.arange(int((1 - _TEST_SHARE) * count), count)


def cross_validate(
    train: Callable[[Sequences], Model], stretches: Mapping[str, Ints], chunk_probes: int, folds: int = 10
) -> Accuracy:
    """The last tenth is the test set, and the rest is cut into folds."""
    tested = last_tenth(len(stretches[ALICE]))
    rest = {name: own[: tested[0]] for name, own in stretches.items()}

    def accuracy(training: Sequences, chunks: Sequences) -> float:
        guesses = [
            outlook.forecast()[0].argmax(axis=0) for outlook in blind_outlooks(train(training), chunks)
        ]
        truth = chunks.of_chain(ALICE)[:, 0]
        return float(np.mean(np.equal(guesses, truth)[truth != MISSING]))

    parts = np.array_split(np.arange(tested[0]), folds)
    validation = np.mean([accuracy(*hold_out(rest, part, chunk_probes)) for part in parts])
    return Accuracy(float(validation), accuracy(*hold_out(stretches, tested, chunk_probes)))
