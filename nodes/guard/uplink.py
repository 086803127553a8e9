"""The uplink: a user's pilot bursts, and Alice's verdicts on them as the access point."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ...base import Complexes, Floats, power_to_db
from ...models.pilots import EnergyTest, PaperDetector, evidence_threshold, pilot_features
from ...models.pilots.keyed import keyed_pilots, separate, trap_evidence
from ...radio import SUBCARRIERS
from ...radio.keystream import uplink_secret
from ...radio.uplink import make_uplink, public_bases, read_uplink
from ...traces.run import Columns
from ..setup import NodeSetup
from .alarms import ATTACK, Verdicts
from .settings import ENERGY, KEYED

_Margin = Callable[[Floats, Floats], Floats]
"""From features (windows, users, 2) and each user's honest MEAN, to margins in dB (windows, users)."""


def pilot_bursts(setup: NodeSetup, user: str, slots: range, key: bytes | None) -> Complexes:
    """Without a key, the user's public pilot alone."""
    assert setup.schedule.uplink
    length, users, place = setup.schedule.uplink.pilot_length, len(setup.users), setup.users.index(user)
    bases = public_bases(slots, length)
    if key is None:
        return make_uplink(bases[:, :, place])
    own_first = bases[:, :, [place, *range(1, length)]]
    secret = uplink_secret(key, slots, length - users)[:, :, None]
    return make_uplink(keyed_pilots(own_first, secret, users)[:, :, 0])


class UplinkWatch:
    def __init__(self, setup: NodeSetup) -> None:
        assert setup.schedule.uplink
        self._setup, self._uplink, self._guard = setup, setup.schedule.uplink, setup.schedule.guard
        self._slot_s = setup.schedule.window / setup.schedule.probing.rate_hz
        false_alarm = self._guard.false_alarm(self._slot_s, setup.keyed_tests)
        self._threshold = evidence_threshold(len(SUBCARRIERS), false_alarm)
        self._margins = {name: self._open(name) for name in self._guard.in_use if name != KEYED}
        self._unjudged = np.zeros((0, len(SUBCARRIERS), len(setup.users) + 1), np.complex64)
        self._learned: list[Floats] = []
        self._noise_sum, self._noise_count = 0.0, 0

    def judge(
        self, slots: range, windows: Complexes, keys: Mapping[str, bytes]
    ) -> tuple[list[Verdicts], Columns | None]:
        """Also the paper's features, as rows to log, if the slots complete a window of theirs."""
        users, length, window = self._setup.users, self._uplink.pilot_length, self._setup.schedule.window
        secrets = np.zeros((len(slots), len(SUBCARRIERS), len(keys), length - len(users)), np.complex64)
        for place, user in enumerate(users if keys else ()):
            secrets[:, :, place] = uplink_secret(keys[user], slots, length - len(users))
        public, traps, noise = separate(read_uplink(windows), public_bases(slots, length), secrets)
        verdicts = []
        if keys:
            evidence = trap_evidence(traps, noise, secrets).sum(axis=1).max(axis=1)
            margin_db = power_to_db(np.maximum(evidence / self._threshold, 1e-3))
            ends = window * (np.array(slots) + 1)
            verdicts.append(self._verdicts("keyed uplink", KEYED, window, ends, margin_db))
        # The paper's features need only the public pilots' contents, and one more dimension for the noise.
        looks = np.concatenate([public, np.sqrt(noise)[..., None]], axis=-1)
        on_features, rows = self._judge_features(slots, looks)
        return verdicts + on_features, rows

    def _judge_features(self, slots: range, looks: Complexes) -> tuple[list[Verdicts], Columns | None]:
        users, span = self._setup.users, self._uplink.looks
        looks = np.concatenate([self._unjudged, looks])
        count = len(looks) // span
        whole, self._unjudged = np.split(looks, [count * span])
        if not count:
            return [], None
        windows = whole.reshape(count, -1, len(users) + 1)
        last_slots = slots.stop - len(self._unjudged) - span * np.arange(count)[::-1]
        is_learning = last_slots * self._slot_s <= max(self._uplink.learn_s, span * self._slot_s)
        if is_learning.any():
            self._noise_sum += float(np.sum(np.abs(windows[is_learning, :, -1]) ** 2))
            self._noise_count += windows[is_learning, :, -1].size
        noise_power = self._noise_sum / self._noise_count + 1e-30
        features = pilot_features(
            windows, np.eye(len(users), len(users) + 1, dtype=np.complex64), noise_power
        )
        self._learned += list(features[is_learning, :, 0])
        honest_mean, window = np.maximum(np.mean(self._learned, axis=0), 1), self._setup.schedule.window
        ends, judged = window * last_slots[~is_learning], features[~is_learning]
        verdicts = [
            self._verdicts(
                Path(name).stem, name, window * span, ends, margin(judged, honest_mean).max(axis=1)
            )
            for name, margin in self._margins.items()
            if len(judged)
        ]
        ends_s = np.repeat(self._setup.start_s + self._slot_s * last_slots, len(users))
        rows: Columns = {
            "start_s": ends_s - span * self._slot_s,
            "end_s": ends_s,
            "user": np.tile(users, count),
            "mean": features[..., 0].ravel(),
            "ratio": features[..., 1].ravel(),
        }
        return verdicts, rows

    def _verdicts(self, label: str, name: str, length: int, ends: np.ndarray, margin_db: Floats) -> Verdicts:
        return Verdicts(
            label, self._setup.name, ATTACK, name in self._guard.detectors, length, ends, margin_db
        )

    def _open(self, name: str) -> _Margin:
        if name != ENERGY:
            return PaperDetector(name).margin_db
        false_alarm = self._guard.false_alarm(self._uplink.looks * self._slot_s, len(self._setup.users))
        return partial(_energy_margin_db, EnergyTest.at_false_alarm(1, self._uplink.looks, false_alarm))


def _energy_margin_db(test: EnergyTest, features: Floats, honest_mean: Floats) -> Floats:
    return test.margin_db(features / honest_mean[:, None])
