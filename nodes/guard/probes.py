"""Alice's or Bob's watch over the two-way probes: the keyed trap, and the noise against its floor."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import betaincinv, fdtri

from ...base import Complexes, Flags, Floats, Ints, db_to_power, power_to_db
from ...radio import CLIPPING_LEVEL, FFT_SIZE, GUARD, SUBCARRIERS, TRAINING_GAIN, KeyedReception
from ..hearing import Hearing
from ..setup import NodeSetup
from .alarms import ATTACK, INTERFERENCE, Verdicts
from .settings import KEYED

_CLIPPED_DISTORTION = 0.3
_ECHO_PEAKS = 8  # the echoes' share changes as they fade, by up to this over its mean
_ECHO_MEMORY_S = 5.0
_FLOOR_FALL_S, _FLOOR_RISE_S = 1.0, 30.0
_LEAST_MARGIN_DB = -30.0


class ProbeWatch:
    """It takes a third of the probes to spring the trap, and half to raise the noise.

    So a stray packet of Wi-Fi raises no alarm. Whichever probes it hits are simply lost.
    """

    def __init__(self, setup: NodeSetup) -> None:
        schedule, self._guard, self._name = setup.schedule, setup.schedule.guard, setup.name
        self._window, self._span, self._rate_hz = (
            schedule.window,
            schedule.noise_span,
            schedule.probing.rate_hz,
        )
        self._enough = math.ceil(self._window / 3)
        false_alarm = self._guard.false_alarm(self._window / self._rate_hz, setup.keyed_tests)
        each = betaincinv(self._enough, self._window - self._enough + 1, false_alarm)
        self._threshold = 1 / float(fdtri(2 * len(SUBCARRIERS), 2 * len(SUBCARRIERS), each))
        self._floor_db = setup.corrections.noise_floor_dbfs if setup.corrections else math.nan
        self._frequency_hz, self._floors_db = schedule.radio.frequency_hz, dict[float, float]()
        self._echoes = np.zeros(2)  # running sums: the keyed symbols' own noise, and their power
        self._recent: Floats = np.zeros((self._span, 3))
        self._unjudged = self._lateness = 0

    def judge(self, hearing: Hearing, frequency_hz: float) -> tuple[list[Verdicts], Flags]:
        """Also which of the probes that were found are clean enough to measure."""
        if frequency_hz != self._frequency_hz:  # a new one starts from the last floor, in case a jammer is on
            self._floors_db[self._frequency_hz] = self._floor_db
            self._frequency_hz, self._floor_db = (
                frequency_hz,
                self._floors_db.get(frequency_hz, self._floor_db),
            )
        fresh, is_clean = self._figures(hearing)
        figures = np.concatenate([self._recent, fresh])
        count, self._unjudged = divmod(self._unjudged + len(fresh), self._window)
        behind = self._unjudged + self._window * np.arange(count)[::-1]
        spans = sliding_window_view(figures, self._span, axis=0)[len(figures) - self._span - behind]
        self._recent = figures[-self._span - self._unjudged :]
        ratios, levels, noises = spans[:, 0, -self._window :], spans[:, 1], spans[:, 2]
        trap_db = power_to_db(np.sort(ratios)[:, -self._enough] / self._threshold + 1e-9)
        rises_db = self._rises_db(np.sort(levels)[:, (self._span - 1) // 2], noises, trap_db > 0)
        ends = hearing.sequence.stop - behind
        return [
            self._verdicts("keyed probes", ATTACK, self._window, ends, np.maximum(trap_db, _LEAST_MARGIN_DB)),
            self._verdicts(
                "noise floor", INTERFERENCE, self._span, ends, rises_db - self._guard.interference_db
            ),
        ], is_clean

    def _verdicts(self, detector: str, kind: str, length: int, ends: Ints, margin_db: Floats) -> Verdicts:
        return Verdicts(detector, self._name, kind, KEYED in self._guard.detectors, length, ends, margin_db)

    def _figures(self, hearing: Hearing) -> tuple[Floats, Flags]:
        """Each probe's trap over its noise, the least that its noise is, and its training's noise."""
        found, figures = hearing.found, np.zeros((len(hearing.sequence), 3))
        assert isinstance(found, KeyedReception)
        power = np.maximum(found.power.mean(axis=1), 0)
        is_clipped = hearing.peak[found.window] >= CLIPPING_LEVEL
        share = np.where(is_clipped, _CLIPPED_DISTORTION, db_to_power(self._guard.distortion_db))
        # Whatever hits the keyed symbols alone shows in the trap at half its power.
        ratio = found.trap / (np.maximum(found.public_noise, found.noise / 2) + share * power)
        # Long echoes spill into the keyed symbols, but not into the repeated training.
        spilt = np.column_stack([np.maximum(found.noise - 1.5 * found.public_noise, 0), power])
        sums = self._echoes if self._echoes.any() else spilt.sum(axis=0)
        keyed_share = np.maximum(share, _ECHO_PEAKS * sums[0] / (sums[1] + 1e-30))
        level = TRAINING_GAIN * np.maximum(
            found.public_noise - share * power, found.noise - keyed_share * power
        )
        is_clean = ~(level > db_to_power(self._floor_db + self._guard.interference_db))
        fading = math.exp(-len(found.window) / self._rate_hz / _ECHO_MEMORY_S)
        self._echoes = fading * self._echoes + spilt[is_clean & (ratio < self._threshold)].sum(axis=0)
        figures[found.window] = np.column_stack([ratio, level, TRAINING_GAIN * found.public_noise])
        if hearing.is_settled and (is_lost := figures[:, 2] == 0).any():
            figures[is_lost, 1] = self._noise_without_probe(hearing.windows[is_lost], hearing.margin)
            figures[hearing.out_of_turn, 1] = hearing.windows[hearing.out_of_turn].var(axis=1)
        if len(found.window):
            self._lateness = round(float(np.median(found.arrival))) - hearing.margin
        return figures, is_clean

    def _noise_without_probe(self, windows: Complexes, margin: int) -> Floats:
        """What does not repeat where the training was due. A loud honest probe can be lost to its echoes."""
        span = 2 * FFT_SIZE
        start = int(np.clip(margin + self._lateness + GUARD, 0, windows.shape[1] - span))
        due = windows[:, start : start + span]
        due = due - due.mean(axis=1, keepdims=True)
        repeating = np.abs(np.mean(due[:, :FFT_SIZE] * due[:, FFT_SIZE:].conj(), axis=1))
        return np.asarray(due.var(axis=1) - (1 + _CLIPPED_DISTORTION) * repeating)

    def _rises_db(self, levels: Floats, noises: Floats, is_attacked: Flags) -> Floats:
        """Each window's level over the floor, which follows the quiet ones: down quickly, and up slowly."""
        rises_db = np.zeros(len(levels))
        levels_db = power_to_db(np.maximum(levels, 1e-30)).tolist()
        quietest_db = power_to_db(np.where(noises > 0, noises, np.inf).min(axis=1)).tolist()
        for window, (level_db, noise_db) in enumerate(zip(levels_db, quietest_db, strict=True)):
            if math.isnan(self._floor_db):
                self._floor_db = noise_db if noise_db < math.inf else math.nan
                continue
            rises_db[window] = max(level_db - self._floor_db, 0)
            is_quiet = rises_db[window] < self._guard.interference_db and not is_attacked[window]
            if is_quiet and noise_db < math.inf:
                pace_s = _FLOOR_FALL_S if noise_db < self._floor_db - 1 else _FLOOR_RISE_S
                self._floor_db += (noise_db - self._floor_db) * min(self._window / self._rate_hz / pace_s, 1)
        return rises_db
