"""What a node heard of one sender in one frame, and the measurements that a key is made from."""

import pkgutil
from dataclasses import dataclass, field, replace

import numpy as np

from ..base import Complexes, Floats, InputError, Ints
from ..calibration import phase_correction
from ..models import BUILT_IN_FEATURES, product_power, two_way_product
from ..radio import SUBCARRIERS, KeyedReception, Reception
from .messages import Frame, Measured
from .settings import ALICE, BOB

Measurements = dict[str, Measured]
"""One frame, by the sender that was heard."""

_EVENLY_SPACED = SUBCARRIERS % 2 == 1


@dataclass(frozen=True)
class Hearing:
    sender: str
    sequence: range
    found: Reception
    """Its `window` counts from the frame's first probe."""
    starts: Ints
    """(probes,): each window's first tick, on this radio's clock."""
    margin: int
    """Where in its window a probe was expected."""
    windows: np.ndarray
    peak: Floats
    """(probes,): the largest I or Q in each window, as it left the converter."""
    out_of_turn: Ints = field(default_factory=lambda: np.zeros(0, int))
    """The windows that held a probe of the sender's with another sequence number, as a replay has."""
    is_settled: bool = True
    """False while the radios may not all have reached a new frequency."""

    @property
    def arrivals(self) -> Floats:
        return np.asarray(self.starts[self.found.window] + self.found.arrival)

    def keeping(self, is_kept: np.ndarray) -> "Hearing":
        """By row of `found`."""
        return replace(self, found=self.found[is_kept])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Rows for the probes that were found, as rows for all, with NaN for the lost."""
        spread = np.full((len(self.sequence), *values.shape[1:]), np.nan, values.dtype)
        spread[self.found.window] = values
        return spread


def measure(hearing: Hearing, frame: Frame, feature: str) -> Measured:
    return as_measured(hearing, frame, _features(hearing, frame, feature))


def as_measured(hearing: Hearing, frame: Frame, features: Floats) -> Measured:
    found = hearing.found
    columns = (features, sized_to(found.csi, found.power), found.noise)
    return Measured(frame.first, frame.frequency_hz, *map(hearing.spread, columns))


def sized_to(csi: Complexes, power: Floats) -> Complexes:
    """Evenly spaced subcarriers, sized by the keyed power, so that an injection cannot fake the Doppler."""
    csi = csi[:, _EVENLY_SPACED]
    return np.asarray(csi * np.sqrt(np.maximum(power[:, _EVENLY_SPACED], 0) / (np.abs(csi) ** 2 + 1e-30)))


def _features(hearing: Hearing, frame: Frame, name: str) -> Floats:
    heard, sender = hearing.found, hearing.sender
    theirs, own = frame.symbols(sender), frame.symbols(BOB if sender == ALICE else ALICE)
    if theirs is not None and own is not None:
        theirs, own = theirs[heard.window], own[heard.window]
        correction = phase_correction(heard.csi)
        keyed = heard.csi * correction if isinstance(heard, KeyedReception) else None
        return product_power(two_way_product(own, heard.symbols, correction), own, theirs, keyed)
    features = np.asarray((BUILT_IN_FEATURES.get(name) or pkgutil.resolve_name(name))(heard))
    if features.ndim != 2 or len(features) != len(heard.csi) or not np.isfinite(features).all():
        raise InputError(f"the feature {name} must return powers, finite and shaped (probes, columns)")
    return features.astype(np.float32)
