"""Putting a block's values through a feature generator, and counting what is left of them.

A value is the two-way product with the symbols divided out. Each goes back onto a pair of public symbols,
so that a generator sees what the RIS paper's does, and the symbols earn nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from ..base import Complexes, Flags, Floats, InputError, Ints
from ..keys import Count, Estimate, KeySettings, Levels, Source
from ..keys.quantizers import quantize_columns
from ..keys.reduction import FadingPlan
from ..models.ris import RECEIVED_RMS, Generators, to_signals
from ..radio import SUBCARRIERS, random_symbols
from .generated_count import feature_surprisal

_TRIALS = 1024
_FINEST_NOISE = 1e-3  # of the feature's spread

load_generators = cache(Generators)


class GeneratedBlock:
    """`values` is (rows, components), with NaN for a row that is left out. End 0 is Alice, and 1 is Bob."""

    def __init__(self, values: Floats, plan: FadingPlan, keys: KeySettings) -> None:
        assert keys.generator
        self._keys, self._generators = keys, load_generators(keys.generator)
        self._is_present = ~np.isnan(values)
        channel = np.nan_to_num(values + (keys.ris is not None))  # under a RIS threat, an amplitude
        power = np.square(channel).sum(axis=0) / np.maximum(self._is_present.sum(axis=0), 1)
        self._scales = RECEIVED_RMS / np.sqrt(np.where(power > 0, power, 1))
        self._channel, self._noise = channel * self._scales, plan.noise * self._scales
        self._symbols = _public_symbols(f"{plan.first_row:.3f}", values.size).reshape(2, *values.shape)

    def quantize(self, end: int) -> tuple[Estimate, Levels]:
        """The feature's levels, and Alice's as this end would guess them.

        Under the paper's hard decisions Bob runs his own generator. Soft ones would pay for every difference
        between the two, so there he runs Alice's, on her symbol and his own measurement.
        """
        centres, noise = self._statistics
        is_soft = self._keys.quantizer == "uniform"
        features = self._apply(0 if is_soft else end, self._symbols, self._channel)
        values = np.where(self._is_present, features - centres, np.nan)
        levels = quantize_columns(self._keys.build_quantizer(), values, noise)
        estimate = Estimate.of(levels, values, noise)
        if not is_soft:
            return estimate, levels
        # The feature is steep in some places and flat in others, and its noise follows.
        nearby = [self._apply(0, self._symbols, self._channel + side * self._noise) for side in (-1, 1)]
        local = np.sqrt(np.mean(np.square(np.subtract(nearby, features)), axis=0)) / noise
        return replace(estimate, local_spread=local * estimate.spread), levels

    def count(self, measured: Count, source: Source, levels: Levels) -> Count:
        """`measured` is the count of `source`, whose last rows are this block's. `levels` are Alice's."""
        fresh = slice(source.history_rows, None)
        used = source.used[fresh] & levels.keep
        plain = Levels(source.levels.position[fresh], source.levels.bounds[fresh], source.levels.keep[fresh])
        step = np.minimum(np.diff(plain.bounds)[..., 0] * self._scales, 1)[used]
        channel, symbols, columns = self._channel[used], self._symbols[:, used], np.nonzero(used)[1]
        bounds = (levels.bounds + self._statistics[0][:, None])[used]
        chance_kept = self._chance_kept(used)

        def outcomes(rows: Ints, steps: Ints) -> tuple[Flags, Floats]:
            features = self._apply(0, symbols[:, rows], channel[rows] + step[rows] * steps)
            is_same = (bounds[rows, 0] <= features) & (features <= bounds[rows, 1])
            return is_same, chance_kept(features, columns[rows])

        bits = np.zeros(used.shape)
        bits[used] = feature_surprisal(
            measured.surprisal[fresh][used], plain, used, outcomes, np.random.default_rng(0)
        )
        # What the generator discards is no longer in the ledger, so its first line falls by as much.
        entropy = bits + (measured.entropy - measured.surprisal)[fresh] * used
        return replace(
            measured, entropy=entropy, surprisal=bits, used=used, by_eve={measured.worst_eve: bits}
        )

    def _chance_kept(self, used: Flags) -> Callable[[Floats, Ints], Floats]:
        """Of features in given columns, as this block's nearest ones fared. Who kept what is public."""
        if used[self._is_present].all():
            return lambda features, columns: np.ones(len(features))
        own = self._apply(0, self._symbols, self._channel)

        def chance_kept(features: Floats, columns: Ints) -> Floats:
            chances = np.empty(len(features))
            for column in np.unique(columns):
                known, is_used = (part[self._is_present[:, column], column] for part in (own, used))
                order, is_asked = known.argsort(), columns == column
                chances[is_asked] = np.interp(features[is_asked], known[order], is_used[order])
            return chances

        return chance_kept

    def _apply(self, end: int, symbols: Complexes, channel: Floats) -> Floats:
        signals = to_signals(symbols[end], symbols[1 - end] * channel.astype(np.float32))
        features = (self._generators.alice, self._generators.bob)[end](signals.reshape(-1, 4))
        if not np.isfinite(features).all():
            raise InputError(f"the generator {self._keys.generator} gave a value that is not finite")
        return features.reshape(signals.shape[:-1]).astype(float)

    @cached_property
    def _statistics(self) -> tuple[Floats, Floats]:
        """Each component's mean feature, and how far the noise moves it, from public trials."""
        rng = np.random.RandomState(0)  # its stream is frozen, so both ends draw the same
        real, imag, noise = rng.standard_normal((3, _TRIALS, 1))
        channel = RECEIVED_RMS * (np.hypot(real, imag) / np.sqrt(2) if self._keys.ris else real)
        symbols = _public_symbols("trials", _TRIALS)[..., None]
        clean, noisy = (
            self._apply(0, symbols, values) for values in (channel, channel + noise * self._noise)
        )
        return clean.mean(axis=0), (clean - noisy).std(axis=0) + _FINEST_NOISE * clean.std() + 1e-9


def _public_symbols(label: str, count: int) -> Complexes:
    """(2, count) of unit modulus."""
    symbols = random_symbols(label.encode(), -(-2 * count // len(SUBCARRIERS))).ravel()[: 2 * count]
    return np.asarray(symbols / np.abs(symbols)).reshape(2, count)
