"""Alice's or Bob's watch over the two-way probes: the keyed trap, and the noise against its floor."""

import math

import numpy as np
from scipy.special import betaincinv, fdtri

from ...base import Floats, db_to_power, power_to_db
from ...radio import CLIPPING_LEVEL, SUBCARRIERS, TRAINING_GAIN, KeyedReception
from ..hearing import Hearing
from ..setup import NodeSetup
from .alarms import ATTACK, INTERFERENCE, Verdicts
from .settings import KEYED

_CLIPPED_DISTORTION = 0.1
_FLOOR_FALL_S, _FLOOR_RISE_S = 1.0, 30.0
_LEAST_MARGIN_DB = -30.0


class ProbeWatch:
    """A window is loud if a third of its probes are, so a stray packet of Wi-Fi raises no alarm."""

    def __init__(self, setup: NodeSetup) -> None:
        schedule, self._guard, self._name = setup.schedule, setup.schedule.guard, setup.name
        self._window, self._window_s = schedule.window, schedule.window / schedule.probing.rate_hz
        self._enough = math.ceil(self._window / 3)
        false_alarm = self._guard.false_alarm(self._window_s, setup.keyed_tests)
        each = betaincinv(self._enough, self._window - self._enough + 1, false_alarm)
        self._threshold = 1 / float(fdtri(2 * len(SUBCARRIERS), 2 * len(SUBCARRIERS), each))
        self._floor_db = setup.corrections.noise_floor_dbfs if setup.corrections else math.nan
        self._unjudged = np.zeros((0, 3))

    def forget_floor(self) -> None:
        """Another frequency has another."""
        self._floor_db = math.nan

    def judge(self, hearing: Hearing) -> list[Verdicts]:
        figures = np.concatenate([self._unjudged, self._figures(hearing)])
        count = len(figures) // self._window
        windows, self._unjudged = np.split(figures, [count * self._window])
        ratios, levels, noises = windows.reshape(count, self._window, 3).transpose(2, 0, 1)
        ends = hearing.sequence.stop - len(self._unjudged) - self._window * np.arange(count)[::-1]
        trap_db = power_to_db(np.sort(ratios)[:, -self._enough] / self._threshold + 1e-9)
        rises_db = self._rises_db(np.sort(levels)[:, (self._window - 1) // 2], noises, trap_db > 0)
        margins = {
            ("keyed probes", ATTACK): np.maximum(trap_db, _LEAST_MARGIN_DB),
            ("noise floor", INTERFERENCE): rises_db - self._guard.interference_db,
        }
        raises_alarms = KEYED in self._guard.detectors
        return [
            Verdicts(detector, self._name, kind, raises_alarms, self._window, ends, margin_db)
            for (detector, kind), margin_db in margins.items()
        ]

    def _figures(self, hearing: Hearing) -> Floats:
        """Each probe's trap over its noise, the least that its noise is, and its noise as measured."""
        found, figures = hearing.found, np.zeros((len(hearing.sequence), 3))
        assert isinstance(found, KeyedReception)
        if not hearing.is_settled:
            return figures
        is_clipped = hearing.peak[found.window] >= CLIPPING_LEVEL
        share = np.where(is_clipped, _CLIPPED_DISTORTION, db_to_power(self._guard.distortion_db))
        distortion = share * found.power.mean(axis=1)
        # Whatever hits the keyed symbols alone shows in the trap at half its power.
        ratio = found.trap / (np.maximum(found.public_noise, found.noise / 2) + distortion)
        level = np.maximum(found.public_noise, found.noise) - distortion
        figures[found.window] = np.column_stack(
            [ratio, level * TRAINING_GAIN, found.public_noise * TRAINING_GAIN]
        )
        if (is_lost := figures[:, 2] == 0).any():  # all that a window without a probe holds is noise
            figures[is_lost, 1] = hearing.windows[is_lost].var(axis=1)
        return figures

    def _rises_db(self, levels: Floats, noises: Floats, is_attacked: np.ndarray) -> Floats:
        """Each window's level over the floor, which follows the quiet ones: down quickly, and up slowly."""
        rises_db = np.zeros(len(levels))
        quietest = np.where(noises > 0, noises, np.inf).min(axis=1)
        levels_db, quietest_db = power_to_db(np.maximum(levels, 1e-30)), power_to_db(quietest)
        for window, (level_db, noise_db) in enumerate(
            zip(levels_db.tolist(), quietest_db.tolist(), strict=True)
        ):
            if math.isnan(self._floor_db):
                self._floor_db = noise_db if noise_db < math.inf else math.nan
                continue
            rises_db[window] = max(level_db - self._floor_db, 0)
            if (
                noise_db < math.inf
                and rises_db[window] < self._guard.interference_db
                and not is_attacked[window]
            ):
                pace_s = _FLOOR_FALL_S if noise_db < self._floor_db - 1 else _FLOOR_RISE_S
                self._floor_db += (noise_db - self._floor_db) * min(self._window_s / pace_s, 1)
        return rises_db
