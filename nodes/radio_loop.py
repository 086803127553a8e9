"""A node's radio thread: it follows the coordinator's frames, and reports on each."""

import threading
from collections import deque
from collections.abc import Callable

from ..base import InputError, power_to_db
from ..keys.messages import pack
from ..links import Link
from ..radio import Radio
from .messages import Done, Frame, Opened, Probed, Stop
from .prober import Measurements, Prober
from .schedule import Schedule
from .settings import NodeSetup

FRAMES_SENT_AHEAD = 2
"""A live radio gets each frame's bursts this many frames before they are due."""

OpenRadio = Callable[[], Radio]
Deliver = Callable[[Measurements | None], None]


def start_probing(setup: NodeSetup, open_radio: OpenRadio, deliver: Deliver) -> threading.Thread:
    """The thread delivers each frame's measurements, then None."""
    thread = threading.Thread(target=_loop, args=(setup, open_radio, deliver), daemon=True)
    thread.start()
    return thread


def run_surveyor(setup: NodeSetup, open_radio: OpenRadio) -> None:
    """A node that only probes. It makes no key, so its measurements can go to the coordinator."""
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
        prober = Prober(
            setup.name, Schedule(setup.radio, setup.probing), radio, setup.corrections, surveys=setup.surveys
        )
        control.send(Opened(radio.identity))
        order = control.receive()
        radio.start()
        sent: deque[Frame] = deque()
        while isinstance(order, Frame) or sent:
            if isinstance(order, Frame):
                prober.send(order)
                sent.append(order)
            if isinstance(order, Stop) or len(sent) > FRAMES_SENT_AHEAD * radio.is_live:
                measurements = prober.listen(sent.popleft())
                deliver(measurements)
                control.send(_report(measurements, prober, radio))
            if isinstance(order, Frame):
                order = control.receive()
    finally:
        radio.close()
    deliver(None)
    control.close()


def _report(measurements: Measurements, prober: Prober, radio: Radio) -> Probed:
    measured = next(iter(measurements.values()))
    snr_db = float(power_to_db(measured.snr)) if measured.is_heard.any() else None
    return Probed(
        measured.probes.stop,
        pack(measured.is_heard),
        snr_db,
        prober.turnaround_s,
        radio.faults,
        prober.glimpse,
    )
