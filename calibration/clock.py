"""Following the schedule by the probes that arrive. Two crystals 40 ppm apart lose a burst in 0.3 s."""

import numpy as np

from ..base import Floats, Ints

_START_ERROR_S = 2e-6
_UNKNOWN_RATE = 120e-6
_TRACKED_RATE = 0.25e-6
_MULTIPATH_TICKS = 16


class ClockTracker:
    """Maps the ticks of the schedule, which are Alice's, to this radio's own."""

    def __init__(self, sample_rate_hz: float) -> None:
        self._anchor, self._offset, self._rate = 0.0, 0.0, 0.0
        self._error, self._rate_error = _START_ERROR_S * sample_rate_hz, _UNKNOWN_RATE

    def own_ticks(self, ticks: Ints) -> Ints:
        return np.asarray(
            ticks + np.rint(self._offset + self._rate * (ticks - self._anchor)).astype(np.int64)
        )

    def margin(self, tick: int) -> int:
        """How early or late a burst at this tick may be."""
        return int(_MULTIPATH_TICKS + self._error + self._rate_error * (tick - self._anchor))

    def update(self, ticks: Ints, arrivals: Floats, carrier_offsets: Floats) -> None:
        """Take in probes sent at `ticks` and heard at `arrivals`. Offsets are fractions of the carrier.

        One crystal drives a radio's carrier and its samples, so the offset is also the clocks' ratio.
        """
        if not len(ticks):
            return
        rate = -float(np.median(carrier_offsets))
        drift = 0.0 if self._error else abs(rate - self._rate)  # it may go on as it has just gone
        self._anchor, self._rate = float(ticks[-1]), rate
        self._offset = float(np.median(arrivals - ticks - self._rate * (ticks - self._anchor)))
        self._error, self._rate_error = 0.0, _TRACKED_RATE + 2 * drift
