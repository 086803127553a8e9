"""The DBN's guesses on rows that it did not learn from: two networks, each scoring the other's half."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base import Flags, Floats, Ints
from .. import dbn
from ..series import Series

_LONGEST_STRETCH = 128
_MOST_STRETCHES = 512
_TRIAL_STRETCHES = 64
_WARM_UP_ROWS = 4  # a stretch's first guesses would lack Alice's past
_DEEPENING_STEPS = 2
_CHUNK_CELLS = 2**21  # the chunks searched, times the size of the chain's table
_FEWEST_CHUNKS, _MOST_CHUNKS = 64, 512


@dataclass(frozen=True)
class Beliefs:
    """In order of time."""

    rows: Ints
    chances: Floats
    """The probability that the network gives its own best guess of each row."""
    hits: Flags
    chunk_rows: Ints
    """(chunks, probes): a sample of chunks."""
    chunk_chances: Floats
    annealed_chunks: int


class CrossFit:
    def __init__(self, series: Series, chunk_probes: int) -> None:
        self._series, self._chunk_probes, self._chains = series, chunk_probes, series.chains()
        rows = np.arange(len(series.alice))
        length = max(int(np.clip(len(rows) // 16, 16, _LONGEST_STRETCH)), _WARM_UP_ROWS + chunk_probes)
        stretches = dbn.cut(rows, length)
        filled = np.sum(series.alice[stretches] != dbn.MISSING, axis=1)
        stretches = _spread(stretches[filled >= min(np.sort(filled)[-2], length / 4)], _MOST_STRETCHES)
        self._rows = stretches[::2], stretches[1::2]
        self._halves = [self._sequences(half, list(self._chains)) for half in self._rows]
        links = series.links()
        strongest = sorted(links, key=lambda name: links[name].strength)[-1:]
        trial = self._sequences(_spread(stretches, _TRIAL_STRETCHES), [dbn.ALICE, dbn.BOB, *strongest])
        histograms = {name: np.bincount(own + 1, minlength=2)[1:] * 1.0 for name, own in self._chains.items()}
        self.structure = dbn.choose_structure(series.parents(), histograms, trial, stretches.size)
        self.networks: list[dbn.Network] = []
        """Each has learned from the half of its own number."""

    def learn(self) -> None:
        """The first call learns networks of order one, and each further call adds a lag."""
        learned = [
            dbn.Learner(dbn.deepened(self.networks[number]), half).run(_DEEPENING_STEPS)
            if self.networks
            else dbn.learn(self.structure, half)
            for number, half in enumerate(self._halves)
        ]
        self.networks = list(map(dbn.calibrated, learned, self._halves))

    def guess(self, eves: Sequence[str]) -> Beliefs:
        alice, rng = self._series.alice, np.random.default_rng(0)
        chances, hits, chunks = np.full(len(alice), np.nan), np.zeros(len(alice), bool), {}
        for network, half, stretches in zip(self.networks[::-1], self._halves, self._rows, strict=True):
            for block, view in enumerate(dbn.views(network, half, self._series.links(eves))):
                rows = stretches[block * dbn.LANES :][: dbn.LANES, _WARM_UP_ROWS:]
                outlook = dbn.Outlook(view, half.levels[dbn.ALICE][block])
                forecast = outlook.forecast()[_WARM_UP_ROWS:, :, : len(rows)]
                chances[rows], hits[rows] = forecast.max(axis=1).T, alice[rows] == forecast.argmax(axis=1).T
                wanted = np.clip(_CHUNK_CELLS // view.table.size, _FEWEST_CHUNKS, _MOST_CHUNKS)
                firsts = np.arange(0, rows.shape[1] - self._chunk_probes + 1, self._chunk_probes)
                places = rng.permutation(np.argwhere(alice[rows[:, firsts]] != dbn.MISSING))
                for lane, place in places[: -(-wanted * len(rows) // (2 * len(stretches)))]:
                    chunk = outlook.chunk(lane, _WARM_UP_ROWS + firsts[place], self._chunk_probes)
                    chunks[rows[lane, firsts[place]]] = dbn.best_guess(chunk, rng)
        scored, starts = np.flatnonzero(~np.isnan(chances) & (alice != dbn.MISSING)), sorted(chunks)
        return Beliefs(
            scored,
            chances[scored],
            hits[scored],
            np.array(starts, int)[:, None] + np.arange(self._chunk_probes),
            np.array([chunks[start].probability for start in starts]),
            sum(not guess.is_exact for guess in chunks.values()),
        )

    def _sequences(self, stretches: Ints, names: Sequence[str]) -> dbn.Sequences:
        return dbn.Sequences.of({name: self._chains[name][stretches] for name in names})


def _spread(stretches: Ints, most: int) -> Ints:
    return stretches.take(np.linspace(0, len(stretches) - 1, min(most, len(stretches))).astype(int), axis=0)
