"""The paper's two HMM baselines: Alice's level is the hidden state, and the Eves' levels are one symbol."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...base import Floats, Ints
from .network import ALICE
from .passes import emit
from .sequences import MISSING, Sequences, fingerprints
from .smoothing import frequencies
from .view import View


def hmm_views(training: Sequences, sequences: Sequences, heard: Sequence[str], levels: int) -> Iterator[View]:
    """With one Eve it is the model of Edman et al., and with several that of Wang et al.

    Training sees the hidden state, so EM is plain counting. Symbols that it never saw count as one.
    """
    alice = training.of_chain(ALICE)
    known, asked = ([part.of_chain(name) for name in heard] for part in (training, sequences))
    is_counted = np.min([alice, *known], axis=0) != MISSING
    seen, learned = np.unique(fingerprints(known)[is_counted], return_inverse=True)
    tuples = fingerprints(asked)
    symbols = np.where(np.isin(tuples, seen), np.searchsorted(seen, tuples), len(seen)).astype(np.int32)
    symbols[np.min(asked, axis=0) == MISSING] = MISSING

    def counted(rows: Ints, columns: Ints, width: int) -> Floats:
        counts = np.bincount(rows * width + columns, minlength=levels * width)
        return frequencies(counts.reshape(levels, width).astype(float))

    follows = (alice[:, :-1] != MISSING) & (alice[:, 1:] != MISSING)
    table = counted(alice[:, :-1][follows], alice[:, 1:][follows], levels)[:, None]
    emission = counted(alice[is_counted], learned, len(seen) + 1)
    start = frequencies(training.histogram(ALICE, levels))
    for block in symbols:
        yield View(table, start, np.eye(levels), emit(emission, block))
