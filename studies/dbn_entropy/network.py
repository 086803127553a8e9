"""A simulated sensor network in place of the paper's, whose data is not public.

It has the paper's size, its Alice-Bob correlation of about 0.5, and memory of order four. The RSSI comes from
Rician fading and not from a mixture's latent chain, which would favour the DBN.
"""

import numpy as np
from scipy import signal

from ...base import Complexes, Floats, power_to_db
from ...keys import Measurements

PROBES = 48_779
EVE_COUNT = 5
_RICIAN_FACTOR = 2.0
_MEMORY = (0.55, 0.15, 0.1, 0.15)  # the scattered field's autoregression

_EVE_CORRELATIONS = (0.55, 0.48, 0.4, 0.32, 0.25)  # all of the scattered field; the RSSI's are lower
_MEAN_RSSI_DBM = -62.0


def simulate_network(
    rng: np.random.Generator, probes: int = PROBES, eves: int = EVE_COUNT, bob_correlation: float = 0.6
) -> Measurements:
    """Integer RSSI. Each Eve has two columns: what she hears of Bob's probe, then of Alice's."""

    def field() -> Complexes:
        noise = rng.normal(size=(probes + 500, 2)) @ [1, 1j]
        scattered = signal.lfilter([1], [1, *np.negative(_MEMORY)], noise)[500:]
        return np.asarray(scattered / scattered.std())

    def beside(other: Complexes, correlation: float) -> Complexes:
        return np.asarray(correlation * other + np.sqrt(1 - correlation**2) * field())

    def rssi(*fields: Complexes) -> Floats:
        power = np.abs(np.sqrt(_RICIAN_FACTOR) + np.stack(fields, axis=1)) ** 2 / (_RICIAN_FACTOR + 1)
        return np.asarray(np.rint(_MEAN_RSSI_DBM + power_to_db(power)))

    alice = field()
    bob = beside(alice, bob_correlation)
    heard = {
        f"eve{number}": rssi(beside(alice, correlation), beside(bob, correlation))
        for number, correlation in enumerate(np.resize(_EVE_CORRELATIONS, eves), 1)
    }
    return Measurements(rssi(alice), rssi(bob), heard)
