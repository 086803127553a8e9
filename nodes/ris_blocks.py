"""Blocks under a RIS threat: one amplitude for each probe, counted against the Eve who owns the channel."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..base import db_to_power
from ..keys import Count, Source
from ..keys.count.gaps import view_surprisal, with_eve
from ..keys.reduction import HALF_WIDTH_ROWS, FadingPlan, filter_rows
from ..keys.ris_threat import RisThreat
from ..radio import TRAINING_GAIN
from .planner import Barren, Block, Planner
from .probe_log import ProbeLog
from .ris_checks import aiming_share, has_steady_path, lasting_correlation, thermal_noise
from .schedule import Schedule
from .settings import ALICE, BOB

DECLARED_SURFACE = "declared surface"
_DISTORTION = 0.002  # of the amplitude, so that the steps stay coarser than the radios are true
_WORTHWHILE_RATIO = 2.5
_RECORDED = (
    "the recorded Eve ({name}) knows the channel about as well as Bob does, and better than keys.ris allows "
    "her; she tracks the channels, has turned her gain down, or breaks another of its limits"
)
_NO_GAP = (
    "the RIS's Eve may know the channel about as well as Bob does (her noise may be {ratio:.2g} times his): "
    "the limits in keys.ris leave too small a gap, or the link is weaker or has fewer paths than they say"
)
_TOO_FEW = (
    "the gap to the RIS's Eve (her noise is {ratio:.2g} times Bob's) did not pay for reconciliation and the "
    "margins; use longer blocks, or an SNR at which the radios' flaws stay below the noise"
)
_NOT_FRESH = (
    "the channel is not fresh at each probe, as keys.ris declares (its power correlates at {memory:.2f} from "
    "one to the next), so the RIS's Eve could track it; probe more slowly, or weaken any direct path"
)
_STEADY = (
    "the link fades too seldom to come only from fresh paths through the surface, so a steady path carries "
    "much of it, and hides how weak the RIS's Eve has made her part; block any direct path"
)


@dataclass(frozen=True)
class RisBlock(Block):
    eve_noise: float
    """The standard deviation of the declared Eve's view less Alice's value."""
    noise_ratio: float
    """Hers over Alice's."""

    def explain_shortfall(self, count: Count) -> str:
        if count.worst_eve != DECLARED_SURFACE:
            return _RECORDED.format(name=count.worst_eve)
        return (_NO_GAP if self.noise_ratio < _WORTHWHILE_RATIO else _TOO_FEW).format(ratio=self.noise_ratio)


class RisPlanner(Planner):
    def __init__(self, log: ProbeLog, schedule: Schedule, threat: RisThreat) -> None:
        super().__init__(log, schedule.probing)
        self._threat, self._burst_gain = threat, schedule.burst_ticks / TRAINING_GAIN
        self._due = self._block_probes  # the gap is narrow, and a short first block would go to the margins

    def _plan(self, fresh: range) -> Block | Barren:
        if reason := self._threat.refusal():
            return Barren(fresh, reason)
        if barren := self._too_few(fresh):
            return barren
        measured = self._log.between(BOB, fresh)
        amplitudes, is_heard = measured.features[:, 0].astype(float), measured.is_heard
        power = np.nan_to_num(amplitudes**2)
        if memory := lasting_correlation(power, is_heard):
            return Barren(fresh, _NOT_FRESH.format(memory=memory))
        thermal = thermal_noise(power[is_heard], measured.noise[is_heard])
        if has_steady_path(power, thermal):
            return Barren(fresh, _STEADY)

        # A link that is weaker than declared may be one that Eve has nulled, and her error with it.
        declared_noise = min(thermal, power.mean() / db_to_power(self._threat.snr_db or 0))
        eves = self._threat.noise_ratio * aiming_share(power, self._threat.paths) * declared_noise
        unit = self._burst_gain * amplitudes[is_heard].mean() ** 2
        noise = np.sqrt(thermal / unit + _DISTORTION**2)
        probes = fresh[:-HALF_WIDTH_ROWS]  # a plan reaches that far beyond its rows
        plan = FadingPlan(probes.start, 1.0, len(probes), (0,), 2 ** (round(8 * np.log2(noise)) / 8))
        rows = filter_rows(self._log.powers(BOB, fresh), plan)
        return RisBlock(
            probes, plan, 0, rows, float(np.sqrt((thermal + eves) / 2 / unit)), eves / (thermal + 1e-300)
        )


def count_against_surface(
    count: Count, source: Source, block: RisBlock, eve_logs: Mapping[str, ProbeLog]
) -> Count:
    """Add the declared surface, and let each recorded Eve use what she knows of her own error."""
    errors = np.random.default_rng(block.probes.start).standard_normal((2, len(source.values)))
    view = np.abs(1 + source.values[:, 0] + block.eve_noise * (errors[0] + 1j * errors[1]))
    count = with_eve(count, DECLARED_SURFACE, count.given(view[:, None]))
    for eve, log in eve_logs.items():
        doubt = log.between(ALICE, block.probes).noise
        if not np.isnan(doubt[source.used[:, 0]]).any():
            count = with_eve(count, eve, view_surprisal(source, source.eves[eve][:, 0], doubt))
    return count
