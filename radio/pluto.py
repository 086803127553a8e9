"""A PlutoSDR through pyadi-iio. Its stock firmware has no timestamps, so both directions are streams."""

import contextlib
import errno
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..base import Complexes, InputError, RunError
from ..base.extras import install_advice
from .address import DeviceSettings, iio_uri
from .device import BUFFER_S, check_read_back
from .interface import Faults, RadioSettings

INSTALL = f"install libiio (apt-get install libiio0), then {install_advice('pluto')}"

_KERNEL_BUFFERS = 8
_RX_FULL_SCALE = 2**11
_TX_FULL_SCALE = 2**15 - 1  # tx() casts to int16 without scaling or clipping
_LOWEST_TX_GAIN_DB = -89.75
_STATUS_REGISTER = 0x80000088
_OVERFLOW, _UNDERFLOW = 4, 1
_READS_PER_STATUS = 10


def _connect(settings: DeviceSettings) -> Any:
    try:
        import adi
    except (
        ImportError,
        OSError,
        AttributeError,
        TypeError,
    ) as error:  # the last three: a missing or other libiio
        raise InputError(f"the PlutoSDR's driver did not load ({error}); {INSTALL}") from error
    uri = iio_uri(settings.device.removeprefix("pluto:"))
    try:
        return adi.Pluto(uri)
    except Exception as error:  # pyadi-iio raises nothing more specific
        raise RunError(
            f"no PlutoSDR answers at {uri}; check its cable and address, and that no other program has it"
        ) from error


def _transmitter_off(sdr: Any) -> None:
    """Its oscillator stays on after a client leaves, unless told otherwise."""
    sdr.tx_hardwaregain_chan0 = _LOWEST_TX_GAIN_DB
    sdr.disable_dds()
    _channel(sdr, "altvoltage1", is_output=True).attrs["powerdown"].value = "1"


def _channel(sdr: Any, name: str, *, is_output: bool) -> Any:
    return sdr.ctx.find_device("ad9361-phy").find_channel(name, is_output)


def switch_off_pluto(settings: DeviceSettings) -> None:
    _transmitter_off(_connect(settings))


class Pluto:
    is_timed = has_pps = False
    antennas = 1

    def __init__(
        self, settings: DeviceSettings, radio: RadioSettings, *, transmits: bool, echo_antennas: int = 0
    ) -> None:
        if echo_antennas > self.antennas:
            raise InputError("a stock PlutoSDR has one receiver; set antennas = 1")
        if settings.reference != "internal":
            raise InputError("a stock PlutoSDR has no inputs for 10 MHz and PPS; set reference = 'internal'")
        self._sdr = sdr = _connect(settings)
        attributes = sdr.ctx.attrs
        self.identity = f"{attributes.get('hw_model', 'PlutoSDR')} {attributes.get('hw_serial', '')}".strip()
        self.faults, self._reads, self._read_at = Faults(), 0, 0.0
        self._adc, self._dac = map(sdr.ctx.find_device, ("cf-ad9361-lpc", "cf-ad9361-dds-core-lpc"))
        with self._answering():
            _transmitter_off(sdr)
            rate_hz = round(radio.sample_rate_hz)
            self._set("radio.sample_rate_hz", "sample_rate", rate_hz, 2e-6 * rate_hz)
            sdr.rx_rf_bandwidth, sdr.tx_rf_bandwidth = min(rate_hz, 20_000_000), min(rate_hz, 20_000_000)
            self.tune(radio.frequency_hz)
            sdr.gain_control_mode_chan0 = "manual"  # under the default, setting the gain is silently skipped
            self._set("rx_gain_db", "rx_hardwaregain_chan0", round(settings.rx_gain_db), 0.5)
            sdr.rx_buffer_size = round(BUFFER_S * rate_hz)
            for device in (self._adc, self._dac):  # it can change only while no buffer is open
                device.set_kernel_buffers_count(_KERNEL_BUFFERS)
                device.reg_write(_STATUS_REGISTER, _OVERFLOW | _UNDERFLOW)
            if transmits:
                self._set(
                    "tx_backoff_db", "tx_hardwaregain_chan0", -round(4 * settings.tx_backoff_db) / 4, 0.25
                )
                _channel(sdr, "altvoltage1", is_output=True).attrs["powerdown"].value = "0"

    def read(self) -> tuple[None, Complexes]:
        with self._answering():
            counts = self._sdr.rx()
            if self._reads and time.monotonic() - self._read_at > _KERNEL_BUFFERS * BUFFER_S:
                self.faults.stale_buffers += _KERNEL_BUFFERS  # they still follow on, but a gap follows them
            self._reads, self._read_at = self._reads + 1, time.monotonic()
            if self._reads % _READS_PER_STATUS == 0:  # rx() itself does not report lost samples
                self.faults.overflows += self._take_flag(self._adc, _OVERFLOW)
        return None, np.multiply(counts, 1 / _RX_FULL_SCALE, dtype=np.complex64)[None]

    def write(self, samples: Complexes, tick: int | None) -> None:
        with self._answering():
            self._sdr.tx(samples * np.float32(_TX_FULL_SCALE))

    def poll_transmitter(self) -> None:
        with self._answering():
            self.faults.underflows += self._take_flag(self._dac, _UNDERFLOW)

    def tune(self, frequency_hz: float) -> None:
        with self._answering():
            for oscillator in ("rx_lo", "tx_lo"):  # they start apart, and take only a Python int
                self._set("radio.frequency_hz", oscillator, round(frequency_hz), 100)

    def silence(self) -> None:
        with self._answering():
            _transmitter_off(self._sdr)

    def close(self) -> None:
        # Before the context goes, or libiio closes them through freed memory.
        self._sdr.tx_destroy_buffer()
        self._sdr.rx_destroy_buffer()

    def _set(self, setting: str, attribute: str, value: float, tolerance: float) -> None:
        try:
            setattr(self._sdr, attribute, value)
        except (ValueError, OSError) as error:
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                raise
            raise InputError(
                f"{self.identity} refuses {setting} = {value:g}; it tunes from 325 to 3,800 MHz, "
                "samples at 521 kS/s or more, and has about -3 to 71 dB of receive gain"
            ) from error
        check_read_back(self.identity, setting, value, float(getattr(self._sdr, attribute)), tolerance)

    @staticmethod
    def _take_flag(device: Any, flag: int) -> bool:
        status = device.reg_read(_STATUS_REGISTER)
        if status & flag:
            device.reg_write(_STATUS_REGISTER, status)  # writing it back clears it
        return bool(status & flag)

    @contextlib.contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == errno.EBUSY:
                raise RunError(f"{self.identity} is in use; stop the other program that has it") from error
            raise RunError(
                f"{self.identity} stopped answering ({error}); check its cable and power"
            ) from error
