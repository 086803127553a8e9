"""A second guesser, which needs no latent states: a weighted product of experts, as in a compressor.

A chain of nine states cannot tell that Eve reads Alice's level to the last dB. This can.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from ...base import Flags, Floats, Ints
from ..series import Series
from .experts import Expert, Experts

_FITTED_CELLS = 150_000
_FEWEST_FITTED_ROWS = 1500
_SCORED_CELLS = 200_000
_STEPS = 25


@dataclass(frozen=True)
class Guesses:
    """On held-out rows."""

    rows: Ints
    hits: Flags
    surprisal_bits: Floats


class Mixer:
    def __init__(self, series: Series) -> None:
        self._series, self._experts = series, Experts(series)

    def guess(self, eves: Sequence[str], is_heard: Flags) -> Guesses:
        """Each of Alice's levels, from those before it and all that these Eves measured."""
        alice, levels, folds = self._series.alice, self._series.levels, self._experts.folds
        experts = self._experts.with_eves(eves, is_heard)
        scored = np.flatnonzero(self._experts.is_scored)
        heard = scored[is_heard[scored]]
        sample = heard[:: -(-len(heard) * (self._experts.fold_count - 1) // self._fitted_rows())]
        hits, surprisal = np.zeros(len(alice), bool), np.zeros(len(alice))
        opinions = np.empty((len(experts), len(sample), levels), np.float32)
        for fold in np.unique(folds[sample]):
            opinions[:, folds[sample] == fold] = [
                expert(fold, sample[folds[sample] == fold]) for expert in experts
            ]
        for fold in np.unique(folds[scored]):
            others = folds[sample] != fold
            weights = _fit(np.ascontiguousarray(opinions[:, others]), alice[sample[others]])
            own = scored[folds[scored] == fold]
            for rows in np.array_split(own, -(-len(own) * levels // _SCORED_CELLS)):
                scores = _mixed(experts, weights, fold, rows)
                hits[rows] = scores.argmax(axis=1) == alice[rows]
                surprisal[rows] = -special.log_softmax(scores, axis=1)[np.arange(len(rows)), alice[rows]]
        return Guesses(scored, hits[scored], surprisal[scored] / np.log(2))

    def _fitted_rows(self) -> int:
        return self._experts.fold_count * max(_FITTED_CELLS // self._series.levels, _FEWEST_FITTED_ROWS)


def _mixed(experts: Sequence[Expert], weights: Floats, fold: int, rows: Ints) -> Floats:
    scores = np.float32(weights[0]) * experts[0](fold, rows)
    for weight, expert in zip(weights[1:], experts[1:], strict=True):
        scores += np.float32(weight) * expert(fold, rows)
    return scores


def _fit(opinions: Floats, truth: Ints) -> Floats:
    """The likeliest weights for (experts, rows, levels), drawn a little toward trusting the first alone."""
    plain, flat = np.eye(len(opinions))[0], opinions.reshape(len(opinions), -1)
    right = opinions[:, np.arange(len(truth)), truth].sum(axis=1, dtype=float)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (weights.astype(np.float32) @ flat).reshape(opinions.shape[1:])
        highest = scores.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(scores - highest, -40))
        totals = shares.sum(axis=1, keepdims=True)
        nepers = (
            np.sum(highest + np.log(totals), dtype=float) - weights @ right + np.sum((weights - plain) ** 2)
        )
        return float(nepers), flat @ (shares / totals).ravel() - right + 2 * (weights - plain)

    return np.asarray(
        optimize.minimize(loss, plain, jac=True, method="L-BFGS-B", options={"maxfun": _STEPS}).x
    )
