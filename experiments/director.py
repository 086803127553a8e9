"""A run as it unfolds: the attacker's switch, the record of events, and the audience."""

import contextlib
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import astuple

import msgspec

from ..air import Move
from ..nodes import AttackSwitch, Frame, Progress, plan_frames
from ..traces import RunFolder
from ..traces.run import LineWriter
from ..traces.run.reader import EVENTS
from .experiment import Experiment
from .recording import Recording
from .session import Session
from .show import KeyShow
from .stage import SHOW_PERIOD_S, Request, Stage


class Director:
    def __init__(
        self,
        experiment: Experiment,
        folder: RunFolder,
        label: str,
        stage: Stage | None,
        recording: Recording | None,
    ) -> None:
        self._experiment, self._stage, self.recording = experiment, stage, recording
        attack = experiment.attack
        self._switch = (
            AttackSwitch(attack.stretches_s(experiment.duration_s), attack.power_db) if attack else None
        )
        self._is_switchable = bool(attack and (attack.software or not recording))
        self._can_move = experiment.is_simulated and bool(experiment.eves) and not recording
        controls = ["attack", "eve_power_db"] * self._is_switchable + ["eve_position_m"] * self._can_move
        self._show = KeyShow(experiment, label, controls, is_replay=bool(recording))
        self._events = LineWriter(folder.path / EVENTS)
        self._unsaved: list[dict[str, object]] = []
        self._shown_at, self._began_at = -SHOW_PERIOD_S, 0.0
        self._latest_move: Move | None = None
        self.moves: deque[Move] = deque()
        """Those that the air has not been told of."""

    @property
    def has_audience(self) -> bool:
        return self._stage is not None

    @property
    def exposure(self) -> str | None:
        """Why the key is not for use, whatever the radios were."""
        if self.recording:
            return "the run was a replay"
        return "its channel was on the dashboard" if self._stage else None

    def frames(self, session: Session, duration_s: float) -> Iterator[Frame]:
        if self._latest_move:  # each session's air starts from the experiment's positions
            self.moves.append(self._latest_move)
        if not self.recording:
            yield from plan_frames(self._experiment.schedule, duration_s, self._switch, session.first_probe)
            return
        rate_hz = self._experiment.probing.rate_hz
        for frame in self.recording.frames(session.number, duration_s * rate_hz):
            if self._switch and self._is_switchable:
                middle_s = (session.first_probe + frame.first + frame.count / 2) / rate_hz
                frame = msgspec.structs.replace(frame, attack_db=self._switch.power_db_at(middle_s))
            yield frame if self._switch else msgspec.structs.replace(frame, attack_db=None)

    def attend(self, progress: Progress, *, is_last: bool = False) -> None:
        """Call it often."""
        for request in self._stage.requests() if self._stage else ():
            self._heed(request, progress)
        events, progress.events = progress.events, []
        self._unsaved += [event | {"unix_s": time.time()} for event in events]
        if self._unsaved:
            with contextlib.suppress(OSError):  # a full disk must not end the run, and the nodes report it
                self._events.add(self._unsaved)
                self._unsaved.clear()
        if self._stage:
            self._show.add(events, progress.moments)
            progress.moments.clear()
            self._present(self._stage, progress, is_last=is_last)
        if is_last:
            self._events.close()

    def _present(self, stage: Stage, progress: Progress, *, is_last: bool) -> None:
        if self.recording and progress.sent:  # there is no air to keep it to the clock
            self._began_at = self._began_at or time.monotonic() - progress.air_seconds
            time.sleep(max(self._began_at + progress.air_seconds - time.monotonic(), 0))
        if is_last or time.monotonic() - self._shown_at >= SHOW_PERIOD_S:
            self._shown_at = time.monotonic()
            faults = {name: sum(astuple(counts)) for name, counts in progress.faults.items()}
            stage.show(self._show.snapshot(progress.air_seconds, faults, is_finished=is_last))

    def _heed(self, request: Request, progress: Progress) -> None:
        if self._switch and self._is_switchable:
            if request.attack is not None:
                self._switch.is_thrown_on = request.attack
            if request.eve_power_db is not None:
                self._switch.power_db = min(request.eve_power_db, self._experiment.most_attack_db)
                progress.note("power", power_db=self._switch.power_db)
        if self._can_move and request.eve_position_m is not None:
            self._latest_move = move = Move(self._experiment.eve_names[0], request.eve_position_m)
            self.moves.append(move)
            progress.note("moved", node=move.node, position_m=move.position_m)
