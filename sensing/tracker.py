"""Following one vehicle: where to point the beam next, and how well each echo fits the motion so far."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import Floats
from .matched import Sighting
from .settings import SensingSettings

Track = NDArray[Any]
"""A record a slot, with the fields of `TRACK`."""

TRACK = np.dtype(
    [*((name, float) for name in (*Sighting._fields, "beam", "innovation")), ("is_seen", bool)], align=True
)
"""In a slot without an echo, the range, cosine and speed are the predicted ones."""

SIGNALS = ("x", "y", "v")
"""What a formula speaks of: metres along the road, metres across it, and the radial speed in m/s."""

_ACCELERATION_M_S2 = (5.0, 4.0)
_FIRST_SPREAD = (1.0, 1.0, 3.0, 1.0)
_GATE_M = 1.5
_ENTRY_BEAMWIDTHS = 0.5
_SLOWEST_ENTRY_M_S = 0.1


def position_m(range_m: Any, cosine: Any) -> tuple[Any, Any]:
    """Along the road and across it, for numbers or arrays."""
    return range_m * cosine, range_m * (1 - cosine**2) ** 0.5


def signals(track: Track) -> Floats:
    """(..., slots, 3), in the order of `SIGNALS`."""
    return np.stack([*position_m(track["range_m"], track["cosine"]), track["radial_m_s"]], axis=-1)


class Tracker:
    """The beam waits at the entry, follows a vehicle for `track_slots`, and is then done.

    As in eq. 22, it points at the latest echo, moved on by one period. The velocity for that comes from an
    extended Kalman filter, since eq. 8's is singular at broadside.
    """

    def __init__(self, settings: SensingSettings) -> None:
        self._settings, self._slots = settings, 0
        self._track = np.zeros(settings.track_slots, TRACK)
        self.beam = settings.entry_cosine
        self.gate_m = settings.entry_range_m
        period_s = settings.period_s
        self._motion = np.eye(4) + period_s * np.eye(4, k=2)
        push = np.vstack([np.eye(2) * period_s**2 / 2, np.eye(2) * period_s]) * _ACCELERATION_M_S2
        self._drift = push @ push.T
        self._state, self._covariance = np.zeros(4), np.diag(np.square(_FIRST_SPREAD))
        self._expected = (0.0, 0.0, 0.0)

    @property
    def track(self) -> Track:
        """Empty while it waits."""
        return self._track[: self._slots]

    @property
    def latest(self) -> Sighting:
        """As the track has it."""
        return Sighting(*self.track[-1].item()[: len(Sighting._fields)])

    @property
    def is_done(self) -> bool:
        return self._slots == len(self._track)

    def update(self, sighting: Sighting) -> None:
        is_seen, innovation = sighting.snr >= self._settings.detection_snr, 0.0
        if not self._slots:
            if not (is_seen and self._is_entering(sighting)):
                return
            self._state[:3] = *position_m(*sighting[:2]), sighting.radial_m_s / sighting.cosine
        if is_seen:
            innovation = self._correct(sighting)
        else:
            sighting = Sighting(*self._expected, *sighting[3:])
        self._track[self._slots] = *sighting, self.beam, innovation, is_seen
        self._slots += 1
        self._predict(sighting)

    def _is_entering(self, sighting: Sighting) -> bool:
        has_arrived = -_ENTRY_BEAMWIDTHS < (sighting.cosine - self.beam) * self._settings.antennas / 2 < 1
        return has_arrived and sighting.radial_m_s < -_SLOWEST_ENTRY_M_S

    def _correct(self, sighting: Sighting) -> float:
        """The innovation's squared length in its own deviations, which is 3 on average if the model holds."""
        x, y, along, across = self._state.tolist()
        range_m = math.hypot(x, y)
        cosine, sine = x / range_m, y / range_m
        turning = (along * sine - across * cosine) / range_m
        slopes = np.array(
            [
                [cosine, sine, 0, 0],
                [sine**2 / range_m, -cosine * sine / range_m, 0, 0],
                [sine * turning, -cosine * turning, cosine, sine],
            ]
        )
        error = np.subtract(sighting[:3], (range_m, cosine, along * cosine + across * sine))
        shared = self._covariance @ slopes.T
        weight = np.linalg.inv(slopes @ shared + np.diag(self._settings.deviations(sighting.snr)) ** 2)
        gain = shared @ weight
        self._state += gain @ error
        covariance = self._covariance - gain @ shared.T
        self._covariance = (covariance + covariance.T) / 2
        return float(error @ weight @ error)

    def _predict(self, sighting: Sighting) -> None:
        self._state = self._motion @ self._state
        self._covariance = self._motion @ self._covariance @ self._motion.T + self._drift
        along, across = self._state[2:].tolist()
        x, y = position_m(sighting.range_m, sighting.cosine)
        x, y = x + along * self._settings.period_s, y + across * self._settings.period_s
        range_m = math.hypot(x, y)
        self.beam, self.gate_m = x / range_m, (range_m - _GATE_M, range_m + _GATE_M)
        self._expected = (range_m, self.beam, (x * along + y * across) / range_m)
