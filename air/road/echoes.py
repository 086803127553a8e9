"""The samples that a slot's reflections make at the unit's antennas."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import fft

from ...base import Complexes, db_to_power
from ...radio import Illumination
from ...sensing import Reflection, SensingSettings, steering

_NOISE_LEVEL = 1e-3  # of full scale
_LEAK_DB = 30.0  # over the noise of a sample


def render(
    reflections: Sequence[Reflection], work: Illumination, settings: SensingSettings, rng: np.random.Generator
) -> Complexes:
    """complex64 (pulses, antennas, samples): each burst delayed, shifted and spread over the array."""
    pulses, length = work.bursts.shape
    start, samples = int(work.listen_ticks[0] - work.send_ticks[0]), work.window_samples
    windows = rng.standard_normal((pulses, settings.antennas, 2 * samples), np.float32).view(np.complex64)
    scale = math.sqrt(2 / (settings.noise_power * pulses * samples))
    # The slot begins half an interval before the first pulse, so that each pulse stands for its own interval.
    times_s = (work.send_ticks - work.send_ticks[0]) / settings.sample_rate_hz + 0.5 / settings.pulse_rate_hz
    spectra = fft.fft(work.bursts, 2 * length)
    for each in reflections:
        if (delay := each.range_m / settings.metres_per_sample) < start + samples:
            slope = np.exp(-2j * np.pi * fft.fftfreq(2 * length) * delay).astype(np.complex64)
            echo = fft.ifft(spectra * slope)[:, None, start : start + samples]
            spread = scale * np.outer(each.modulation(times_s), steering(each.cosine, settings.antennas))
            windows += spread.astype(np.complex64)[..., None] * echo
    windows *= np.float32(_NOISE_LEVEL)
    return windows


def own_leak(settings: SensingSettings, samples: int) -> Reflection:
    """From a Doppler radar's transmitter straight into its receivers."""
    power = db_to_power(_LEAK_DB) * settings.noise_power * settings.pulses * samples * settings.antennas
    return Reflection(math.sqrt(power), 0.0, 0.0, 0.0)
