"""A node's radio thread: it follows the coordinator's frames, and reports on each."""

import threading
from collections import deque
from collections.abc import Callable

from ..base import InputError, power_to_db
from ..base.priority import give_way, switch_promptly
from ..calibration import Glimpse
from ..keys.messages import pack
from ..links import Link
from ..radio import Faults, Radio
from ..radio.surface import SimulatedSurface
from ..traces.run import Losses
from .logbook import Logbook
from .messages import Closed, Done, Frame, Opened, Probed, Reading, Stop
from .settings import BOB, SENDERS
from .setup import NodeSetup
from .station import Station, Witnessed
from .surface_station import SurfaceStation

OpenRadio = Callable[[], Radio | SimulatedSurface]
Deliver = Callable[[Witnessed | None], None]


def start_probing(setup: NodeSetup, open_radio: OpenRadio, deliver: Deliver) -> threading.Thread:
    """The thread delivers each frame, then None."""
    thread = threading.Thread(target=_loop, args=(setup, open_radio, deliver), daemon=True)
    thread.start()
    if setup.schedule.even_frame_s:  # on the wall clock, a verdict must not wait for the making of a key
        switch_promptly()
        give_way()
    return thread


def run_keyless(setup: NodeSetup, open_radio: OpenRadio) -> None:
    """A node that has no part in the discussion: a user of the uplink, or any node in a survey."""
    _loop(setup, open_radio, lambda _: None)
    setup.switchboard.connect(f"{setup.name}.events", None).send(Done())


def _loop(setup: NodeSetup, open_radio: OpenRadio, deliver: Deliver) -> None:
    control: Link[Frame | Stop] = setup.switchboard.connect(f"{setup.name}.control", Frame | Stop)
    radio = open_radio()
    try:
        if setup.corrections and setup.corrections.identity != radio.identity:
            raise InputError(
                f"{setup.name} was calibrated on {setup.corrections.identity} but now has {radio.identity}; "
                "run plsbench calibrate again, or do without by --set calibration=none"
            )
        logbook = Logbook(setup, setup.folder, radio) if setup.folder else None
        station: Station | SurfaceStation
        if isinstance(radio, SimulatedSurface):
            station = SurfaceStation(setup, radio, logbook)
        else:
            station = Station(setup, (logbook and logbook.tap) or radio, logbook)
        control.send(Opened(radio.identity))
        order = control.receive()
        radio.start()
        if setup.schedule.even_frame_s and setup.name not in SENDERS:  # it judges nothing
            give_way()
        sent: deque[Frame] = deque()
        while isinstance(order, Frame) or sent:
            if isinstance(order, Frame):
                station.send(order)
                sent.append(order)
            if isinstance(order, Stop) or len(sent) > setup.schedule.frames_ahead * radio.is_live:
                witnessed = station.listen(sent.popleft())
                control.send(_report(setup, witnessed, station.lateness, radio.faults, logbook))
                deliver(witnessed)
            if isinstance(order, Frame):
                order = control.receive()
    finally:
        radio.close()
    if logbook:
        logbook.close()
    control.send(Closed(logbook.losses if logbook else Losses()))
    deliver(None)
    control.close()


def _report(
    setup: NodeSetup, witnessed: Witnessed, lateness: float, faults: Faults, logbook: Logbook | None
) -> Probed:
    sender, hearing = next(iter(witnessed.hearings.items()))
    measured, found, schedule = witnessed.measurements[sender], hearing.found, setup.schedule
    is_any_heard, glimpse = bool(len(found.window)), None
    if setup.surveys:
        sequence = hearing.sequence.start + found.window
        glimpse = Glimpse.of(hearing.windows, found, sequence, hearing.arrivals, len(hearing.sequence))
    turnaround_s = (lateness + schedule.reply_ticks) / schedule.radio.sample_rate_hz
    return Probed(
        measured.probes.stop,
        pack(measured.is_heard),
        float(power_to_db(measured.snr)) if is_any_heard else None,
        turnaround_s if is_any_heard and sender == BOB else None,
        faults,
        logbook.losses if logbook else Losses(),
        witnessed.verdicts,
        glimpse,
        Reading.of(hearing.spread(found.csi), measured.noise) if setup.shows else None,
    )
