"""Running the panel, and turning its best score into the opening lines of a ledger."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from ...base import Flags, Floats, RunError
from ..ledger import Ledger
from ..quantizers import Levels
from ..settings import KeySettings
from .forecasts import EveOutlook, Outlook, eve_outlooks, own_outlooks
from .nonlinear import network_surprisal
from .scoring import forecast_surprisals, switching_surprisal

DECLARED_EVE = "declared"
_STANDARD_ERRORS = 3
_NETWORK_SYMBOLS = 200
_SIGN_SHARE = 0.75  # of her worth, the most that falls on the values outside any guard band


@dataclass(frozen=True)
class Source:
    """Alice's values on an even grid of time, and everything that Eve may use to predict them."""

    values: Floats
    """(rows, components), NaN where she has none. Rows outside the key still serve Eve as context."""
    levels: Levels
    """Those values, quantized."""
    used: Flags
    """(rows, components): the symbols that go into the key."""
    eves: Mapping[str, Floats] = field(default_factory=dict)
    """Each recorded Eve's measurements, (rows, any), lined up with Alice's."""
    public: Floats | None = None
    """(rows, any): what everyone knows, such as which probes were lost."""
    history_rows: int = 0
    """This many rows at the start belong to earlier blocks. The panel learns from them too."""


@dataclass(frozen=True)
class Count:
    entropy: Floats
    """(rows, components): each used symbol's surprisal given Alice's past, in bits; 0 for the others."""
    surprisal: Floats
    """The same for the worst Eve."""
    used: Flags
    predictor: str
    """The member of the panel that did best on Alice's past."""
    worst_eve: str
    epsilon: float
    given: Callable[[Floats], Floats]
    """Scores the same panel on someone else's measurements, (rows, any)."""
    by_eve: Mapping[str, Floats] = field(default_factory=dict)
    """The surprisal to the declared Eve, and to each recorded one."""
    kept_share: float = 1.0
    """The share of Alice's values that her quantizer kept."""

    def declaring(self, correlation: float) -> "Count":
        """The same count against another declared Eve."""
        declared = self.entropy - _declared_share(self.entropy, self.used, correlation, self.kept_share)
        by_eve = {**self.by_eve, DECLARED_EVE: declared}
        worst = min(by_eve, key=lambda name: by_eve[name][self.used].sum())
        return replace(self, surprisal=by_eve[worst], worst_eve=worst, by_eve=by_eve)

    def credit(self, rows: slice = slice(None)) -> Ledger:
        """The ledger of these rows before anything is disclosed."""
        bits = self.surprisal[rows][self.used[rows]]
        entropy = float(self.entropy[rows][self.used[rows]].sum())
        # The key's length depends on the symbols, and so tells a little about them.
        length_bits = math.log2(bits.sum() + 2)
        return Ledger(
            entropy=entropy,
            eve_share=entropy - float(bits.sum()),
            finite_length_margin=_STANDARD_ERRORS * math.sqrt(len(bits) * bits.var()) + length_bits,
            hashing_margin=2 * math.log2(1 / self.epsilon),
        )


def count_surprisal(source: Source, settings: KeySettings) -> Count:
    """Score the panel without a recorded Eve, with each, and with all together. The lowest total counts."""
    settings.refuse_outside_runs()
    panel = _Panel(source)
    own = panel.scores(None)
    own["switching"] = panel.switch(own)
    predictor = min(own, key=lambda name: panel.total(own[name]))
    entropy = own[predictor] * source.used
    kept_share = float(source.levels.keep[~np.isnan(source.values)].mean())
    by_eve: dict[str, Floats] = {
        DECLARED_EVE: entropy - _declared_share(entropy, source.used, settings.eve_correlation, kept_share)
    }
    groups = dict(source.eves)
    if len(groups) > 1:
        groups[" + ".join(source.eves)] = np.hstack(list(source.eves.values()))

    def given(heard: Floats) -> Floats:
        scores = panel.scores(heard)
        mixed = panel.switch({**scores, "own": own["switching"]})
        return min([*scores.values(), mixed], key=panel.total) * source.used

    by_eve |= {name: given(heard) for name, heard in groups.items()}
    worst = min(by_eve, key=lambda name: panel.total(by_eve[name]))
    return Count(
        entropy, by_eve[worst], source.used, predictor, worst, settings.epsilon, given, by_eve, kept_share
    )


def _declared_share(entropy: Floats, used: Flags, correlation: float, kept_share: float) -> Floats:
    """A view at correlation r of a Gaussian innovation is worth `-log2(1 - r^2) / 2`, if it holds that.

    A guard band keeps the values that she knows best, so nearly all of that worth may fall on those.
    """
    if correlation == 1:
        return entropy
    nearby = ndimage.uniform_filter1d(entropy, 33, axis=0, mode="constant")
    nearby /= np.maximum(ndimage.uniform_filter1d(used.astype(float), 33, axis=0, mode="constant"), 1e-9)
    worth = -math.log2(1 - correlation**2) / 2 * max(_SIGN_SHARE / max(kept_share, 1e-9), 1)
    return np.asarray(entropy * np.minimum(worth / np.maximum(nearby, 1e-9), 1))


class _Panel:
    """Works in units of each component's quantizer step."""

    def __init__(self, source: Source) -> None:
        is_present = ~np.isnan(source.values)
        self._used = source.used
        self._fitted = source.used.copy()
        self._fitted[: source.history_rows] = is_present[: source.history_rows]
        steps = np.array(
            [
                _step(source.levels.bounds[rows, c], source.values[rows, c])
                for c, rows in enumerate(is_present.T)
            ]
        )
        self._bounds = source.levels.bounds / steps[:, None]
        self._symbols = source.levels.symbols
        public = np.zeros((len(is_present), 0)) if source.public is None else source.public
        self._outlooks = own_outlooks(source.values, steps, self._fitted, public)
        # No predictor has a past to work from at the very start, and Eve might.
        self._warm_up = min(max(len(is_present) // 60, 1), 64)

    def total(self, bits: Floats) -> float:
        return float(bits[self._used].sum())

    def scores(self, heard: Floats | None) -> dict[str, Floats]:
        """Each member's bits, (rows, components)."""
        eves = None if heard is None else eve_outlooks(self._outlooks, self._fitted, heard)
        columns = [
            self._score_column(column, outlook, eves[column] if eves else None)
            for column, outlook in enumerate(self._outlooks)
        ]
        fallback = "linear"
        names = sorted({name for column in columns for name in column})
        scores = {name: np.stack([c.get(name, c[fallback]) for c in columns], axis=1) for name in names}
        if self._fitted.sum() >= _NETWORK_SYMBOLS:
            scores["network"] = network_surprisal(
                self._outlooks, eves, self._bounds, self._symbols, self._fitted
            )
        for name, bits in scores.items():
            bits[~self._fitted] = 0  # a lost probe has no bin, and may score NaN
            if np.isnan(bits).any():  # it would lose every comparison, and the key would be too long
                raise RunError(f"the count's {name} predictor failed, so no bit can be called secret")
            typical = bits.sum(axis=0) / np.maximum(self._fitted.sum(axis=0), 1)
            np.minimum(bits[: self._warm_up], typical, out=bits[: self._warm_up])
        return scores

    def switch(self, scores: dict[str, Floats]) -> Floats:
        columns = range(len(self._outlooks))
        members = (np.stack([bits[:, column] for bits in scores.values()]) for column in columns)
        return np.stack([switching_surprisal(bits) for bits in members], axis=1).clip(min=0)

    def _score_column(self, column: int, outlook: Outlook, eve: EveOutlook | None) -> dict[str, Floats]:
        bounds, fitted = np.ascontiguousarray(self._bounds[:, column]), self._fitted[:, column].copy()
        scores = {}
        for name, forecast in ({"linear": eve.forecast} if eve else outlook.forecasts).items():
            steady, moving = forecast_surprisals(outlook.values, forecast, bounds, fitted, outlook.cycle)
            scores[name], scores[f"{name}, moving spread"] = steady, moving
        return scores


def _step(bounds: Floats, values: Floats) -> float:
    widths = bounds[:, 1] - bounds[:, 0]
    finite = widths[np.isfinite(widths)]
    return float(np.median(finite) if len(finite) else values.std() / 4) or 1.0
