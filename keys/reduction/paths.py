"""Recognizing the magnitude of a sum of sinusoids, such as Jakes' model of fading, which holds nothing fresh.

The power of N paths has N(N-1)/2 lines. A long trace shows them as a rough periodogram, but in a short one
they lie too close together. The complex channel has only N, though its phase was not measured. So the phase
is searched for, as in crystallography, and the paths that come out must describe the trace in fewer bits.
"""

import numpy as np
from scipy import fft, ndimage

from ...base import Complexes, Flags, Floats, Ints
from ..linear import Term, regress
from ..series import Domain, fill_gaps, standardize
from .resample import lowpass_rows, share_present

_SAMPLES_A_ROW = 2.5  # a power has twice the channel's bandwidth, and the filter needs some room
_STRETCHES = ((2**12, 0.5), (2**10, 0.0), (2**10, 1.0))  # samples, and the place in the trace
_LONGEST_STRETCH = 2**18
_BLOCK_BINS = 64
_WILDEST_KURTOSIS = 25  # that of the changes in Rayleigh fading's power is 6
_FEWEST_ROWS = 32
_SEARCHED_SAMPLES = 2**21  # times steps, for each stretch
_MOST_STEPS = 1500
_THRESHOLDS = (0.7, 0.9, 0.6, 1.2)  # of the mean power in the band
_RESTART_STEPS = 250
_FEWEST_PATHS = 7  # the count's spectral predictors handle fewer, and leave the key in what else there is
_MOST_PATHS = 128
_PATH_BITS = 12.0  # what each must save. Paths fitted to noise save up to 8
_FITTED_SAMPLES = 2**11
_PADDING = 8


def is_sum_of_sinusoids(table: Floats, is_present: Flags, period: float, *, has_replay: bool) -> bool:
    """For (rows, columns) of powers, amplitudes or decibels, with one new complex value in each `period`.

    A replay makes a periodogram rough too, and is dealt with elsewhere.
    """
    spacing = max(period / _SAMPLES_A_ROW, 1)
    available = int((len(table) - 1) / spacing)

    def sampled(length: int, place: float) -> tuple[Floats, Flags]:
        length, start = min(length, available), int(max(available - length, 0) * spacing * place)
        rows = slice(start, start + int(length * spacing) + 1)
        column, present = table[rows, int(place * (table.shape[1] - 1))], is_present[rows]
        if present.sum() < _FEWEST_ROWS * period or not np.ptp(column[present]):
            return np.zeros(0), np.zeros(0, bool)
        power = fill_gaps(_as_power(np.where(present, column, np.nan))[:, None], present)
        centres = np.arange(fft.prev_fast_len(length)) * spacing
        power = (lowpass_rows(power, centres, spacing) if spacing > 1 else power[: len(centres)])[:, 0]
        return power, share_present(present, centres, spacing) > 0.4

    if not has_replay and _is_all_lines(*sampled(_LONGEST_STRETCH, 0.5), period / spacing):
        return True
    stretches = _STRETCHES[: 1 + (available > 2**11) + (available > 2**13)]
    return any(_count_paths(*sampled(*stretch), period / spacing) >= _FEWEST_PATHS for stretch in stretches)


def _is_all_lines(power: Floats, is_known: Flags, period: float) -> bool:
    """Whether the periodogram is rougher, in most of the band, than that of any process with a density."""
    blocks = int(len(power) * min(0.8 / period, 0.5)) // _BLOCK_BINS
    if blocks < 8 or is_known.mean() < 0.3:
        return False
    if np.mean(standardize(np.diff(power)) ** 4) > _WILDEST_KURTOSIS:  # a few spikes would make a comb
        return False
    spectrum = np.abs(fft.rfft((power - power.mean()) * np.hanning(len(power)))) ** 2 + 1e-300
    bins = spectrum[: blocks * _BLOCK_BINS].reshape(blocks, -1)
    # Exponential variables have a geometric mean that is Euler's constant, in nepers, below their mean.
    roughness = np.log(bins.mean(axis=1)) - np.log(bins).mean(axis=1) - np.euler_gamma
    return bool(np.median(roughness) > 0.06 + 0.8 / np.sqrt(blocks))


def _as_power(values: Floats) -> Floats:
    """Rayleigh fading has a skewness of 2 as a power, 0.6 as an amplitude, and -1.1 in decibels."""
    known = values[~np.isnan(values)]
    skewness = np.mean(standardize(known) ** 3)
    if skewness < -0.25:
        return Domain("decibel" if 2 < known.std() < 7 else "logarithm", known).to_power(values)
    return Domain("linear" if skewness > 1.1 else "amplitude", known).to_power(values)


def _count_paths(power: Floats, is_known: Flags, period: float) -> int:
    """How many sinusoids explain (n,), or 0 if none were found that beat a linear forecast."""
    rows = is_known.sum() / period
    if rows < _FEWEST_ROWS or power.max() <= 0:
        return 0
    amplitude = np.sqrt(power.clip(min=0) / power.clip(min=0).mean())
    most = min(int(rows * min(period, 2) / 10), _MOST_PATHS)
    spaced = np.arange(0, len(amplitude) - 1, period).astype(int)
    series, is_scored = amplitude[spaced], is_known[spaced]
    forecast = regress(series, [Term(series, lag) for lag in range(1, 7)], is_scored)
    linear_miss = np.abs(series - forecast)[is_scored].mean()

    taper = np.sqrt(np.sin(np.pi * (np.arange(len(amplitude)) + 0.5) / len(amplitude)))
    left = _retrieve(amplitude * taper, is_known, period)
    times = np.random.default_rng(0).permutation(np.flatnonzero(is_known))[:_FITTED_SAMPLES]
    frequencies: Floats = np.zeros(0)
    gains: Complexes = np.zeros(0, complex)
    for _ in range(6):
        found, strengths = _peaks(left / taper.mean(), max(len(gains), 8) if len(gains) else most)
        frequencies, gains = np.append(frequencies, found), np.append(gains, strengths)
        if len(gains) >= most or np.sum(np.abs(gains) ** 2) < 0.5:
            return 0
        frequencies, gains = _refine(amplitude, times, frequencies, gains)
        channel = _phasors(np.arange(len(amplitude)), len(amplitude), frequencies) @ gains
        misses = (amplitude - np.abs(channel)) * is_known
        saved_bits = np.log2(linear_miss / (np.abs(misses[spaced][is_scored]).mean() + 1e-300))
        if saved_bits > 0.5 and rows * saved_bits > _PATH_BITS * len(gains):
            return len(gains)
        if len(gains) > 2 * _FEWEST_PATHS and rows * saved_bits < _PATH_BITS / 2 * len(gains):
            break
        left = 2 * misses * np.exp(1j * np.angle(channel)) * taper
    return 0


def _retrieve(amplitude: Floats, is_known: Flags, period: float) -> Complexes:
    """Give the amplitudes the phases that make their spectrum sparsest, by relaxed reflections (RRR)."""
    count, rng = len(amplitude), np.random.default_rng(0)
    size, free = amplitude.astype(np.float32), np.flatnonzero(~is_known)
    mean_power = float(size @ size) * period
    best, best_share = size.astype(np.complex64), 0.0
    for step in range(min(_SEARCHED_SAMPLES // count, _MOST_STEPS)):
        if step % _RESTART_STEPS == 0:
            threshold = np.sqrt(mean_power * _THRESHOLDS[step // _RESTART_STEPS % len(_THRESHOLDS)])
            state = (size * np.exp(2j * np.pi * rng.random(count))).astype(np.complex64)
        spectrum = fft.fft(state)
        spectrum *= np.abs(spectrum) > threshold
        sparse = fft.ifft(spectrum, overwrite_x=True)
        state = sparse - state
        reflected = sparse + state
        scales = size / (np.abs(reflected) + np.float32(1e-12))
        scales[free] = 1
        state = reflected * scales - state
        if step % 10 == 9:
            guess = size * sparse / (np.abs(sparse) + np.float32(1e-12))
            share = 1 / (np.abs(fft.fft(guess)).sum() or np.inf)
            if share > best_share:
                best, best_share = guess, share
    return best


def _peaks(series: Complexes, most: int) -> tuple[Floats, Complexes]:
    """The strongest lines: their frequencies in cycles a stretch, and their gains at its middle."""
    count = len(series)
    spectrum = fft.fft(series, _PADDING * count) / count
    sizes = np.abs(spectrum)
    is_peak = sizes == ndimage.maximum_filter1d(sizes, _PADDING + 1, mode="wrap")
    bins = np.flatnonzero(is_peak & (sizes > 0.4 * sizes.max()))
    bins = bins[np.argsort(-sizes[bins])[:most]]
    return bins / _PADDING, spectrum[bins] * np.exp(1j * np.pi * bins / _PADDING)


def _phasors(times: Ints, count: int, frequencies: Floats) -> Complexes:
    turns = np.outer(times / count - 0.5, frequencies)
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    return np.asarray(np.cos(angles) + 1j * np.sin(angles))


def _refine(
    amplitude: Floats, times: Ints, frequencies: Floats, gains: Complexes
) -> tuple[Floats, Complexes]:
    """Damped Gauss-Newton steps on the amplitude's misses."""
    ramp = (2 * np.pi * (times / len(amplitude) - 0.5)).astype(np.float32)[:, None]
    for _ in range(4):
        phasors = _phasors(times, len(amplitude), frequencies)
        channel = phasors @ gains.astype(np.complex64)
        phasors *= np.exp(-1j * np.angle(channel))[:, None]
        slopes = np.hstack([phasors.real, -phasors.imag, -ramp * (phasors * gains.astype(np.complex64)).imag])
        gram: Floats = (slopes.T @ slopes).astype(float)
        gram[np.diag_indices_from(gram)] = 1.01 * gram.diagonal() + 1e-6
        misses = amplitude[times] - np.abs(channel)
        real, imaginary, moves = np.linalg.solve(gram, misses @ slopes).reshape(3, -1)
        frequencies, gains = frequencies + moves.clip(-0.3, 0.3), gains + real + 1j * imaginary
    return frequencies, gains
