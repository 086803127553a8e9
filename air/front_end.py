"""One radio's flaws: its crystal, filters, mixers and converter."""

import math

import numpy as np
from scipy import special

from ..base import Complexes, Floats, Ints, db_to_power, kernel
from ..radio import RadioSettings
from ..radio.simulated import FULL_SCALE_COUNTS
from .settings import FrontEndSettings

_START_ERROR_S = 0.5e-6
_DRIFT_PERIODS_S = (60.0, 300.0)  # drifts are thermal, and slow
_PHASE_NOISE_TIME_S = 5e-6  # a synthesizer's loop holds the phase within about this
_PHASE_KNOT_SAMPLES = 16
_BETWEEN_KNOTS = np.arange(_PHASE_KNOT_SAMPLES, dtype=np.float32) / _PHASE_KNOT_SAMPLES
_BAND_EDGE = 26 / 64
_QUANTILES = special.ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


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
        times_s = readings_s / (1 + self.offset)
        for _ in range(2):  # each round leaves a 20,000th of the error, at most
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
            _normal(self._rng, (2, *windows.shape)),
            np.sqrt(noise_power / 2),
            gain * np.sqrt(db_to_power(self._gain_db + drift_db)),
            complex(self._receive_image),
            complex(self._dc),
            self._settings.converter_bits,
        )

    def _add_phase_noise(self, samples: Complexes) -> None:
        knots = samples.shape[1] // _PHASE_KNOT_SAMPLES + 2
        memory = np.exp(-_PHASE_KNOT_SAMPLES / self._radio.sample_rate_hz / _PHASE_NOISE_TIME_S)
        phases = _normal(self._rng, (knots, len(samples)))
        _remember(phases, memory)
        phases *= np.float32(np.radians(self._settings.phase_noise_rms_deg))
        _turn_between_knots(samples, np.cos(phases), np.sin(phases), _BETWEEN_KNOTS)


def _normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Standard normal float32, as one of 65,536 quantiles each: five times as fast as numpy's own."""
    count = math.prod(shape)
    choices = rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
    return _look_up(_QUANTILES, choices).reshape(shape)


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
    for row in range(len(bursts)):
        energy = np.float32(1e-30)
        for i in range(bursts.shape[1]):
            energy += bursts[row, i].real ** 2 + bursts[row, i].imag ** 2
        scale = np.float32(bursts.shape[1]) / energy
        for i in range(bursts.shape[1]):
            sample = bursts[row, i]
            gain = np.float32(1) - depth * (scale * (sample.real**2 + sample.imag**2) - np.float32(2))
            mixed[row, i] = (sample + mirror * np.conj(sample) + carrier) * gain
    return mixed


@kernel
def _look_up(table: Floats, choices: Ints) -> Floats:
    values = np.empty(len(choices), table.dtype)
    for i in range(len(choices)):
        values[i] = table[choices[i]]
    return values


@kernel
def _remember(draws: Floats, memory: float) -> None:
    """Make each column of independent normal draws a Gauss-Markov process."""
    kept, fresh = np.float32(memory), np.float32(np.sqrt(1 - memory**2))
    for knot in range(1, len(draws)):
        for column in range(draws.shape[1]):
            draws[knot, column] = kept * draws[knot - 1, column] + fresh * draws[knot, column]


@kernel
def _turn_between_knots(samples: Complexes, cosines: Floats, sines: Floats, shares: Floats) -> None:
    """Turn each row by a phase that is given at (knots, rows), and interpolated between them."""
    for row in range(len(samples)):
        for knot in range(len(cosines) - 1):
            cosine, sine, start = cosines[knot, row], sines[knot, row], knot * len(shares)
            cosine_rise, sine_rise = cosines[knot + 1, row] - cosine, sines[knot + 1, row] - sine
            for i in range(min(len(shares), samples.shape[1] - start)):
                turn = complex(cosine + cosine_rise * shares[i], sine + sine_rise * shares[i])
                samples[row, np.uint64(start + i)] *= turn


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
