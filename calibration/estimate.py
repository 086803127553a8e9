"""From a survey to each end's corrections."""

import numpy as np

from ..base import Floats, power_to_db
from ..radio import FFT_SIZE, RadioSettings
from .corrections import Corrections
from .survey import Glimpse, Survey

TARGET_PEAK_DBFS = -10.0
"""Where the highest peaks of a short survey should be. It leaves room for the rarer ones of a long run."""
_THERMAL_DBM_HZ = -174.0
_ASSUMED_NOISE_FIGURE_DB = 5.0


def gain_change_db(glimpse: Glimpse) -> float:
    """How far to move the receive gain. Clipped peaks hide their height, so they get a large step."""
    if glimpse.clipped > 0.005:
        return -15.0
    return TARGET_PEAK_DBFS - 2 * float(power_to_db(glimpse.peak.max() + 1e-4))


def frequency_offset_ppm(at_bob: Glimpse, radio: RadioSettings) -> float:
    """Alice's carrier above Bob's."""
    return float(
        np.median(at_bob.offset_subcarriers) * radio.sample_rate_hz / FFT_SIZE / radio.frequency_hz * 1e6
    )


def sample_clock_offset_ppm(at_bob: Glimpse, period_ticks: float) -> float:
    """Alice's sample clock above Bob's, from when her probes arrive. The median is blind to a slip."""
    lag = len(at_bob.sequence) // 4
    spans = (at_bob.sequence[lag:] - at_bob.sequence[:-lag]) * period_ticks
    return float((np.median(spans / (at_bob.arrival_ticks[lag:] - at_bob.arrival_ticks[:-lag])) - 1) * 1e6)


def filter_mismatch_db(survey: Survey) -> Floats:
    """For each subcarrier, Alice's level over Bob's, less its mean. The channel itself cancels."""
    levels = (power.mean(axis=0) for power in survey.paired_powers())
    ends = zip(levels, (survey.at_alice, survey.at_bob), strict=True)
    hers, his = (np.maximum(level - end.noise.mean(), level / 4) for level, end in ends)
    ratio_db = power_to_db(hers / his)
    return np.asarray(ratio_db - ratio_db.mean())


def iq_image(glimpse: Glimpse) -> complex:
    """The receiver's image is the part of the impropriety that does not turn with the carrier's phase.

    It is zero where it cannot be told: with a shared reference on a still channel, the phase never turns.
    """
    if abs(glimpse.doubled_phase.mean()) > 0.7:
        return 0j
    design = np.column_stack([np.ones(len(glimpse.impropriety)), glimpse.doubled_phase])
    return complex(np.linalg.lstsq(design, glimpse.impropriety)[0][0] / 2)


def estimate_corrections(
    glimpse: Glimpse,
    mismatch_db: Floats,
    identity: str,
    rx_gain_db: float,
    radio: RadioSettings,
    received_dbm: float | None,
) -> Corrections:
    """`mismatch_db` is this end's level over the other's. `received_dbm` is the probes' power, if known.

    Without it, levels in dBm rest on the noise floor and an assumed noise figure.
    """
    dc, image = complex(glimpse.quiet.mean()), iq_image(glimpse)
    # The median, in case an interferer or a stray burst fell among the quiet samples.
    floor_dbfs = float(power_to_db(np.median(np.abs(glimpse.quiet - dc) ** 2) / np.log(2) + 1e-20))
    if received_dbm is None:
        full_scale_dbm = (
            _THERMAL_DBM_HZ + float(power_to_db(radio.sample_rate_hz)) + _ASSUMED_NOISE_FIGURE_DB - floor_dbfs
        )
    else:
        full_scale_dbm = received_dbm - float(power_to_db(glimpse.power.mean()))
    response_db = tuple((mismatch_db / 2).round(4).tolist())
    return Corrections(
        identity,
        rx_gain_db,
        (dc.real, dc.imag),
        (image.real, image.imag),
        response_db,
        floor_dbfs,
        full_scale_dbm,
    )
