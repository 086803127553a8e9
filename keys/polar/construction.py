"""Which transformed bits to disclose first.

The reciprocal channel approximation tracks one SNR a bit channel: SNRs add at a variable node, and
reciprocal SNRs add at a check node, where `capacity(reciprocal(s)) = 1 - capacity(s)`. It runs on integers
(log SNR in small ticks), so that two different machines arrive at the same order.
"""

from functools import cache, lru_cache

import numpy as np

from ...base import Floats, Ints, kernel

_TICKS_PER_NEPER = 256
_LIMIT = 40 * _TICKS_PER_NEPER


@cache
def _entropy_logits() -> tuple[Floats, Floats]:
    """Log SNR, and `log(capacity / (1 - capacity))` of the binary-input Gaussian channel there."""
    log_snr = np.linspace(-12, 4.5, 400)
    snr = np.exp(log_snr)[:, None]
    noise = np.linspace(-24, 12, 721)
    weights = np.exp(-(noise**2) / 2)
    llr = 4 * snr + np.sqrt(8 * snr) * noise
    entropy = np.logaddexp(0, -llr) @ weights / weights.sum() / np.log(2)
    return log_snr, np.log1p(-entropy) - np.log(entropy)


def _ticks_at(logit: Floats) -> Ints:
    log_snr, logits = _entropy_logits()
    # Capacity is proportional to a small SNR, and the entropy falls as exp(-SNR) at a large one.
    low = log_snr[0] + logit - logits[0]
    high = np.log(np.exp(log_snr[-1]) + np.maximum(logit - logits[-1], 0))
    nepers = np.select(
        [logit < logits[0], logit > logits[-1]], [low, high], np.interp(logit, logits, log_snr)
    )
    return np.asarray(np.rint(nepers * _TICKS_PER_NEPER), np.int32)


@cache
def _tables() -> tuple[Ints, Ints]:
    """The reciprocal of each log SNR, and what the smaller of two SNRs adds to the larger."""
    log_snr, logits = _entropy_logits()
    nepers = np.arange(-_LIMIT, _LIMIT + 1) / _TICKS_PER_NEPER
    logit = np.interp(nepers, log_snr, logits) + np.minimum(nepers - log_snr[0], 0)
    reciprocal = _ticks_at(-logit)
    gaps = np.arange(2 * _LIMIT + 1) / _TICKS_PER_NEPER
    return reciprocal, np.rint(np.log1p(np.exp(-gaps)) * _TICKS_PER_NEPER).astype(np.int32)


@kernel
def _polarize(levels: Ints, reciprocal: Ints, increment: Ints) -> None:
    half = len(levels) // 2
    while half:
        for start in range(0, len(levels), 2 * half):
            for upper in range(start, start + half):
                first, second = levels[upper], levels[upper + half]
                levels[upper + half] = min(max(first, second) + increment[abs(first - second)], _LIMIT)
                weaker = min(first, second)
                first, second = reciprocal[first + _LIMIT], reciprocal[second + _LIMIT]
                if weaker > 3 * _TICKS_PER_NEPER:  # too reliable for the table, and hardly weakened
                    levels[upper] = weaker - 1
                else:
                    gap = min(abs(first - second), 2 * _LIMIT)
                    summed = max(max(first, second) + increment[gap], -_LIMIT)
                    levels[upper] = max(min(reciprocal[summed + _LIMIT], weaker), -_LIMIT)
        half //= 2


@lru_cache(maxsize=64)
def disclosure_order(length: int, entropy_logit: float) -> Ints:
    """The first `length` transformed bits, least reliable first.

    The code is shortened from the next power of two: the padding is zero, and so is its transform.
    `entropy_logit` is `log(H / (1 - H))` for the conditional entropy H of one bit.
    """
    levels = np.full(padded_length(length), _LIMIT, np.int32)
    levels[:length] = _ticks_at(np.array([-entropy_logit]))[0]
    _polarize(levels, *_tables())
    return np.argsort(levels[:length].astype(np.int16), kind="stable").astype(np.int32)


def padded_length(length: int) -> int:
    return max(8, 1 << (length - 1).bit_length())
