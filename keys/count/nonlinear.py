"""The panel's nonlinear member: a mixture network that weighs the other forecasts, row by row.

It learns what they cannot: spreads that depend on the level or on recent calm, values that stick, uneven
RSSI steps, skew, and an Eve who hears well only some of the time.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ...base import Flags, Floats, Ints
from ..mixture import CATEGORIES, Examples, Network
from ..series import delayed, standardize
from .forecasts import EveOutlook, Outlook
from .scoring import local_spread, past_average

_MOST_DRAWS = 800_000
_MOST_EXAMPLES = 200_000
_CHUNK = 2**16


def network_surprisal(
    outlooks: list[Outlook], eves: list[EveOutlook] | None, bounds: Floats, symbols: Ints, fitted: Flags
) -> Floats:
    """Bits for each symbol, (rows, components)."""
    values = np.stack([outlook.values for outlook in outlooks], axis=1)
    is_lattice = np.ptp(symbols) < CATEGORIES and np.allclose((values - bounds[..., 0])[fitted], 0.5)
    edges = symbols.astype(np.int64) - symbols.min() if is_lattice else np.full(symbols.shape, -1)
    parts, row_energy = [], np.zeros(len(bounds))
    for column, outlook in enumerate(outlooks):
        eve = eves[column] if eves else None
        row_features = _row_features(outlooks, column, row_energy) if len(outlooks) > 1 else []
        parts.append(_examples(outlook, eve, row_features, bounds[:, column], edges[:, column]))
        row_energy = row_energy + standardize(outlook.values - outlook.best) ** 2
    examples = Examples.join(parts) if len(parts) > 1 else parts[0]

    training = np.flatnonzero(fitted.T)
    count = len(training)
    if count > _MOST_EXAMPLES:
        training = np.random.default_rng(0).choice(training, _MOST_EXAMPLES, replace=False)
    # The fit is in-sample, so a small block gets a small network, or it would memorize the block.
    hidden, epochs = (8, 8) if count < 12_000 else (16, 12) if count < 80_000 else (32, 12)
    network = Network(examples.features.shape[1], hidden)
    network.train(examples[training], min(count * epochs, _MOST_DRAWS), rate=0.008)
    bits = [network.surprisal(examples[start : start + _CHUNK]) for start in range(0, len(examples), _CHUNK)]
    return np.concatenate(bits).reshape(len(outlooks), -1).T


def _examples(
    outlook: Outlook, eve: EveOutlook | None, row_features: list[Floats], bounds: Floats, edge: Ints
) -> Examples:
    forecast = eve.forecast if eve else outlook.best
    scale = local_spread(outlook.values - forecast, outlook.cycle, 0.1)
    features = chain(_own_features(outlook, forecast, scale), row_features)
    rival = outlook.forecasts["replay"]
    if eve:  # her best measurement, less its recent offset from Alice's
        rival = eve.columns[0] + past_average(outlook.values - eve.columns[0], 0.05, 0.0)
        features = chain(features, _eve_features(outlook, eve, rival, scale))
    return Examples(
        np.arcsinh(np.array([feature.astype(np.float32) for feature in features]).T, order="C"),
        np.maximum(edge[np.maximum(np.arange(len(edge)) - 1, 0)], 0),
        np.stack([forecast, delayed(outlook.values, 1), rival, forecast], axis=1),
        scale,
        np.ascontiguousarray(bounds),
        np.ascontiguousarray(edge),
    )


def _own_features(outlook: Outlook, forecast: Floats, scale: Floats) -> Iterator[Floats]:
    values = outlook.values
    sizes = np.abs(values - forecast)
    typical = float(sizes.mean()) + 1e-3
    yield standardize(forecast)
    yield np.log(scale / typical)
    yield from ((delayed(values, lag) - forecast) / scale for lag in (1, 2, 3, 4))
    yield from (np.log(delayed(sizes, lag) / scale + 0.2) for lag in (1, 2))
    yield from (np.log(past_average(sizes, rate, typical) / scale + 0.05) for rate in (0.3, 0.01))
    yield np.log(past_average(np.abs(values - outlook.forecasts["replay"]), 0.3, typical) / scale + 0.05)
    yield (past_average(values, 0.1, values[0]) - forecast) / scale
    yield np.log(np.abs(delayed(values, 1) - delayed(values, 2)) / scale + 0.1)


def _row_features(outlooks: list[Outlook], column: int, row_energy: Floats) -> list[Floats]:
    """What the earlier components of the same row say."""
    return [
        np.log((row_energy + 1) / (column + 1)),
        standardize(outlooks[0].values) * (column > 0),
        standardize(outlooks[column - 1].values) * (column > 0),
        np.full(len(row_energy), 2.0 * (column == 0)),
    ]


def _eve_features(outlook: Outlook, eve: EveOutlook, tracked: Floats, scale: Floats) -> Iterator[Floats]:
    yield (outlook.best - eve.forecast) / scale
    yield (tracked - eve.forecast) / scale
    yield np.log(past_average(np.abs(outlook.values - tracked), 0.1, scale[0]) / scale + 0.05)
    for column in eve.columns:
        change = column - delayed(column, 1)
        yield from (standardize(column), change / scale, delayed(change, -1) / scale)
        yield np.log(np.abs(change) / scale + 0.2)
