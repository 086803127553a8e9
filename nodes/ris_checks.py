"""What Alice can tell of a surface's owner from her own probes.

`power` is (probes,), with 0 for a probe that was lost, as most were in a fade.
"""

import math

import numpy as np

from ..base import Flags, Floats

_STANDARD_ERRORS = 3
_MOST_MEMORY = 0.1  # the correlation of the power between probes
_FADE = 0.25  # of the mean power
_SURELY_HEARD_SNR = 10.0
_FEWEST_MODES = 0.35  # of the paths. Random phases give about 0.43
_SHARE_IF_UNSEEN = 0.6


def lasting_correlation(power: Floats, is_heard: Flags) -> float | None:
    """That of each probe's power with the next one's, if it is too high for a fresh channel."""
    centred = np.where(is_heard, power - power[is_heard].mean(), 0)
    memory = float(centred[1:] @ centred[:-1] / (centred @ centred + 1e-300))
    return memory if memory > _MOST_MEMORY + _STANDARD_ERRORS / math.sqrt(is_heard.sum()) else None


def has_steady_path(power: Floats, noise_power: float) -> bool:
    """Fresh paths fade at least as often as Rayleigh's, and a steady one fills the fades in.

    Probes that were lost for another cause would pass for fades. So those too strong to be missed are tried
    too, by their excess over that level: an exponential has no memory, and its excess fades just as often.
    """
    excess = power - _SURELY_HEARD_SNR * noise_power
    return _seldom_fades(power) or _seldom_fades(excess[excess > 0])


def _seldom_fades(power: Floats) -> bool:
    share, fades = 1 - math.exp(-_FADE), np.count_nonzero(power * len(power) < _FADE * power.sum())
    return bool(fades < share * len(power) - _STANDARD_ERRORS * math.sqrt(share * (1 - share) * len(power)))


def thermal_noise(power: Floats, noise: Floats) -> float:
    """The noise that does not grow with the signal. The rest is distortion, which Eve may know."""
    terms = np.column_stack([np.ones(len(power)), power / power.mean()])
    fitted = np.full(len(power), noise.mean(), float)
    for _ in range(4):  # each estimate errs in proportion to itself
        line = np.linalg.lstsq(terms / fitted[:, None], noise / fitted)[0]
        fitted = np.maximum(terms @ line, noise.min())
    return float(np.clip(line[0], 0, noise.mean()))


def aiming_share(power: Floats, paths: int) -> float:
    """The share of her nominal noise that Eve is left with if she aims the link at the paths she hears best.

    A link through `k` equal modes has `E[p^2] / E[p]^2 = 2 (1 + 1/k)`, and since the modes of `paths` waves
    share their power, it leaves her at least `k / paths`. Aiming that does not show left her more than
    `_SHARE_IF_UNSEEN` in every simulated geometry of 10 paths.
    """
    relative = power / power.mean()
    moment = np.mean(relative**2)
    error = np.std(relative**2 - 2 * moment * relative) / np.sqrt(len(power))
    share = 1 / (paths * max((moment - 2 * error) / 2 - 1, 1e-9))
    return float(share) if share < _FEWEST_MODES else _SHARE_IF_UNSEEN
