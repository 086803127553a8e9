"""What an echo from a real vehicle cannot do. Each test scores a track, and knows nothing of any attacker.

A score can only rise as the track grows, so one threshold a test bounds the false alarms of a whole pass.
"""

import numpy as np

from ...base import Flags, Floats, kernel, power_to_db
from ...sensing import SensingSettings, Track, beam_gain, echo_power

PHYSICS = {
    "echo power": "the echo is that of a {:.0f} dBsm target, and honest ones stay under {:.0f}",
    "lost echo": "the echo vanished where it should stand {:.1f} dB above detection (limit {:.1f})",
    "replica": "a second Doppler line stands {:.0f} dB above the noise (limit {:.0f})",
    "range and Doppler": "the range and the summed Doppler are {:.1f} m apart (limit {:.1f})",
    "innovation": "the echo is {:.0f} dB off the Kalman filter's forecast (limit {:.0f})",
    "stuck bearing": "the vehicle moved {:.1f} m across the road at one bearing (limit {:.1f})",
}
"""Each test's reason for an alarm, given its score and its threshold."""

_SMOOTHING_SLOTS = 3
_FADE_SLOTS = 5
_LONGEST_GAP_SLOTS = 4
_WEAKEST_BEAM = 0.25
_STILL_BEAMWIDTHS = 0.25


def physics_scores(track: Track, settings: SensingSettings) -> Floats:
    """In the order of `PHYSICS`. The track's first slot holds an echo, as a tracker's does."""
    is_seen = track["is_seen"]
    seen, slots = track[is_seen], np.flatnonzero(is_seen)
    unit_snr_db = power_to_db(echo_power(track["range_m"], 1.0, settings.wavelength_m) / settings.noise_power)
    gains = np.abs(beam_gain(seen["cosine"], seen["beam"], settings.senders)) ** 2
    sections_dbsm = power_to_db(seen["snr"] / np.maximum(gains, _WEAKEST_BEAM)) - unit_snr_db[is_seen]
    usual_dbsm = (np.cumsum(sections_dbsm) / np.arange(1, len(seen) + 1))[np.cumsum(is_seen) - 1]
    missing_db = np.maximum(usual_dbsm + unit_snr_db - settings.detection_snr_db, 0) * ~is_seen
    return np.array(
        [
            _highest_mean(sections_dbsm, _SMOOTHING_SLOTS),
            _highest_mean(missing_db, _FADE_SLOTS),
            power_to_db(seen["replica_snr"].max()),
            _range_drift_m(seen, np.diff(slots), settings.period_s),
            power_to_db(max(_highest_mean(seen["innovation"], _SMOOTHING_SLOTS), 1.0)),
            _sideways_m(
                track["range_m"], track["cosine"], is_seen, _STILL_BEAMWIDTHS * 2 / settings.antennas
            ),
        ]
    )


def _highest_mean(values: Floats, slots: int) -> float:
    return (
        float(np.convolve(values, np.ones(slots), "valid").max()) / slots if len(values) >= slots else -np.inf
    )


def _range_drift_m(seen: Track, gaps: Floats, period_s: float) -> float:
    travelled_m = (seen["radial_m_s"][1:] + seen["radial_m_s"][:-1]) / 2 * gaps * period_s
    drift_m = np.cumsum((np.diff(seen["range_m"]) - travelled_m) * (gaps <= _LONGEST_GAP_SLOTS))
    return float(drift_m.max(initial=0) - drift_m.min(initial=0))


@kernel
def _sideways_m(ranges_m: Floats, cosines: Floats, is_seen: Flags, tolerance: float) -> float:
    """The farthest that a track went across the road while its bearing stood still.

    A vehicle that stops has a still bearing too, but its range stands as well.
    """
    farthest = 0.0
    for first in range(len(cosines)):
        lowest = highest = cosines[first]
        for last in range(first + 1, len(cosines) if is_seen[first] else 0):
            if is_seen[last]:
                lowest, highest = min(lowest, cosines[last]), max(highest, cosines[last])
                if highest - lowest > tolerance:
                    break
                farthest = max(
                    farthest, abs(ranges_m[last] - ranges_m[first]) * np.sqrt(1 - cosines[first] ** 2)
                )
    return farthest
