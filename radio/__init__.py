"""The `Radio` interface, its back ends, and the probe: its waveform and its receiver."""

from .interface import Exchange, Radio, RadioSettings
from .receiver import MAX_OFFSET_SUBCARRIERS, Reception, receive_probes
from .simulated import SimulatedRadio, air_link_name
from .waveform import FFT_SIZE, GUARD, SUBCARRIERS, burst_length, make_bursts, random_symbols

__all__ = [
    "FFT_SIZE",
    "GUARD",
    "MAX_OFFSET_SUBCARRIERS",
    "SUBCARRIERS",
    "Exchange",
    "Radio",
    "RadioSettings",
    "Reception",
    "SimulatedRadio",
    "air_link_name",
    "burst_length",
    "make_bursts",
    "random_symbols",
    "receive_probes",
]
