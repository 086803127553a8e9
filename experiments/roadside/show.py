"""The snapshots of a roadside run, live or from its folder. `roadside.js` draws them."""

import itertools
from collections.abc import Iterator
from typing import Any

from ...air.road import ROAD, Truth
from ...base import InputError
from ...models.roadside import TESTS
from ...nodes.roadside import RSU, Opened
from ...nodes.roadside_unit import Sensed
from ...sensing import position_m
from ...traces.run import Run
from ..stage import SHOW_PERIOD_S
from ..validation import validate
from .experiment import RoadsideExperiment
from .tally import Tally

Snapshot = dict[str, Any]

_LISTED = 4
_LONGEST_PLAYBACK_SLOTS = 72_000


class RoadsideShow:
    def __init__(self, experiment: RoadsideExperiment, label: str, *, is_replay: bool = False) -> None:
        unit = self._unit = experiment.roadside
        self.tally = Tally(unit)
        self._fresh: list[Snapshot] = []
        self.radio = ""
        self._fixed = {
            "view": "roadside",
            "label": label,
            "duration_s": experiment.duration_s,
            "controls": ["attack"] if unit.is_simulated and not is_replay else [],
            "antennas": unit.antennas,
            "period_s": unit.period_s,
            "is_array": unit.is_array,
            "tests": list(TESTS) if unit.is_array else ["replica"],
            "doppler_span_hz": unit.pulse_rate_hz / 2,
            "lanes_m": experiment.road.lanes_m if unit.is_simulated else [],
            "attacker": experiment.spoofer.attacker if unit.is_simulated else None,
            "surface_m": experiment.spoofer.position_m if unit.is_simulated else None,
        }

    def add(self, sensed: Sensed, truth: Truth | None) -> Snapshot | None:
        """A snapshot, when one is due."""
        self.tally.add(sensed, truth)
        is_shown = bool(sensed.track_slots) if self._unit.is_array else sensed.is_seen
        self._fresh.append(
            {
                "time_s": self.tally.time_s(sensed),
                "track_slots": sensed.track_slots,
                "sensed_m": position_m(sensed.range_m, sensed.cosine) if sensed.track_slots else None,
                "sensed_m_s": sensed.radial_m_s if is_shown else None,
                "cosine": sensed.cosine if is_shown else None,
                "true_m": position_m(truth.range_m, truth.cosine) if truth else None,
                "true_m_s": truth and truth.radial_m_s,
                "is_attacker_on": bool(truth and truth.is_attacker_on),
                "is_spoofing": bool(truth and truth.is_spoofing),
                "is_alarm": bool(sensed.verdict.alarms),
            }
        )
        is_due = len(self._fresh) * self._unit.period_s > 0.99 * SHOW_PERIOD_S
        return self.snapshot("running") if is_due else None

    def snapshot(self, state: str) -> Snapshot:
        tally, fresh, self._fresh = self.tally, self._fresh, []
        latest = tally.latest
        judged = tally.track[-1][0] if tally.track else latest  # a verdict stands until the next vehicle
        real = "emulated" if "emulated" in self.radio.lower() else "over the air"
        return self._fixed | {
            "source": "simulated" if self._unit.is_simulated else real,
            "state": state,
            "air_s": round(tally.counts["slots"] * self._unit.period_s, 6),
            "slots": fresh,
            "beam": latest and latest.beam,
            "is_lost": bool(latest and latest.is_lost),
            "spectrum_db": latest.spectrum_db if latest else [],
            "loads": judged.verdict.loads if judged else {},
            "reasons": [alarm._asdict() for alarm in judged.verdict.alarms] if judged else [],
            "is_whole": bool(judged and judged.track_slots == self._unit.track_slots),
            "pass_count": len(tally.passes),
            "alarm_count": tally.alarmed_passes if self._unit.is_array else len(tally.alarms),
            "passes": tally.passes[-_LISTED:],
            "alarms": tally.alarms[-_LISTED:],
        }


def recorded_snapshots(run: Run) -> Iterator[Snapshot]:
    folder = run.folders[0]
    experiment = validate(RoadsideExperiment, run.manifest.settings, str(folder))
    show = RoadsideShow(experiment, folder.resolve().name, is_replay=True)
    show.radio = "".join(opened.radio for opened in run.lines(RSU, "radio", Opened))
    slots = list(itertools.islice(run.lines(RSU, "verdicts", Sensed), _LONGEST_PLAYBACK_SLOTS + 1))
    if not 0 < len(slots) <= _LONGEST_PLAYBACK_SLOTS:
        raise InputError(f"{folder} cannot be played: it should hold 1 to {_LONGEST_PLAYBACK_SLOTS:,} slots")
    truths = {truth.slot: truth for truth in run.lines(ROAD, "truth", Truth)}
    # A crash, or a full disk, may have cut either file short.
    whole = itertools.takewhile(
        lambda pair: pair[0] == pair[1].slot and (pair[0] in truths or not experiment.roadside.is_simulated),
        enumerate(slots),
    )
    snapshots = [show.add(sensed, truths.get(slot)) for slot, sensed in whole]
    return filter(None, [*snapshots, show.snapshot("finished")])
