"""The panel's nonlinear member: a mixture network that weighs the other forecasts, row by row.

It learns what they cannot: spreads that depend on the level or on recent calm, values that stick, uneven
RSSI steps, skew, and an Eve who hears well only some of the time.
"""

import numpy as np

from ...base import Flags, Floats, Ints
from ..mixture import CATEGORIES, Examples, Network
from ..series import delayed, past_average, standardize
from .forecasts import EveOutlook, Outlook
from .scoring import local_spread

_MOST_DRAWS = 1_000_000
_CHUNK = 2**17


def network_surprisal(
    outlooks: list[Outlook], eves: list[EveOutlook] | None, bounds: Floats, symbols: Ints, fitted: Flags
) -> Floats:
    """Bits for each symbol, (rows, components)."""
    is_lattice = np.ptp(symbols) < CATEGORIES and np.allclose(
        np.abs(bounds[..., 0] - np.stack([o.values for o in outlooks], axis=1))[fitted], 0.5
    )
    parts: list[Examples] = []
    row_energy = np.zeros(len(bounds))
    for column, outlook in enumerate(outlooks):
        forecast = eves[column].forecast if eves else outlook.best
        scale = local_spread(outlook.values - forecast, outlook.cycle, 0.1)
        features = _own_features(outlook, forecast, scale)
        anchors = [forecast, delayed(outlook.values, 1), outlook.forecasts["replay"], forecast]
        if len(outlooks) > 1:
            features += [
                np.log((row_energy + 1) / (column + 1)),
                standardize(outlooks[0].values) * (column > 0),
                standardize(outlooks[column - 1].values) * (column > 0),
                np.full(len(scale), 2.0 * (column == 0)),
            ]
            row_energy += standardize(outlook.values - forecast) ** 2
        if eves:
            anchors[2], eve_features = _eve_features(outlook, eves[column], scale)
            features += eve_features
        edge = symbols[:, column].astype(np.int64) - symbols.min()
        parts.append(
            Examples(
                np.arcsinh(np.array(features, np.float32).T, order="C"),
                delayed(edge, 1) if is_lattice else np.zeros(len(edge), np.int64),
                np.stack(anchors, axis=1),
                scale,
                np.ascontiguousarray(bounds[:, column]),
                edge if is_lattice else np.full(len(edge), -1),
            )
        )
    examples = Examples.join(parts) if len(parts) > 1 else parts[0]
    training = np.flatnonzero(fitted.T)
    count = len(training)
    if count > _MOST_DRAWS // 4:
        training = np.random.default_rng(0).choice(training, _MOST_DRAWS // 4, replace=False)
    # The fit is in-sample, so a small block gets a small network, or it would memorize the block.
    network = Network(
        examples.features.shape[1], hidden=8 if count < 12_000 else 16 if count < 80_000 else 32
    )
    draws = min(count * (12 if count > 12_000 else 8), _MOST_DRAWS)
    network.train(examples[training], draws, rate=0.008)
    bits = [network.surprisal(examples[start : start + _CHUNK]) for start in range(0, len(examples), _CHUNK)]
    return np.concatenate(bits).reshape(len(outlooks), -1).T


def _own_features(outlook: Outlook, forecast: Floats, scale: Floats) -> list[Floats]:
    values = outlook.values
    sizes = np.abs(values - forecast)
    replay_sizes = np.abs(values - outlook.forecasts["replay"])
    typical = sizes.mean() + 1e-3
    return [
        standardize(forecast),
        np.log(scale / typical),
        *((delayed(values, lag) - forecast) / scale for lag in (1, 2, 3, 4)),
        *(np.log(delayed(sizes, lag) / scale + 0.2) for lag in (1, 2)),
        *(np.log(past_average(sizes, rate, typical) / scale + 0.05) for rate in (0.3, 0.01)),
        np.log(past_average(replay_sizes, 0.3, typical) / scale + 0.05),
        (past_average(values, 0.1, values[0]) - forecast) / scale,
        np.log(np.abs(delayed(values, 1) - delayed(values, 2)) / scale + 0.1),
    ]


def _eve_features(outlook: Outlook, eve: EveOutlook, scale: Floats) -> tuple[Floats, list[Floats]]:
    """Eve's best measurement with its recent offset from Alice's removed, and what describes her."""
    gap = outlook.values - eve.columns[0]
    tracked = eve.columns[0] + past_average(gap, 0.05, 0.0)
    features = [(outlook.best - eve.forecast) / scale, (tracked - eve.forecast) / scale]
    features.append(np.log(past_average(np.abs(outlook.values - tracked), 0.1, scale[0]) / scale + 0.05))
    for column in eve.columns:
        change = column - delayed(column, 1)
        features += [standardize(column), change / scale, delayed(change, -1) / scale]
        features.append(np.log(np.abs(change) / scale + 0.2))
    return tracked, features
