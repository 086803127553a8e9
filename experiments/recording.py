"""What a run records: how much room that takes, and playing it to the nodes again."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from ..base import InputError
from ..calibration import Calibration
from ..nodes import ALICE, SENDERS, Frame
from ..nodes.logbook import FRAMES, LoggedFrame
from ..radio import ReplayRadio
from ..traces.run import Run
from .experiment import Experiment

_ROW_BYTES = 490
_SYMBOL_BYTES = 420
_VERDICT_BYTES = 40
_SAMPLE_BYTES = 4
_WINDOW_ENTRY_BYTES = 400
_LIVE_MARGINS, _SIMULATED_MARGINS = 768, 64
_KEYS_AND_TRANSCRIPT_BYTES_PER_PROBE = 20
_FIXED_BYTES = 2**22


def expected_bytes(experiment: Experiment) -> int:
    """About the most that a run writes, on all of its hosts together."""
    schedule, record = experiment.schedule, experiment.record
    probes = experiment.duration_s * experiment.probing.rate_hz
    total = _FIXED_BYTES + probes * (
        _KEYS_AND_TRANSCRIPT_BYTES_PER_PROBE + 8 * _VERDICT_BYTES / schedule.window
    )
    window_samples = schedule.burst_ticks + (_SIMULATED_MARGINS if experiment.is_simulated else _LIVE_MARGINS)
    for name in experiment.nodes:
        heard = probes * (len(SENDERS) if name in experiment.eve_names else 1)
        total += heard * record.probes * (_ROW_BYTES + 2 * _SYMBOL_BYTES * schedule.has_symbols)
        if record.iq == "continuous":
            samples = experiment.duration_s * experiment.radio.sample_rate_hz
        else:
            samples = heard * window_samples + probes / schedule.window * schedule.uplink_burst_ticks
        iq_bytes = _SAMPLE_BYTES * samples + _WINDOW_ENTRY_BYTES * heard
        total += min(iq_bytes, 1e9 * record.budget_gb) * (record.iq != "none")
    return round(total)


@dataclass(frozen=True)
class Recording:
    run: Run

    @property
    def calibration(self) -> Calibration | None:
        saved = self.run.manifest.calibration
        return msgspec.convert(saved, Calibration) if saved else None

    @property
    def sessions(self) -> dict[int, int]:
        """Each one's first probe, by its number."""
        begun = {
            line["number"]: line["first_probe"] for line in self.run.events() if line["event"] == "session"
        }
        probed = {logged.session for logged in self.run.lines(ALICE, FRAMES, LoggedFrame)}
        return {number: first_probe for number, first_probe in begun.items() if number in probed}

    def check(self, experiment: Experiment) -> None:
        self.run.check_has_events()
        for name in experiment.nodes:
            if self.run.recordings(name):
                continue
            if self.run.manifest.settings["record"]["iq"] == "none":
                raise InputError(
                    f"{self.run.folders[0]} holds no IQ; record a run with --set record.iq=probes"
                )
            if name not in self.run.manifest.nodes:
                raise InputError(f"the recorded run had no {name}, so a replay cannot add one")
            cause = "it recorded none" if self.run.home(name) else "give the folder from its host too"
            raise InputError(f"{self.run.folders[0]} holds no IQ of {name}'s; {cause}")

    def frames(self, session: int) -> Iterator[Frame]:
        return (logged.frame for logged in self._logged(ALICE, session))

    def open_radio(self, name: str, session: int) -> ReplayRadio:
        """Where the start is missing, the node must find Alice's clock afresh, as on a live radio."""
        first = next(self._logged(name, session), None)
        is_whole = self.run.manifest.settings["record"]["iq"] != "alarms"
        is_whole &= self.run.recordings(name)[0].stem.endswith("-0001")
        readings = (
            tick for logged in self._logged(name, session) if is_whole for tick in logged.clock_readings
        )
        is_live = not (is_whole and first) or first.is_live
        return ReplayRadio(self.run.iq(name, session), readings, is_live=is_live)

    def _logged(self, name: str, session: int) -> Iterator[LoggedFrame]:
        return (logged for logged in self.run.lines(name, FRAMES, LoggedFrame) if logged.session == session)
