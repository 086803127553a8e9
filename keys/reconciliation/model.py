"""Bob's model of Alice's symbols. He learns it from symbols that he has decoded, so it is never disclosed.

A least-squares fit corrects his estimate from its neighbours, which follows a drifting gain after only a
few symbols. The mixture network then learns what is left: spread, skew, tails and the quirks of each level.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...base import Floats, Ints
from ..mixture import CATEGORIES, COMPONENTS, Examples, Network
from ..quantizers import Levels
from .beliefs import Beliefs
from .context import FEATURES, HAS_NEIGHBOURS, LINEAR_FEATURES, Context
from .layout import Layout

_REMEMBERED = 60_000
_DRAWS_AN_EXAMPLE = 10  # twice as many fit the noise of the first stages
_FRESH_SHARE = 0.2  # fewer new examples are not worth a refit
_MOST_DRAWS = 400_000


@dataclass(frozen=True)
class Estimate:
    """A listener's first guess at Alice's symbols."""

    position: Floats
    """(rows, components), on the scale of her symbols, with nothing missing."""
    spread: Floats
    """(components,): about how far off it is."""
    local_spread: Floats | None = None
    """(rows, components): the same for each symbol, where it varies in a way that he knows."""

    @classmethod
    def of(cls, levels: Levels, values: Floats, noise: Floats) -> "Estimate":
        """From his own values, with NaN for a missing row, their levels, and each component's noise."""
        # The noise in symbols: how far the positions move for each unit of the values.
        is_good = ~np.isnan(values[:, 0])
        if not is_good.any():
            return cls(levels.position, np.zeros(len(noise)))
        return cls(
            levels.position,
            noise * levels.position[is_good].std(axis=0) / (values[is_good].std(axis=0) + 1e-12),
        )


class ModelOfAlice:
    """Keep one for a whole run, and it improves from block to block."""

    def __init__(self) -> None:
        self.network = Network(FEATURES, hidden=16)
        self._examples: list[Examples] = []
        self._errors: list[Floats] = []
        self._unlearned = 0
        # Each without decoded neighbours, then with them.
        self._taps, self._spreads = np.zeros((2, LINEAR_FEATURES)), np.ones(2)

    def remember(self, examples: Examples, symbols: Ints) -> None:
        self._examples.append(examples)
        self._errors.append((symbols - examples.anchors[:, 0]) / examples.scale)
        self._unlearned += len(examples)

    def refit(self) -> None:
        if self._unlearned <= _FRESH_SHARE * sum(map(len, self._examples)):
            return
        examples, errors = Examples.join(self._examples), np.concatenate(self._errors)
        is_saturated = len(examples) - self._unlearned >= _REMEMBERED
        draws = min(self._unlearned * (1 if is_saturated else _DRAWS_AN_EXAMPLE), _MOST_DRAWS)
        examples, errors = examples[-_REMEMBERED:], errors[-_REMEMBERED:]
        self._examples, self._errors, self._unlearned = [examples], [errors], 0
        for kind in range(2):
            rows = examples.features[:, HAS_NEIGHBOURS] == kind
            self._taps[kind], self._spreads[kind] = _fit(
                examples.features[rows, :LINEAR_FEATURES], errors[rows]
            )
        # Few examples get small steps, which keeps the network near its prior.
        self.network.train(self.corrected(examples), draws, rate=min(0.006, 0.00012 * np.sqrt(len(examples))))

    def corrected(self, examples: Examples) -> Examples:
        """The examples as the network takes them: moved and rescaled by the linear fit, features squashed."""
        kind = examples.features[:, HAS_NEIGHBOURS].astype(int)
        moves = (
            np.einsum("nf,nf->n", examples.features[:, :LINEAR_FEATURES], self._taps[kind]) * examples.scale
        )
        return replace(
            examples,
            features=np.arcsinh(examples.features),
            anchors=examples.anchors + moves[:, None],
            scale=examples.scale * self._spreads[kind],
        )


def _fit(inputs: Floats, errors: Floats) -> tuple[Floats, float]:
    """Ridge regression that heeds outliers little, and the spread that it leaves. Few rows change little."""
    inputs = inputs.astype(float)
    taps: Floats = np.zeros(inputs.shape[1])
    for _ in range(2):
        weighted = inputs.T / np.maximum(np.abs(errors - inputs @ taps) / 2, 1)
        gram = weighted @ inputs
        taps = np.linalg.solve(
            gram + np.diag(30 * gram.diagonal() / (len(errors) + 1) + 1), weighted @ errors
        )
    left = np.minimum(np.square(errors - inputs @ taps), 25).sum()
    return taps, float(np.sqrt((left + 20) / (len(errors) + 10))) if len(errors) else 1.0


class BlockView:
    """One block as a listener knows it so far. Symbols count from the offer's lowest, and -1 is unknown."""

    def __init__(self, estimate: Estimate, layout: Layout, model: ModelOfAlice) -> None:
        self.layout, self._model = layout, model
        self._context = Context(estimate.position - layout.offer.lowest, np.maximum(estimate.spread, 0.3))
        spread = estimate.spread if estimate.local_spread is None else estimate.local_spread
        self._spreads = np.broadcast_to(np.maximum(spread, 0.3, dtype=float), layout.shape).ravel()
        self.symbols = np.full(layout.shape, -1, np.int32)
        self._latest: Examples | None = None
        # Whole-number readings have quirks of their own at each level, which the network can then learn.
        self._is_coarse = layout.levels <= CATEGORIES and all(
            len(np.unique(column[:4096])) <= min(CATEGORIES, len(column) / 4)
            for column in estimate.position.T
        )

    def beliefs(self, stage: Ints) -> Beliefs:
        self._model.refit()
        network = self._model.network
        self._latest = self._describe(stage)
        inputs = self._model.corrected(self._latest)
        mixtures = network.predict(inputs.features, inputs.category, inputs.anchors, inputs.scale)
        shifts = network.edge_shifts if self._is_coarse else np.zeros(0, np.float32)
        return Beliefs(mixtures, shifts, self.layout.levels)

    def settle(self, stage: Ints, symbols: Ints, *, is_exact: bool = True) -> None:
        """Record the stage that `beliefs` was last asked about and, if it is exact, learn from it."""
        self.symbols.ravel()[stage] = symbols
        if not is_exact or self._latest is None:
            return
        bounds = symbols[:, None] + np.array([-0.5, 0.5])
        bounds[symbols == 0, 0], bounds[symbols == self.layout.levels - 1, 1] = -np.inf, np.inf
        edge = np.minimum(symbols, CATEGORIES - 1) if self._is_coarse else self._latest.edge
        # A later stage will have these symbols as neighbours, so they are shown with one another as theirs.
        examples = self._latest if stage is self.layout.stages[-1] else self._describe(stage)
        self._model.remember(replace(examples, bounds=bounds, edge=edge), symbols)

    def _describe(self, indices: Ints) -> Examples:
        features = self._context.features(indices, self.symbols)
        own = self._context.position.ravel()[indices]
        return Examples(
            features,
            np.clip(np.rint(own), 0, CATEGORIES - 1).astype(np.int64) * self._is_coarse,
            own.repeat(COMPONENTS).reshape(-1, COMPONENTS),
            self._spreads[indices],
            np.zeros((len(own), 2)),
            np.full(len(own), -1),
        )
