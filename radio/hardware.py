"""Opening a real radio by its address, and making sure that its transmitter ends up off."""

import weakref

from ..base.priority import switch_promptly
from .address import DeviceSettings
from .interface import ArrayRadio, Radio, RadioSettings
from .keyed import warm_up_receiver
from .pluto import Pluto, switch_off_pluto
from .soapy import Soapy, switch_off_soapy
from .streaming import StreamingRadio

_opened: weakref.WeakSet[StreamingRadio] = weakref.WeakSet()


def open_hardware(settings: DeviceSettings, radio: RadioSettings, *, transmits: bool) -> Radio:
    return _open(settings, radio, transmits=transmits, echo_antennas=0)


def open_radar(settings: DeviceSettings, radio: RadioSettings, antennas: int) -> ArrayRadio:
    return _open(settings, radio, transmits=True, echo_antennas=antennas)


def _open(
    settings: DeviceSettings, radio: RadioSettings, *, transmits: bool, echo_antennas: int
) -> StreamingRadio:
    switch_promptly()
    warm_up_receiver()  # compiled now, and not in the middle of a stream
    driver = Pluto if settings.device.startswith("pluto:") else Soapy
    device = driver(settings, radio, transmits=transmits, echo_antennas=echo_antennas)
    opened = StreamingRadio(device, radio.sample_rate_hz, transmits=transmits)
    _opened.add(opened)
    return opened


def close_hardware() -> None:
    """Close every radio that this process has open. It is for a process that is about to end."""
    for radio in list(_opened):
        radio.close()


def switch_off(settings: DeviceSettings) -> None:
    """For a transmitter that a crash left on."""
    (switch_off_pluto if settings.device.startswith("pluto:") else switch_off_soapy)(settings)
