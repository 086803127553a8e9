"""Features: what of a probe is the same at both ends.

A feature for key generation maps a `Reception` to powers, (probes, columns). The reduction divides each
column by its mean, so the ends' gains and filters drop out.
"""

from collections.abc import Callable

import numpy as np

from ..base import Complexes, Floats
from ..radio import Reception

Feature = Callable[[Reception], Floats]


def rssi_power(reception: Reception) -> Floats:
    return np.asarray(reception.power.mean(axis=1, keepdims=True))


def csi_power(reception: Reception) -> Floats:
    return reception.power


def two_way_product(sent: Complexes, received: Complexes, phase_correction: Complexes) -> Complexes:
    """`g * x_alice * x_bob` at either end (RIS paper, eq. 7). All are (probes, 52)."""
    return np.asarray(sent * received * phase_correction)


def product_power(
    product: Complexes, sent: Complexes, peer_sent: Complexes, keyed: Complexes | None = None
) -> Floats:
    """The channel's part of the product. Eve knows both symbols, so they must not count as randomness.

    Against the `keyed` estimate, in the product's phase, what was injected into either averages to nothing.
    """
    channel = product / (sent * peer_sent)
    return np.asarray((channel * (channel if keyed is None else keyed).conj()).real)


BUILT_IN_FEATURES: dict[str, Feature] = {"rssi": rssi_power, "csi": csi_power}
