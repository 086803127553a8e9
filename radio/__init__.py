"""The `Radio` interface, its back ends (simulated, PlutoSDR, SoapySDR, replay), and the bursts."""

from .address import SIMULATED, DeviceSettings, usb_radios
from .contract import CLIPPING_LEVEL, Check, check_radio
from .hardware import close_hardware, open_hardware, open_radar, switch_off
from .interface import ArrayRadio, Faults, Radio, RadioSettings
from .keyed import KeyedReception, decide_secret, overhear, unlock, warm_up_receiver
from .receiver import Reception, receive_probes, search_probes
from .replay import ReplayRadio
from .simulated import Exchange, SimulatedRadio, air_link_name
from .simulated_array import Illumination, SimulatedArray
from .synchronize import MAX_OFFSET_SUBCARRIERS
from .tap import TappedRadio
from .waveform import (
    FFT_SIZE,
    GUARD,
    SUBCARRIERS,
    TRAINING_GAIN,
    burst_length,
    make_bursts,
    random_symbols,
    shift_carrier,
)

__all__ = [
    "CLIPPING_LEVEL",
    "FFT_SIZE",
    "GUARD",
    "MAX_OFFSET_SUBCARRIERS",
    "SIMULATED",
    "SUBCARRIERS",
    "TRAINING_GAIN",
    "ArrayRadio",
    "Check",
    "DeviceSettings",
    "Exchange",
    "Faults",
    "Illumination",
    "KeyedReception",
    "Radio",
    "RadioSettings",
    "Reception",
    "ReplayRadio",
    "SimulatedArray",
    "SimulatedRadio",
    "TappedRadio",
    "air_link_name",
    "burst_length",
    "check_radio",
    "close_hardware",
    "decide_secret",
    "make_bursts",
    "open_hardware",
    "open_radar",
    "overhear",
    "random_symbols",
    "receive_probes",
    "search_probes",
    "shift_carrier",
    "switch_off",
    "unlock",
    "usb_radios",
    "warm_up_receiver",
]
