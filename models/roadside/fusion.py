"""The default detector: the physics tests and the learned formulas, any of which may raise the alarm."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base import Flags, Floats, InputError
from ...sensing import SensingSettings, Sighting, Track, signals
from ...sensing.stl import Monitor
from .logic import TrackLogic
from .physics import PHYSICS, physics_scores

STL, RULE = "STL", "rule"
TESTS = (*PHYSICS, STL)
FEWEST_HONEST = 30

_FALSE_ALARMS = 0.002
_TAIL = 0.1
_LOWEST_THRESHOLDS = {STL: 0.0, "lost echo": 1.0}  # a formula that holds, and a miss by chance, are no alarm


class Limit(NamedTuple):
    usual: float
    """The median score of honest tracks."""
    threshold: float


class Alarm(NamedTuple):
    test: str
    reason: str


class Verdict(NamedTuple):
    alarms: list[Alarm]
    loads: dict[str, float]
    """Each test's score, on a scale from 0 for the usual honest track to 1 for the threshold."""


def track_scores(track: Track, settings: SensingSettings, logic: TrackLogic | None) -> Floats:
    """In the order of `TESTS`. A formula speaks of a whole track, so it scores minus infinity until then."""
    shortfall = -logic.robustness(signals(track)[None])[0] if logic and len(track) == logic.slots else -np.inf
    return np.append(physics_scores(track, settings), shortfall)


def fit_limits(honest_scores: Floats) -> dict[str, Limit]:
    """From (tracks, tests) of honest tracks alone, aiming at 0.2% of false alarms in all.

    That is rarer than a few hundred tracks can show, so the top tenth of each test's scores is extended as an
    exponential tail. The highest honest score would not do: one glitch in a recording would blind a test.
    """
    if len(honest_scores) < FEWEST_HONEST:
        raise InputError(f"thresholds need {FEWEST_HONEST} honest passes, and there are {len(honest_scores)}")
    limits = {}
    for test, scores in zip(TESTS, honest_scores.T, strict=True):
        if np.isfinite(scores).any():
            scores = np.sort(scores[np.isfinite(scores)])
            tail = scores[-math.ceil(_TAIL * len(scores)) - 1 :]
            reach = np.mean(tail[1:] - tail[0]) * math.log(_TAIL * len(TESTS) / _FALSE_ALARMS)
            threshold = max(tail[0] + reach, _LOWEST_THRESHOLDS.get(test, -math.inf))
            limits[test] = Limit(float(np.median(scores)), float(threshold))
    return limits


def alarmed(scores: Floats, limits: Mapping[str, Limit]) -> Flags:
    """(..., tests) of scores to the same of flags."""
    return np.asarray(scores > [limits[test].threshold if test in limits else np.inf for test in TESTS])


def judge_replica(sighting: Sighting, settings: SensingSettings) -> Verdict:
    """The one test of a Doppler radar, slot by slot. Its threshold is that of detection."""
    replica_db, threshold_db = 10 * math.log10(max(sighting.replica_snr, 1)), settings.detection_snr_db
    reason = PHYSICS["replica"].format(replica_db, threshold_db)
    reason += f", {abs(sighting.replica_offset_hz):,.0f} Hz off the first"
    alarms = [Alarm("replica", reason)] if replica_db > threshold_db else []
    return Verdict(alarms, {"replica": replica_db / threshold_db})


class FusedDetector:
    """`rules` are the user's own formulas. A whole track that breaks one raises an alarm too."""

    def __init__(
        self,
        settings: SensingSettings,
        logic: TrackLogic | None,
        limits: Mapping[str, Limit],
        rules: Sequence[Monitor] = (),
    ) -> None:
        self._settings, self.logic, self.limits, self._rules = settings, logic, limits, rules

    def judge(self, track: Track) -> Verdict:
        """A track so far, or a whole one."""
        scores, alarms, loads = track_scores(track, self._settings, self.logic), [], {}
        for test, score, is_alarm in zip(TESTS, scores.tolist(), alarmed(scores, self.limits), strict=True):
            if test in self.limits and math.isfinite(score):
                usual, threshold = self.limits[test]
                loads[test] = (score - usual) / (threshold - usual or 1)
                if is_alarm:
                    alarms.append(Alarm(test, self._reason(test, score, track)))
        if len(track) == self._settings.track_slots:
            broken = (rule.violation(signals(track)) for rule in self._rules)
            alarms += [Alarm(RULE, str(violation)) for violation in broken if violation]
        return Verdict(alarms, loads)

    def _reason(self, test: str, score: float, track: Track) -> str:
        if test == STL and self.logic:
            return str(self.logic.violation(signals(track)))
        return PHYSICS[test].format(score, self.limits[test].threshold)
