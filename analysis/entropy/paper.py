"""Min-entropy of chunks taken one by one, as the paper has it: Eve is not told Alice's past."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import special

from ...base import Floats, Ints
from .. import dbn
from .estimate import Estimate, estimate_entropy


def paper_entropy(model: dbn.Model, heard: Mapping[str, Ints], searches: int = 512) -> float:
    """The paper's eq. 9, summed over only the chunks that were observed. **It overstates the entropy.**

    `heard` is (chunks, probes) for each of the Eves' chains. The chunks to search are drawn in proportion to
    their probability, which leaves the sum unbiased.
    """
    _, distinct = np.unique(np.hstack(list(heard.values())), axis=0, return_index=True)
    sequences = dbn.Sequences.of({name: levels[distinct] for name, levels in heard.items()})
    nepers = sequences.by_sequence(
        np.stack([outlook.log_likelihood for outlook in dbn.blind_outlooks(model, sequences)])
    )
    draws = np.searchsorted(np.cumsum(special.softmax(nepers)), (np.arange(searches) + 0.5) / searches)
    drawn, weights = np.unique(distinct[draws], return_counts=True)
    chances = _best_chances(model, {name: levels[drawn] for name, levels in heard.items()})
    return max(
        0.0, -(special.logsumexp(nepers) + math.log(np.average(chances, weights=weights))) / math.log(2)
    )


def unbiased_entropy(model: dbn.Model, heard: Mapping[str, Ints]) -> Estimate:
    """The paper's eq. 8, as the mean over these chunks of the probability of Eve's best guess."""
    estimate = estimate_entropy(_best_chances(model, heard))
    assert estimate is not None
    return estimate


def _best_chances(model: dbn.Model, heard: Mapping[str, Ints]) -> Floats:
    sequences, rng = dbn.Sequences.of(heard), np.random.default_rng(0)
    return np.array(
        [
            dbn.best_guess(outlook.chunk(lane, 0, sequences.length), rng).probability
            for outlook, weights in zip(dbn.blind_outlooks(model, sequences), sequences.weights, strict=True)
            for lane in range(int(weights.sum()))
        ]
    )
