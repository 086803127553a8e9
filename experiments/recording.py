"""A recorded run in the place of the radios and the schedule."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile

import msgspec

from ..base import InputError
from ..calibration import Calibration
from ..nodes import ALICE, Frame
from ..nodes.logbook import FRAMES, LoggedFrame
from ..radio import ReplayRadio
from ..traces.run import Run
from .experiment import Experiment
from .saved_calibration import calibration_for


@dataclass(frozen=True)
class Recording:
    run: Run

    def check(self, experiment: Experiment) -> None:
        self.run.check_has_events()
        folder = self.run.folders[0]
        for name in experiment.nodes:
            if self.run.recordings(name):
                continue
            if self._iq == "none":
                raise InputError(f"{folder} holds no IQ; record a run with --set record.iq=probes")
            if name not in self.run.manifest.nodes:
                raise InputError(f"the recorded run had no {name}, so a replay cannot add one")
            cause = "it recorded none" if self.run.home(name) else "give the folder from its host too"
            raise InputError(f"{folder} holds no IQ of {name}'s; {cause}")

    def calibration_for(self, experiment: Experiment) -> Calibration | None:
        """The run's own copy, unless the replay names another."""
        manifest = self.run.manifest
        if experiment.calibration != manifest.settings["calibration"]:
            return calibration_for(experiment)
        return msgspec.convert(manifest.calibration, Calibration) if manifest.calibration else None

    def gaps(self) -> Iterator[str]:
        """What the user should know to be missing."""
        if self._iq == "alarms":
            yield "the record holds IQ only around its alarms, so the other probes count as lost"
        for event in self.run.events():
            if event["event"] == "unwritten":
                node, cause = event["node"], event["cause"]
                yield f"from about {event['time_s']:.1f} s, {node}'s record has gaps: {cause}"

    def sessions(self, probes: float) -> Iterator[tuple[int, int]]:
        """The number and the first probe of each that began within so many probes."""
        probed = {logged.session for logged in self.run.lines(ALICE, FRAMES, LoggedFrame)}
        for event in self.run.events():
            if event["event"] == "session" and event["number"] in probed and event["first_probe"] < probes:
                yield event["number"], event["first_probe"]

    def frames(self, session: int, probes: float) -> Iterator[Frame]:
        """Those that begin within so many probes of the session's start."""
        frames = (logged.frame for logged in self._logged(ALICE, session))
        return takewhile(lambda frame: frame.first < probes, frames)

    def open_radio(self, name: str, session: int) -> ReplayRadio:
        """Where the start is missing, the node must find Alice's clock afresh, as on a live radio."""
        iq, first = self.run.iq(name, session), next(self._logged(name, session), None)
        has_start = self._iq != "alarms" and self.run.recordings(name)[0].stem.endswith("-0001")
        # A node searches the newest samples, so a clock that leaps over the gaps spares it their zeros.
        leaping = iter(iq.next_tick, None)
        if not (has_start and first):
            return ReplayRadio(iq, leaping, is_live=True)
        readings = (tick for logged in self._logged(name, session) for tick in logged.clock_readings)
        return ReplayRadio(iq, chain(readings, leaping), is_live=first.is_live)

    @property
    def _iq(self) -> str:
        return str(self.run.manifest.settings["record"]["iq"])

    def _logged(self, name: str, session: int) -> Iterator[LoggedFrame]:
        return (logged for logged in self.run.lines(name, FRAMES, LoggedFrame) if logged.session == session)
