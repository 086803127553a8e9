"""Batches of two-way exchanges, simulated afresh for each step or drawn from captured runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...air.ris import RisModel
from ...air.ris.surface import phasors
from ...base import Floats, InputError
from ...models.ris import RECEIVED_RMS, to_signals, to_view, two_way_estimate
from ...traces.run import read_run

_TEST_SHARE = 0.2
_FEWEST_PROBES = 500


@dataclass(frozen=True)
class Batch:
    signals: Floats
    """(2, n, 4): Alice's and Bob's."""
    view: Floats
    """(n, values): all that Eve has."""
    product: Floats
    """(n, 2): her own estimate of the two-way product, on the scale of the signals."""


Draw = Callable[[int, np.random.Generator], Batch]


def simulated(model: RisModel) -> Draw:
    scale = np.float32(RECEIVED_RMS / np.sqrt(model.received_power))

    def draw(count: int, rng: np.random.Generator) -> Batch:
        drawn = model.draw(count, rng)
        product = scale * two_way_estimate(drawn.snapshots, drawn.weights)
        return Batch(
            to_signals(drawn.sent, scale * drawn.received),
            to_view(*drawn.snapshots, drawn.weights),
            product[:, None].view(np.float32),
        )

    return draw


def captured(folders: Sequence[Path]) -> tuple[Draw, Draw]:
    """For training, and from the last fifth of each run for testing.

    An example is one subcarrier of one probe: the amplitudes that were measured, since free-running
    oscillators leave nothing else reciprocal, on fresh symbols. Mallory has what the recorded Eves heard.
    """
    runs = [_amplitudes(folder) for folder in folders]
    if len({run.shape[2] for run in runs}) > 1:
        raise InputError("the runs have different numbers of Eves; train on runs of one testbed")
    parts = [np.split(run, [round((1 - _TEST_SHARE) * len(run))]) for run in runs]
    training, testing = (_resampled(np.concatenate(part)) for part in zip(*parts, strict=True))
    return training, testing


def _amplitudes(folder: Path) -> Floats:
    """(probes, subcarriers, views) of unit mean power: Alice's, Bob's, then each Eve's of both."""
    run = read_run(folder)
    trace = run.two_way()
    if not (eves := [heard for name, heard in trace.eves.items() if name in run.manifest.nodes]):
        raise InputError(f"{folder} has no Eve, so Mallory would have nothing to see; capture a run with one")
    powers = np.hstack([trace.alice, trace.bob, *eves])
    powers = powers[~np.isnan(powers).any(axis=1)]
    if len(powers) < _FEWEST_PROBES:
        raise InputError(
            f"{folder} has {len(powers)} probes that every node heard, and training needs {_FEWEST_PROBES}; "
            "capture a longer run"
        )
    amplitudes: Floats = np.sqrt(np.maximum(powers, 0) / powers.mean(axis=0))
    return amplitudes.reshape(len(powers), -1, trace.alice.shape[1]).swapaxes(1, 2)


def _resampled(amplitudes: Floats) -> Draw:
    examples = amplitudes.reshape(-1, amplitudes.shape[2])

    def draw(count: int, rng: np.random.Generator) -> Batch:
        drawn = RECEIVED_RMS * examples[rng.integers(len(examples), size=count)].T
        sent = phasors(2 * np.pi * rng.random((2, count)))
        overheard = drawn[2:].reshape(-1, 2, count) * sent
        product = np.asarray(overheard[0, 0] * sent[1], np.complex64)
        signals = to_signals(sent, drawn[:2] * sent[::-1])
        return Batch(
            signals, to_view(*overheard.reshape(-1, count), *sent), product[:, None].view(np.float32)
        )

    return draw
