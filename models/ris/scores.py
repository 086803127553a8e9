"""The RIS paper's figures of merit for a feature. None of them is a count of secret bits."""

from typing import TypedDict

import numpy as np

from ...base import Floats
from ...keys import TwoThreshold
from ...keys.series import standardize


class Scores(TypedDict):
    bob_correlation: float
    eve_correlation: float
    bob_agreement: float
    eve_agreement: float
    available_key_rate: float
    """The share of bits on which Bob agrees with Alice and Eve does not."""


def correlation(first: Floats, second: Floats) -> float:
    return float(np.mean(standardize(first.astype(float)) * standardize(second.astype(float))))


def score_features(alice: Floats, bob: Floats, eve: Floats) -> Scores:
    """Bits come from two thresholds (eq. 26), and count where Alice and Bob both keep theirs."""
    own, bobs, eves = (TwoThreshold()(features, 0.0) for features in (alice, bob, eve))
    kept = own.keep & bobs.keep
    bob_agrees, eve_agrees = ((levels.symbols == own.symbols)[kept] for levels in (bobs, eves))
    bits = max(int(kept.sum()), 1)
    return Scores(
        bob_correlation=abs(correlation(alice, bob)),
        eve_correlation=abs(correlation(alice, eve)),
        bob_agreement=float(bob_agrees.sum() / bits),
        eve_agreement=float(eve_agrees.sum() / bits),
        available_key_rate=float((bob_agrees & ~eve_agrees).sum() / bits),
    )
