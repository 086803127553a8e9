"""One radio's flaws: its crystal, filters, mixers and converter."""

import math

import numpy as np

from ..base import Complexes, Floats, Ints, db_to_power, kernel
from ..radio import RadioSettings
from ..radio.simulated import FULL_SCALE_COUNTS
from .settings import FrontEndSettings

_START_ERROR_S = 0.5e-6
_DRIFT_PERIODS_S = (60.0, 300.0)  # drifts are thermal, and slow
_PHASE_NOISE_TIME_S = 5e-6  # a synthesizer's loop holds the phase within about this
_PHASE_KNOT_SAMPLES = 16
_BAND_EDGE = 26 / 64


class Crystal:
    """It drives the carrier and the sample clock, so both are off by the same fraction."""

    def __init__(self, settings: FrontEndSettings, rng: np.random.Generator) -> None:
        self._start_s = rng.uniform(-_START_ERROR_S, _START_ERROR_S)
        self.offset = rng.uniform(-1, 1) * settings.oscillator_ppm * 1e-6
        self._drift = settings.oscillator_drift_ppm * 1e-6
        self._drift_rate, self._drift_phase = (
            2 * np.pi / rng.uniform(*_DRIFT_PERIODS_S),
            rng.uniform(0, 2 * np.pi),
        )

    def rate_error(self, times_s: Floats) -> Floats:
        return np.asarray(self.offset + self._drift * np.cos(self._drift_rate * times_s + self._drift_phase))

    def lead_s(self, times_s: Floats) -> Floats:
        """How far this clock is ahead of true time."""
        swing = np.sin(self._drift_rate * times_s + self._drift_phase) - np.sin(self._drift_phase)
        return np.asarray(self._start_s + self.offset * times_s + self._drift * swing / self._drift_rate)

    def true_times_s(self, readings_s: Floats) -> Floats:
        times_s = readings_s
        for _ in range(3):
            times_s = readings_s - self.lead_s(times_s)
        return times_s


class FrontEnd:
    def __init__(self, settings: FrontEndSettings, radio: RadioSettings, rng: np.random.Generator) -> None:
        self._settings, self._radio, self._rng = settings, radio, rng
        self.crystal = Crystal(settings, rng)
        phasors = np.exp(2j * np.pi * rng.random(4))
        self._send_image, self._receive_image = np.sqrt(db_to_power(settings.iq_image_db)) * phasors[:2]
        self._leakage, self._dc = np.sqrt(db_to_power(settings.dc_dbfs)) * phasors[2:]
        self._send_filter, self._receive_filter = rng.uniform(-1, 1, (2, 3)) * settings.filter_ripple_db
        self._gain_db = rng.uniform(-1, 1) * settings.gain_db
        self._gain_rate, self._gain_phase = (
            2 * np.pi / rng.uniform(*_DRIFT_PERIODS_S),
            rng.uniform(0, 2 * np.pi),
        )

    def send_amplitude(self, times_s: Floats) -> Floats:
        wander_db = self._settings.power_wander_db * np.cos(self._gain_rate * times_s + self._gain_phase)
        return np.asarray(np.sqrt(db_to_power(wander_db)), np.float32)

    def send_response(self, frequencies: Floats) -> Complexes:
        """At frequencies in cycles a sample."""
        return _filter_response(self._send_filter, frequencies)

    def receive_response(self, frequencies: Floats) -> Complexes:
        return _filter_response(self._receive_filter, frequencies)

    def modulate(self, bursts: Complexes) -> Complexes:
        """What leaves the amplifier, for complex64 (bursts, samples)."""
        compression = float(np.sqrt(db_to_power(self._settings.distortion_db) / 2))
        mixed = _mix_up(bursts, complex(self._send_image), complex(self._leakage), compression)
        self._add_phase_noise(mixed)
        return mixed

    def digitize(self, windows: Complexes, times_s: Floats, noise_power: float, gain: float) -> Ints:
        """What the converter reads for signals at the antenna: int16 (windows, 2 * samples), I then Q."""
        self._add_phase_noise(windows)
        drift_db = self._settings.gain_drift_db * np.sin(self._gain_rate * times_s + self._gain_phase)
        return _convert(
            windows,
            _normal_pairs(self._rng, windows.shape),
            np.sqrt(noise_power / 2),
            gain * np.sqrt(db_to_power(self._gain_db + drift_db)),
            complex(self._receive_image),
            complex(self._dc),
            self._settings.converter_bits,
        )

    def _add_phase_noise(self, samples: Complexes) -> None:
        knots = samples.shape[1] // _PHASE_KNOT_SAMPLES + 2
        memory = np.exp(-_PHASE_KNOT_SAMPLES / self._radio.sample_rate_hz / _PHASE_NOISE_TIME_S)
        draws = self._rng.standard_normal((len(samples), knots), np.float32)
        _jitter_phase(samples, draws, np.radians(self._settings.phase_noise_rms_deg), memory)


def _normal_pairs(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Standard normal float32 (2, *shape), by Box and Muller. It takes half the time of numpy's own."""
    pairs = (
        rng.bit_generator.random_raw(math.prod(shape)).view(np.uint32).astype(np.float32).reshape(2, *shape)
    )
    size, angle = pairs
    size += np.float32(0.5)
    size *= np.float32(2**-32)
    np.sqrt(np.multiply(np.log(size, out=size), np.float32(-2), out=size), out=size)
    angle *= np.float32(2 * np.pi / 2**32)
    sine = np.sin(angle)
    np.multiply(np.cos(angle, out=angle), size, out=angle)
    size *= sine
    return np.asarray(pairs)


def _filter_response(shape_db: Floats, frequencies: Floats) -> Complexes:
    """A tilt, a droop and an uneven group delay, of unit mean power across the probe's band."""
    tilt_db, droop_db, dispersion_db = shape_db

    def response(position: Floats) -> Complexes:
        level_db = tilt_db * position + (droop_db + 1j * dispersion_db) * position**2
        return np.asarray(10 ** (level_db / 20))

    power = np.mean(np.abs(response(np.linspace(-1, 1, 53))) ** 2)
    return np.asarray(response(frequencies / _BAND_EDGE) / np.sqrt(power), np.complex64)


@kernel
def _mix_up(bursts: Complexes, image: complex, leakage: complex, compression: float) -> Complexes:
    """The cubic term is scaled to each burst's own power, and leaves a Gaussian signal's gain as it is."""
    mixed = np.empty_like(bursts)
    mirror, carrier, depth = np.complex64(image), np.complex64(leakage), np.float32(compression)
    for row, burst in enumerate(bursts):
        energy = np.float32(1e-30)
        for sample in burst:
            energy += sample.real**2 + sample.imag**2
        scale = np.float32(len(burst)) / energy
        for i in range(len(burst)):
            gain = np.float32(1) - depth * (scale * (burst[i].real ** 2 + burst[i].imag ** 2) - np.float32(2))
            mixed[row, i] = (burst[i] + mirror * np.conj(burst[i]) + carrier) * gain
    return mixed


@kernel
def _jitter_phase(samples: Complexes, draws: Floats, rms: float, memory: float) -> None:
    """Turn each row by a Gauss-Markov phase, interpolated between knots."""
    fresh = rms * np.sqrt(1 - memory**2)
    for row in range(len(samples)):
        phase = rms * draws[row, 0]
        turn = np.complex64(np.exp(1j * phase))
        for knot in range(1, draws.shape[1]):
            phase = memory * phase + fresh * draws[row, knot]
            following = np.complex64(np.exp(1j * phase))
            slope = (following - turn) * np.float32(1 / _PHASE_KNOT_SAMPLES)
            start = (knot - 1) * _PHASE_KNOT_SAMPLES
            for i in range(min(_PHASE_KNOT_SAMPLES, samples.shape[1] - start)):
                samples[row, np.uint64(start + i)] *= turn + slope * np.float32(i)
            turn = following


@kernel
def _convert(
    windows: Complexes, noise: Floats, noise_rms: float, gains: Floats, image: complex, dc: complex, bits: int
) -> Ints:
    counts = np.empty((len(windows), 2 * windows.shape[1]), np.int16)
    top, step = np.float32(2 ** (bits - 1)), np.float32(FULL_SCALE_COUNTS / 2 ** (bits - 1))
    rms, mirror, offset = np.float32(noise_rms), np.complex64(image), np.complex64(dc * top)
    for row in range(len(windows)):
        gain = np.float32(gains[row] * top)
        for i in range(windows.shape[1]):
            real = gain * (windows[row, i].real + rms * noise[0, row, i])
            imag = gain * (windows[row, i].imag + rms * noise[1, row, i])
            in_phase = real + mirror.real * real + mirror.imag * imag + offset.real
            quadrature = imag + mirror.imag * real - mirror.real * imag + offset.imag
            counts[row, 2 * i] = step * min(max(np.rint(in_phase), -top), top - np.float32(1))
            counts[row, 2 * i + 1] = step * min(max(np.rint(quadrature), -top), top - np.float32(1))
    return counts
