"""The paper's two HMM baselines: Alice's level is the hidden state, and the Eves' levels are one symbol."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...base import Floats
from .network import ALICE
from .passes import emit
from .sequences import MISSING, Sequences
from .smoothing import frequencies
from .view import View


def hmm_views(training: Sequences, sequences: Sequences, heard: Sequence[str], levels: int) -> Iterator[View]:
    """With one Eve it is the model of Edman et al., and with several that of Wang et al.

    Training sees the hidden state, so EM is plain counting. Symbols that it never saw count as one.
    """
    alice, both = training.of_chain(ALICE), (training, sequences)
    tuples = np.concatenate([np.stack([part.of_chain(name) for name in heard], axis=-1) for part in both])
    symbols = np.unique(tuples.reshape(-1, len(heard)), axis=0, return_inverse=True)[1].reshape(
        tuples.shape[:-1]
    )
    is_missing = (tuples == MISSING).any(axis=-1)
    is_counted = (alice != MISSING) & ~is_missing[: len(alice)]
    seen = np.unique(symbols[: len(alice)][is_counted])
    symbols = np.where(np.isin(symbols, seen), np.searchsorted(seen, symbols), len(seen))
    symbols = np.where(is_missing, MISSING, symbols).astype(np.int32)

    def counted(rows: Floats, columns: Floats, width: int) -> Floats:
        counts = np.bincount(rows * width + columns, minlength=levels * width)
        return frequencies(counts.reshape(levels, width).astype(float))

    follows = (alice[:, :-1] != MISSING) & (alice[:, 1:] != MISSING)
    table = counted(alice[:, :-1][follows], alice[:, 1:][follows], levels)[:, None]
    emission = counted(alice[is_counted], symbols[: len(alice)][is_counted], len(seen) + 1)
    start = frequencies(training.histogram(ALICE, levels))
    for block in symbols[len(alice) :]:
        yield View(table, start, np.eye(levels), emit(emission, block))
