"""Finding by how many rows one log trails another."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...base import Floats
from ..series import Correlator, changes, innovations, standardize

_SIGNIFICANT = 6.0  # standard errors
_MOST_COLUMNS = 4
_MOST_PAIRS = 256
_STRETCHES = 8
_STRETCH_ROWS = (256, 2**14)  # independent ones: the fewest and the most
_CALM_ROWS = 33
_FURTHEST_ACTIVITY_ROWS = 512


class Match(NamedTuple):
    strength: float
    """In standard errors."""
    lag: int
    sign: float


def _best_match(sums: Floats, rows: int, stride: int, decisive: float) -> Match:
    """From a `Correlator`'s sums. Another lag wins only if it is `decisive` times as strong as none."""
    scores = sums / np.sqrt(rows * stride)
    peak = int(np.abs(scores).argmax())
    if abs(scores[peak]) < max(_SIGNIFICANT, decisive * abs(scores[0]) + 2 / stride):
        peak = 0
    sign = -1.0 if scores[peak] < -_SIGNIFICANT else 1.0
    return Match(abs(float(scores[peak])), peak if peak < rows else peak - len(scores), sign)


class Matcher:
    """`alice` is (rows, d). Rows `stride` apart are about independent."""

    def __init__(self, alice: Floats, stride: int) -> None:
        self._alice, self._stride, self._correlator = alice, stride, Correlator(len(alice))
        self.changes = [changes(column, stride) for column in alice.T]
        self._spectra = [self._correlator.transform(series) for series in self.changes]

    def matches(self, heard: Floats) -> list[tuple[Match, int]]:
        """For each of Eve's columns, its one best lag and the column of Alice's that it resembles most."""
        components, found = self._alice.shape[1], []
        for index, values in enumerate(heard.T):
            columns = (
                range(components) if components * heard.shape[1] <= _MOST_PAIRS else [index % components]
            )
            spectrum = self._correlator.transform(changes(values, self._stride))
            found.append(max((self._match(spectrum, column), column) for column in columns))
        # A column that resembles none of Alice's is still in the same log as the others.
        strength, lag, _ = max(found)[0]
        if strength <= _SIGNIFICANT:
            lag = _activity_lag(self._alice, heard, self._stride)
        return [(m if m.strength > _SIGNIFICANT else m._replace(lag=lag), column) for m, column in found]

    def _match(self, spectrum: Floats, column: int) -> Match:
        sums = self._correlator.sums(spectrum, self._spectra[column])
        return _best_match(sums, len(self._alice), self._stride, decisive=1.0)


def bob_lags(alice: Floats, bob: Floats, stride: int) -> list[int]:
    """Bob's lag over all of (rows, d), then that of each stretch which clearly has another."""
    rows, (fewest, most) = len(alice), np.multiply(_STRETCH_ROWS, stride)
    overall = _lag(alice[: _STRETCHES * most], bob[: _STRETCHES * most], stride, decisive=1.2)
    count = int(np.clip(rows // fewest, 1, _STRETCHES))
    length, lags = min(rows // count, most), [overall]
    for start in np.linspace(max(-overall, 0), rows - length - max(overall, 0), count).astype(int):
        own, theirs = (end[max(at, 0) :][:length] for end, at in ((alice, start), (bob, start + overall)))
        if (
            count > 1
            and len(own) == len(theirs) == length
            and (slip := _lag(own, theirs, stride, decisive=2))
        ):
            lags.append(overall + slip)
    return lags


def _lag(alice: Floats, bob: Floats, stride: int, decisive: float) -> int:
    correlator, matches = Correlator(len(alice)), []
    for own, theirs in zip(_some_columns(alice), _some_columns(bob), strict=True):
        sums = correlator.sums(*(correlator.transform(changes(end, stride)) for end in (theirs, own)))
        matches.append(_best_match(sums, len(alice), stride, decisive))
    return max(matches).lag


def _activity_lag(alice: Floats, eve: Floats, stride: int) -> int:
    """The lag of an Eve whose channel is her own, but is stirred at the same moments as Alice's.

    Each half of the rows must show it, since two rare spikes can meet at any lag.
    """
    half, correlator = len(alice) // 2, Correlator(len(alice) // 2)
    lags = np.arange(-(reach := min(_FURTHEST_ACTIVITY_ROWS * stride, half // 2)), reach + 1)
    activities = [_activity(table, stride)[: 2 * half].reshape(2, half) for table in (eve, alice)]
    scores = np.array(
        [correlator.sums(*map(correlator.transform, pair))[lags] for pair in zip(*activities, strict=True)]
    ) / np.sqrt(half * stride)
    both = scores.sum(axis=0) / np.sqrt(2)
    peak = int(both.argmax())
    is_clear = both[peak] > max(_SIGNIFICANT, both[reach] + 3) and scores[:, peak].min() > _SIGNIFICANT / 3
    return int(lags[peak]) if is_clear else 0


def _activity(table: Floats, stride: int) -> Floats:
    # `changes` evens out calm and busy stretches, which only an oversampled series needs here.
    news = [
        innovations(column) if stride == 1 else changes(column, stride) for column in _some_columns(table)
    ]
    sizes = np.abs(news).sum(axis=0)
    surplus = standardize(sizes - ndimage.uniform_filter1d(sizes, _CALM_ROWS * stride))
    return standardize(np.clip(surplus, -3, 3))


def _some_columns(table: Floats) -> Floats:
    return table.T[:: -(-table.shape[1] // _MOST_COLUMNS)]
