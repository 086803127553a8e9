"""Alice: she follows the frames and the alarms, and decides when a block is due."""

import math
import queue
from collections import deque
from collections.abc import Callable

from ..keys import reasons
from ..links import Link
from ..traces import RunFolder
from .discussion import Discussion
from .guard import Alarm, Verdicts
from .hearing import Measurements
from .planner import FEWEST_PROBES, Barren, Block, Planner
from .probe_log import ProbeLog
from .radio_loop import OpenRadio, start_probing
from .ris_blocks import RisPlanner
from .settings import BOB
from .setup import NodeSetup
from .station import Witnessed

_QUEUED_S = 16.0  # when the queue is full, a free-running simulation waits for her

_Taken = tuple[Measurements, list[Verdicts]]


def run_alice(setup: NodeSetup, open_radio: OpenRadio, folder: RunFolder) -> None:
    frames: queue.Queue[_Taken | None] = queue.Queue(math.ceil(_QUEUED_S / setup.schedule.frame_s))

    def deliver(witnessed: Witnessed | None) -> None:
        frames.put((witnessed.measurements, witnessed.verdicts) if witnessed else None)

    probing = start_probing(setup, open_radio, deliver)
    Alice(setup, folder).run(frames.get)
    probing.join()


class Alice:
    """She takes frames strictly in order, so that a block's bounds do not depend on how fast anything ran.

    She plans no further than an alarm could still strike out, so a key is never taken back.
    """

    def __init__(self, setup: NodeSetup, folder: RunFolder) -> None:
        schedule, switchboard = setup.schedule, setup.switchboard
        self._schedule, self._log = schedule, ProbeLog(schedule)
        self._eve_logs = {eve: ProbeLog(schedule) for eve in setup.eves}
        self._feeds = {eve: switchboard.bind(f"{eve}.feed", Measurements) for eve in setup.eves}
        self._bobs_verdicts: Link[list[Verdicts]] = switchboard.bind(f"{BOB}.verdicts", list[Verdicts])
        self._discussion = Discussion(setup, folder, self._eve_logs)
        ris = setup.keys.ris
        self._planner = RisPlanner(self._log, schedule, ris) if ris else Planner(self._log, schedule.probing)
        self._alarms = schedule.alarm_log()
        self._alarm: Alarm | None = None
        self._hops: deque[int] = deque()

    def run(self, next_frame: Callable[[], _Taken | None]) -> None:
        frequency_hz, log = self._schedule.radio.frequency_hz, self._log
        while frame := next_frame():
            measurements, verdicts = frame
            if measurements[BOB].frequency_hz != frequency_hz:
                frequency_hz = measurements[BOB].frequency_hz
                self._hops.append(log.end)
            log.add(measurements)
            for eve, feed in self._feeds.items():
                self._eve_logs[eve].add(feed.receive())
            for alarm in self._alarms.add(verdicts + self._bobs_verdicts.receive(), log.end):
                self._heed(alarm)
            vetted = log.end - self._schedule.unvetted
            self._pass_hops(vetted)
            if not self._alarm and (block := self._planner.next_block(vetted)):
                self._discussion.close(block)
                for each in (log, *self._eve_logs.values()):
                    each.forget_before(self._planner.history_start)
        if self._alarm:
            self._strike_out(self._alarm, log.end)
        else:
            self._pass_hops(log.end)
            self._close_remainder(log.end, is_last=True)
        self._discussion.finish()

    def _heed(self, alarm: Alarm) -> None:
        self._pass_hops(alarm.struck_from if alarm.end is None else alarm.end)
        if alarm.end is not None:
            self._strike_out(alarm, alarm.end)
            self._planner.start_afresh(alarm.end)
        else:
            self._close_remainder(alarm.struck_from)
        self._alarm = alarm if alarm.end is None else None

    def _pass_hops(self, end: int) -> None:
        while self._hops and self._hops[0] <= end:
            self._close_remainder(self._hops[0])
            self._planner.start_afresh(self._hops.popleft())

    def _strike_out(self, alarm: Alarm, end: int) -> None:
        struck = range(max(alarm.struck_from, self._discussion.end), end)
        self._discussion.close(Barren(struck, reasons.ALARMS[alarm.kind].format(evidence=alarm.evidence)))

    def _close_remainder(self, end: int, *, is_last: bool = False) -> None:
        last = None if self._alarm else self._planner.next_block(end, is_last=True)
        # A scrap is not worth a report, unless the run has nothing else to say for itself.
        if isinstance(last, Block) or (
            last and not self._discussion.end and (is_last or len(last.probes) > FEWEST_PROBES)
        ):
            self._discussion.close(last)
