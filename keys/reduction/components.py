"""Choosing no more components of a vector measurement than it has degrees of freedom."""

import numpy as np

from ...base import Floats
from ..neighbours import intrinsic_dimension, local_forecast
from ..series import standardize

MOST_COMPONENTS = 24
_FEW_COLUMNS = 8
WEAKEST_CORRELATION = 0.35  # below it, a component costs more to reconcile than it earns
_SAMPLE_ROWS = 4096


def count_freedom(alice: Floats, bob: Floats) -> int:
    """The degrees of freedom in a row of two (rows, columns) whose rows are about independent."""
    if alice.shape[1] == 1:
        return 1
    own, theirs = _comparable(alice, bob)
    basis = _shared_basis(own, theirs)
    if basis.shape[1] <= 1:
        return 1
    return intrinsic_dimension((own + theirs) @ basis)


def choose_columns(alice: Floats, bob: Floats, most: int) -> list[int]:
    """Up to `most` columns, of which none is a function of the others."""
    own, theirs = _comparable(alice[: _SAMPLE_ROWS * 4], bob[: _SAMPLE_ROWS * 4])
    correlations = np.mean(own * theirs, axis=0)
    columns = [
        int(c) for c in np.argsort(-correlations, kind="stable") if correlations[c] > WEAKEST_CORRELATION
    ]
    columns = columns or [int(correlations.argmax())]
    while len(columns) > 1:
        fresh = [_fresh_correlation(own, theirs, column, columns) for column in columns]
        if min(fresh) > WEAKEST_CORRELATION and len(columns) <= most:
            break
        columns.pop(int(np.argmin(fresh)))
    return sorted(columns)


def needs_basis(alice: Floats) -> bool:
    """With many columns, averaging them gains more than the rows cost that are spent on finding how."""
    return bool(alice.shape[1] > _FEW_COLUMNS)


def find_basis(alice: Floats, bob: Floats, most: int) -> Floats:
    """(columns, components): the strongest directions that standardized rows of the two ends share."""
    return _shared_basis(alice, bob)[:, :most]


def _comparable(alice: Floats, bob: Floats) -> tuple[Floats, Floats]:
    own, theirs = standardize(alice), standardize(bob)
    return own, theirs * np.where(np.mean(own * theirs, axis=0) < 0, -1, 1)


def _shared_basis(own: Floats, theirs: Floats) -> Floats:
    _, vectors = np.linalg.eigh(own.T @ theirs + theirs.T @ own)
    vectors = vectors[:, ::-1][:, :MOST_COMPONENTS]
    correlations = np.mean(standardize(own @ vectors) * standardize(theirs @ vectors), axis=0)
    is_shared = correlations > max(WEAKEST_CORRELATION, 3 / np.sqrt(len(own)))
    is_shared[0] = True
    return np.asarray(vectors[:, is_shared])


def _fresh_correlation(own: Floats, theirs: Floats, column: int, columns: list[int]) -> float:
    """The ends' correlation in what the other columns, as each end has them, leave unexplained."""
    others = [other for other in columns if other != column]
    rows = slice(None, None, -(-len(own) // 512))
    errors = [
        end[rows, column] - local_forecast(end[:, others], end[:, column], rows) for end in (own, theirs)
    ]
    return float(np.mean(standardize(errors[0]) * standardize(errors[1])))
