"""The two ends before and after calibration."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..base import power_to_db
from ..radio import FFT_SIZE, SUBCARRIERS
from .estimate import filter_mismatch_db, iq_image
from .survey import Survey

_COLOURS = {"before": "#c0622b", "after": "#1f6fb2"}


def plot_calibration(before: Survey, after: Survey, sample_rate_hz: float, title: str, path: Path) -> None:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    response, agreement, flaws = figure.subplots(1, 3)
    for shift, (label, survey) in zip((-0.2, 0.2), {"before": before, "after": after}.items(), strict=True):
        response.plot(
            SUBCARRIERS * sample_rate_hz / FFT_SIZE / 1e6,
            filter_mismatch_db(survey),
            ".-",
            color=_COLOURS[label],
            label=label,
        )
        hers, his = (
            power_to_db(power[:: len(power) // 40 + 1] / power.mean()).ravel()
            for power in survey.paired_powers()
        )
        agreement.plot(his, hers, ".", markersize=2, alpha=0.5, color=_COLOURS[label], label=label)
        ends = (survey.at_alice, survey.at_bob)
        levels = [abs(complex(end.quiet.mean())) for end in ends] + [abs(iq_image(end)) for end in ends]
        levels_db = np.maximum(2 * power_to_db(np.add(levels, 1e-9)), -88)
        flaws.bar(np.arange(4) + shift, levels_db + 90, 0.4, bottom=-90, color=_COLOURS[label], label=label)
    response.set(
        title="What the directions do not share",
        xlabel="Offset from the carrier (MHz)",
        ylabel="Alice over Bob (dB)",
    )
    agreement.set(
        title="Subcarrier power at the two ends",
        xlabel="Bob (dB)",
        ylabel="Alice (dB)",
        xlim=(-25, 12),
        ylim=(-25, 12),
    )
    flaws.set(title="Receiver flaws", ylabel="DC (dBFS), IQ image (dBc)", ylim=(-90, 0))
    flaws.set_xticks(range(4), ["DC\nAlice", "DC\nBob", "image\nAlice", "image\nBob"])
    response.legend()
    for axes in (response, agreement, flaws):
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
    figure.savefig(path, dpi=130)
