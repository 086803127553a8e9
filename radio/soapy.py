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
_START_LEAD_NS = 100_000_000
_SHARED_PORT, _ECHO_PORT = "TX/RX", "RX2"  # reciprocity needs one antenna for both directions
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
    _transmitters_off(api, sdr, sdr.getNumChannels(api.SOAPY_SDR_TX))


def _transmitters_off(api: Any, sdr: Any, count: int) -> None:
    for channel in range(count):
        sdr.setGain(api.SOAPY_SDR_TX, channel, sdr.getGainRange(api.SOAPY_SDR_TX, channel).minimum())


class Soapy:
    """The bindings take only Python numbers, and read any buffer as raw contiguous complex64.

    `echo_antennas` is for a radar: that many listen, on ports of their own, while it transmits.
    """

    def __init__(
        self, settings: DeviceSettings, radio: RadioSettings, *, transmits: bool, echo_antennas: int = 0
    ) -> None:
        self._api, self._sdr = api, sdr = _connect(settings)
        arguments = soapy_arguments(settings.device.removeprefix("soapy:"))
        self.identity = f"{sdr.getHardwareKey()} {arguments.get('serial', arguments.get('addr', ''))}".strip()
        self.faults, self.has_pps = Faults(), settings.reference == "external"
        self.is_timed = bool(sdr.hasHardwareTime()) and arguments["driver"] not in _PRETENDS_TO_BE_TIMED
        self._directions = [api.SOAPY_SDR_RX, api.SOAPY_SDR_TX][: 1 + transmits]
        self.antennas, self._receive_port = echo_antennas or 1, _ECHO_PORT if echo_antennas else _SHARED_PORT
        self._channels = [(api.SOAPY_SDR_RX, channel) for channel in range(self.antennas)]
        # A B210 refuses two receivers with one transmitter, so a second is opened, and sends zeros.
        self._senders = min(self.antennas, sdr.getNumChannels(api.SOAPY_SDR_TX)) * transmits
        self._channels += [(api.SOAPY_SDR_TX, channel) for channel in range(self._senders)]
        self._buffer_samples = round(BUFFER_S * radio.sample_rate_hz)
        if transmits and not sdr.getNumChannels(api.SOAPY_SDR_TX):
            raise InputError(f"{self.identity} cannot transmit, so it can only be an Eve")
        if transmits and not self.is_timed and not sdr.getFullDuplex(api.SOAPY_SDR_TX, 0):
            raise InputError(
                f"{self.identity} has neither hardware time nor full duplex, so it can only be an Eve"
            )
        if echo_antennas and not sdr.getFullDuplex(api.SOAPY_SDR_TX, 0):
            raise InputError(f"{self.identity} cannot listen while it transmits, as a radar must")
        if (receivers := sdr.getNumChannels(api.SOAPY_SDR_RX)) < echo_antennas:
            raise InputError(
                f"{self.identity} cannot receive on {echo_antennas} antennas; set antennas = {receivers}"
            )
        with self._answering():
            self._configure(settings, radio)
            # Streams are made once, since repeated one-shot captures can crash UHD.
            self._streams = [
                sdr.setupStream(
                    way, api.SOAPY_SDR_CF32, [number for its, number in self._channels if its == way]
                )
                for way in self._directions
            ]
            self._start_receiving()
            for stream in self._streams[1:]:
                sdr.activateStream(stream)

    def _start_receiving(self) -> None:
        if self.antennas > 1 and self.is_timed:  # UHD lines up several channels only from a stated time
            start_ns = self._sdr.getHardwareTime() + _START_LEAD_NS
            self._sdr.activateStream(self._streams[0], self._api.SOAPY_SDR_HAS_TIME, start_ns)
        else:
            self._sdr.activateStream(self._streams[0])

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
        for direction, channel in self._channels:
            port = self._receive_port if direction == api.SOAPY_SDR_RX else _SHARED_PORT
            if port in sdr.listAntennas(direction, channel):
                sdr.setAntenna(direction, channel, port)
            sdr.setSampleRate(direction, channel, rate_hz)
            self._rate_hz = float(sdr.getSampleRate(direction, channel))
            check_read_back(self.identity, "radio.sample_rate_hz", rate_hz, self._rate_hz, 2e-6 * rate_hz)
        self.tune(radio.frequency_hz)
        for direction, channel in self._channels:
            is_rx = direction == api.SOAPY_SDR_RX
            if is_rx and sdr.hasGainMode(direction, channel):
                sdr.setGainMode(direction, channel, False)
            gain_db = (
                settings.rx_gain_db
                if is_rx
                else sdr.getGainRange(direction, channel).maximum() - settings.tx_backoff_db
            )
            sdr.setGain(direction, channel, float(gain_db))
            name = "rx_gain_db" if is_rx else "tx_backoff_db, a transmit gain"
            check_read_back(self.identity, name, gain_db, sdr.getGain(direction, channel), 2.0)
        if self.is_timed:  # only now, since a change of rate rescales the time
            sdr.setHardwareTime(0, "PPS" if self.has_pps else "")
            if self.has_pps:
                time.sleep(1.2)  # it takes effect at the next pulse
                if not 0 < sdr.getHardwareTime() < 1.3e9:
                    raise RunError(f"{self.identity} saw no pulse a second; check the PPS cable")

    def read(self) -> tuple[int | None, Complexes]:
        """Up to a buffer, in as many pieces as it takes. It ends early where samples were lost."""
        api, stream = self._api, self._streams[0]
        size, filled, first_tick = self._buffer_samples, 0, None
        samples = np.empty((self.antennas, size), np.complex64)
        deadline = time.monotonic() + _PATIENCE_S
        with self._answering():
            while filled < size:
                result = self._sdr.readStream(
                    stream, list(samples[:, filled:]), size - filled, timeoutUs=_TIMEOUT_US
                )
                if result.ret > 0:
                    if self.is_timed and result.flags & api.SOAPY_SDR_HAS_TIME:
                        tick = api.timeNsToTicks(result.timeNs, self._rate_hz) - filled
                        if filled and tick != first_tick:  # a loss that no flag reported
                            return tick + filled, samples[:, filled : filled + result.ret]
                        first_tick = tick
                    filled += result.ret
                    continue
                if time.monotonic() > deadline:
                    raise RunError(f"{self.identity} stopped sending samples; check its cable and power")
                if result.ret == api.SOAPY_SDR_OVERFLOW:
                    self.faults.overflows += not self.is_timed  # a timed loss is counted from its timestamps
                else:  # a stream can stall, most often after an overflow
                    self._sdr.deactivateStream(stream)
                    self._start_receiving()
                if filled:
                    break
        return first_tick, samples[:, :filled]

    def write(self, samples: Complexes, tick: int | None) -> None:
        api, samples = self._api, np.ascontiguousarray(samples, np.complex64)
        flags = 0 if tick is None else api.SOAPY_SDR_HAS_TIME | api.SOAPY_SDR_END_BURST
        time_ns = 0 if tick is None else api.ticksToTimeNs(int(tick), self._rate_hz)
        deadline = time.monotonic() + _PATIENCE_S
        with self._answering():
            while len(samples):
                buffers = [samples, *np.zeros((self._senders - 1, len(samples)), np.complex64)]
                sent = self._sdr.writeStream(
                    self._streams[1], buffers, len(samples), flags, time_ns, _TIMEOUT_US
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
            for direction, channel in self._channels:
                self._sdr.setFrequency(direction, channel, float(frequency_hz))
                tuned_hz = self._sdr.getFrequency(direction, channel)
                check_read_back(self.identity, "radio.frequency_hz", frequency_hz, tuned_hz, 100)
                self._await_lock("lo_locked", "try another frequency", direction, channel)

    def silence(self) -> None:
        with self._answering():
            _transmitters_off(self._api, self._sdr, self._senders)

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
