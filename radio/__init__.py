"""The `Radio` interface, its back ends (simulated, PlutoSDR, SoapySDR), and the probe and its receiver."""

from .address import SIMULATED, DeviceSettings, usb_radios
from .contract import CLIPPING_LEVEL, Check, check_radio
from .hardware import close_hardware, open_hardware, switch_off
from .interface import Faults, Radio, RadioSettings
from .receiver import MAX_OFFSET_SUBCARRIERS, Reception, receive_probes, search_probes, warm_up_receiver
from .simulated import Exchange, SimulatedRadio, air_link_name
from .waveform import FFT_SIZE, GUARD, SUBCARRIERS, burst_length, make_bursts, random_symbols

__all__ = [
    "CLIPPING_LEVEL",
    "FFT_SIZE",
    "GUARD",
    "MAX_OFFSET_SUBCARRIERS",
    "SIMULATED",
    "SUBCARRIERS",
    "Check",
    "DeviceSettings",
    "Exchange",
    "Faults",
    "Radio",
    "RadioSettings",
    "Reception",
    "SimulatedRadio",
    "air_link_name",
    "burst_length",
    "check_radio",
    "close_hardware",
    "make_bursts",
    "open_hardware",
    "random_symbols",
    "receive_probes",
    "search_probes",
    "switch_off",
    "usb_radios",
    "warm_up_receiver",
]
