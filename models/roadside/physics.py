"""What an echo from a real vehicle cannot do. Each test scores a track, and knows nothing of any attacker.

A score can only rise as the track grows, so one threshold a test bounds the false alarms of a whole pass.
"""

import numpy as np

from ...base import Floats, kernel
from ...sensing import SensingSettings, Track, echo_power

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
    unit_snr = float(echo_power(1.0, 1.0, settings.wavelength_m)) / settings.noise_power
    return np.array(
        [
            *_power_scores(track, unit_snr, settings.detection_snr, settings.senders),
            *_motion_scores(track, settings.period_s),
            _sideways_m(track, _STILL_BEAMWIDTHS * 2 / settings.antennas),
        ]
    )


@kernel
def _highest_mean(values: Floats, slots: int) -> float:
    highest = -np.inf
    for end in range(slots, len(values) + 1):
        highest = max(highest, values[end - slots : end].sum() / slots)
    return highest


@kernel
def _power_scores(
    track: Track, unit_snr: float, detection_snr: float, senders: int
) -> tuple[float, float, float]:
    """Echo power, lost echo and replica. `unit_snr` is that of a square metre at one metre."""
    sections_dbsm, missing_db, seen, replica_snr = np.zeros(len(track)), np.zeros(len(track)), 0, 0.0
    for number, slot in enumerate(track):
        snr_per_m2 = unit_snr / slot["range_m"] ** 4
        if slot["is_seen"]:
            aside = (slot["cosine"] - slot["beam"]) / 2
            gain = max((np.sinc(senders * aside) / np.sinc(aside)) ** 2, _WEAKEST_BEAM)
            sections_dbsm[seen] = 10 * np.log10(slot["snr"] / gain / snr_per_m2)
            seen, replica_snr = seen + 1, max(replica_snr, slot["replica_snr"])
        else:
            usual_dbsm = sections_dbsm.sum() / seen
            missing_db[number] = max(usual_dbsm + 10 * np.log10(snr_per_m2 / detection_snr), 0.0)
    return (
        _highest_mean(sections_dbsm[:seen], _SMOOTHING_SLOTS),
        _highest_mean(missing_db, _FADE_SLOTS),
        10 * np.log10(replica_snr),
    )


@kernel
def _motion_scores(track: Track, period_s: float) -> tuple[float, float]:
    """Range against Doppler, and the innovation."""
    innovations, seen, previous = np.zeros(len(track)), 0, 0
    drift_m = lowest_m = highest_m = 0.0
    for number in range(len(track)):
        slot, gap = track[number], number - previous
        if slot["is_seen"]:
            if gap <= _LONGEST_GAP_SLOTS:
                travelled_m = (slot["radial_m_s"] + track[previous]["radial_m_s"]) / 2 * gap * period_s
                drift_m += slot["range_m"] - track[previous]["range_m"] - travelled_m
                lowest_m, highest_m = min(lowest_m, drift_m), max(highest_m, drift_m)
            innovations[seen], seen, previous = slot["innovation"], seen + 1, number
    return highest_m - lowest_m, 10 * np.log10(max(_highest_mean(innovations[:seen], _SMOOTHING_SLOTS), 1.0))


@kernel
def _sideways_m(track: Track, tolerance: float) -> float:
    """The farthest that a track went across the road while its bearing stood still.

    A vehicle that stops has a still bearing too, but its range stands as well.
    """
    farthest_m = 0.0
    for number, first in enumerate(track):
        lowest = highest = first["cosine"]
        for last in track[number + 1 :]:
            if first["is_seen"] and last["is_seen"]:
                lowest, highest = min(lowest, last["cosine"]), max(highest, last["cosine"])
                if highest - lowest > tolerance:
                    break
                across_m = abs(last["range_m"] - first["range_m"]) * np.sqrt(1 - first["cosine"] ** 2)
                farthest_m = max(farthest_m, across_m)
    return farthest_m
