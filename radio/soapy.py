"""Any SoapySDR device. With hardware time, as on a USRP, bursts are timed; otherwise they are streamed."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..base import Complexes, InputError, RunError
from .address import DeviceSettings, soapy_arguments
from .device import BUFFER_S, check_read_back
from .interface import Faults, RadioSettings

INSTALL = (
    "it is not on PyPI: apt-get install python3-soapysdr soapysdr0.8-module-uhd, "
    "then make soapy in the plsbench checkout"
)

_TIMEOUT_US = 500_000
_PATIENCE_S = 4.0
_LOCK_WAIT_S = 2.0
_SHARED_ANTENNA = "TX/RX"
_PRETENDS_TO_BE_TIMED = {"plutosdr"}  # it sends timed writes at once, and reports success


def _connect(settings: DeviceSettings) -> tuple[Any, Any]:
    try:
        import SoapySDR
    except ImportError as error:
        raise InputError(f"SoapySDR did not load ({error}); {INSTALL}") from error
    SoapySDR.setLogLevel(SoapySDR.SOAPY_SDR_ERROR)
    arguments = settings.device.removeprefix("soapy:")
    try:
        return SoapySDR, SoapySDR.Device(arguments)  # as a string: some builds refuse a dict
    except RuntimeError as error:
        raise RunError(
            f"SoapySDR found no device for {arguments} ({error}); check its cable, and that the driver's "
            "module is installed"
        ) from error


def switch_off_soapy(settings: DeviceSettings) -> None:
    api, sdr = _connect(settings)
    if sdr.getNumChannels(api.SOAPY_SDR_TX):
        sdr.setGain(api.SOAPY_SDR_TX, 0, sdr.getGainRange(api.SOAPY_SDR_TX, 0).minimum())


class Soapy:
    """The bindings take only Python numbers, and read any buffer as raw contiguous complex64."""

    def __init__(self, settings: DeviceSettings, radio: RadioSettings, *, transmits: bool) -> None:
        self._api, self._sdr = api, sdr = _connect(settings)
        arguments = soapy_arguments(settings.device.removeprefix("soapy:"))
        self.identity = f"{sdr.getHardwareKey()} {arguments.get('serial', arguments.get('addr', ''))}".strip()
        self.faults, self.has_pps = Faults(), settings.reference == "external"
        self.is_timed = bool(sdr.hasHardwareTime()) and arguments["driver"] not in _PRETENDS_TO_BE_TIMED
        self._directions = [api.SOAPY_SDR_RX, api.SOAPY_SDR_TX][: 1 + transmits]
        self._buffer_samples = round(BUFFER_S * radio.sample_rate_hz)
        if transmits and not sdr.getNumChannels(api.SOAPY_SDR_TX):
            raise InputError(f"{self.identity} cannot transmit, so it can only be an Eve")
        if transmits and not self.is_timed and not sdr.getFullDuplex(api.SOAPY_SDR_TX, 0):
            raise InputError(
                f"{self.identity} has neither hardware time nor full duplex, so it can only be an Eve"
            )
        with self._answering():
            self._configure(settings, radio)
            # Streams are made once, since repeated one-shot captures can crash UHD.
            self._streams = [sdr.setupStream(direction, api.SOAPY_SDR_CF32) for direction in self._directions]
            for stream in self._streams:
                sdr.activateStream(stream)

    def _configure(self, settings: DeviceSettings, radio: RadioSettings) -> None:
        api, sdr, rate_hz = self._api, self._sdr, float(radio.sample_rate_hz)
        if self.has_pps:
            if "external" not in sdr.listClockSources() or "external" not in sdr.listTimeSources():
                raise InputError(
                    f"{self.identity} has no inputs for 10 MHz and PPS; set reference = 'internal'"
                )
            sdr.setClockSource("external")
            sdr.setTimeSource("external")
            self._await_lock("ref_locked", "check the 10 MHz cable")
        for direction in self._directions:
            if _SHARED_ANTENNA in sdr.listAntennas(direction, 0):  # reciprocity needs one antenna for both
                sdr.setAntenna(direction, 0, _SHARED_ANTENNA)
            sdr.setSampleRate(direction, 0, rate_hz)
            self._rate_hz = float(sdr.getSampleRate(direction, 0))
            check_read_back(self.identity, "radio.sample_rate_hz", rate_hz, self._rate_hz, 2e-6 * rate_hz)
        self.tune(radio.frequency_hz)
        if sdr.hasGainMode(api.SOAPY_SDR_RX, 0):
            sdr.setGainMode(api.SOAPY_SDR_RX, 0, False)
        for direction in self._directions:
            is_rx = direction == api.SOAPY_SDR_RX
            gain_db = (
                settings.rx_gain_db
                if is_rx
                else sdr.getGainRange(direction, 0).maximum() - settings.tx_backoff_db
            )
            sdr.setGain(direction, 0, float(gain_db))
            name = "rx_gain_db" if is_rx else "tx_backoff_db, a transmit gain"
            check_read_back(self.identity, name, gain_db, sdr.getGain(direction, 0), 2.0)
        if self.is_timed:  # only now, since a change of rate rescales the time
            sdr.setHardwareTime(0, "PPS" if self.has_pps else "")
            if self.has_pps:
                time.sleep(1.2)  # it takes effect at the next pulse
                if not 0 < sdr.getHardwareTime() < 1.3e9:
                    raise RunError(f"{self.identity} saw no pulse a second; check the PPS cable")

    def read(self) -> tuple[int | None, Complexes]:
        """Up to a buffer, in as many pieces as it takes. It ends early where samples were lost."""
        api, stream = self._api, self._streams[0]
        samples, filled, first_tick = np.empty(self._buffer_samples, np.complex64), 0, None
        deadline = time.monotonic() + _PATIENCE_S
        with self._answering():
            while filled < len(samples):
                result = self._sdr.readStream(
                    stream, [samples[filled:]], len(samples) - filled, timeoutUs=_TIMEOUT_US
                )
                if result.ret > 0:
                    if self.is_timed and result.flags & api.SOAPY_SDR_HAS_TIME:
                        tick = api.timeNsToTicks(result.timeNs, self._rate_hz) - filled
                        if filled and tick != first_tick:  # a loss that no flag reported
                            return tick + filled, samples[filled : filled + result.ret]
                        first_tick = tick
                    filled += result.ret
                    continue
                if time.monotonic() > deadline:
                    raise RunError(f"{self.identity} stopped sending samples; check its cable and power")
                if result.ret == api.SOAPY_SDR_OVERFLOW:
                    self.faults.overflows += not self.is_timed  # a timed loss is counted from its timestamps
                else:  # a stream can stall, most often after an overflow
                    self._sdr.deactivateStream(stream)
                    self._sdr.activateStream(stream)
                if filled:
                    break
        return first_tick, samples[:filled]

    def write(self, samples: Complexes, tick: int | None) -> None:
        api, samples = self._api, np.ascontiguousarray(samples, np.complex64)
        flags = 0 if tick is None else api.SOAPY_SDR_HAS_TIME | api.SOAPY_SDR_END_BURST
        time_ns = 0 if tick is None else api.ticksToTimeNs(int(tick), self._rate_hz)
        deadline = time.monotonic() + _PATIENCE_S
        with self._answering():
            while len(samples):
                sent = self._sdr.writeStream(
                    self._streams[1], [samples], len(samples), flags, time_ns, _TIMEOUT_US
                ).ret
                if sent > 0:
                    samples, flags = samples[sent:], flags & ~api.SOAPY_SDR_HAS_TIME
                elif sent == api.SOAPY_SDR_UNDERFLOW:
                    self.faults.underflows += 1
                if time.monotonic() > deadline:
                    raise RunError(
                        f"{self.identity} takes no more samples ({api.errToStr(sent)}); check its cable"
                    )

    def poll_transmitter(self) -> None:
        """A late write reports its full count. Only the stream's status shows that it was dropped."""
        api = self._api
        with self._answering():
            while (status := self._sdr.readStreamStatus(self._streams[1], 0).ret) not in (
                api.SOAPY_SDR_TIMEOUT,
                api.SOAPY_SDR_NOT_SUPPORTED,
            ):
                self.faults.late_bursts += status == api.SOAPY_SDR_TIME_ERROR
                self.faults.underflows += status == api.SOAPY_SDR_UNDERFLOW
                if status == api.SOAPY_SDR_STREAM_ERROR:
                    break

    def tune(self, frequency_hz: float) -> None:
        with self._answering():
            for direction in self._directions:
                self._sdr.setFrequency(direction, 0, float(frequency_hz))
                tuned_hz = self._sdr.getFrequency(direction, 0)
                check_read_back(self.identity, "radio.frequency_hz", frequency_hz, tuned_hz, 100)
                self._await_lock("lo_locked", "try another frequency", direction, 0)

    def silence(self) -> None:
        with self._answering():
            for direction in self._directions[1:]:
                self._sdr.setGain(direction, 0, self._sdr.getGainRange(direction, 0).minimum())

    def close(self) -> None:
        with self._answering():
            for stream in self._streams:
                self._sdr.deactivateStream(stream)
                self._sdr.closeStream(stream)

    def _await_lock(self, sensor: str, fix: str, *channel: int) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_S
        while sensor in self._sdr.listSensors(*channel) and self._sdr.readSensor(*channel, sensor) != "true":
            if time.monotonic() > deadline:
                raise RunError(f"{self.identity} does not report {sensor}; {fix}")
            time.sleep(0.005)

    @contextlib.contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise RunError(
                f"{self.identity} stopped answering ({error}); check its cable and power"
            ) from error
