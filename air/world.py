"""From the bursts that radios send to the samples that radios read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from ..base import Complexes, Floats, Ints, db_to_power, kernel
from ..radio import TRAINING_GAIN, Exchange, RadioSettings
from ..radio.phasors import fill_phasors
from ..radio.simulated import NOMINAL_GAIN_DB
from .channel import Channel
from .front_end import FrontEnd
from .ris.channel import RisChannel
from .settings import AirSettings, Placement, Position

_LEAD_SAMPLES = 16  # room for the ringing of a fractional delay
_TAIL_SAMPLES = 48  # and for the channel's delays
_HEADROOM_DB = 18.0


@dataclass(frozen=True)
class Scene:
    """Everything that decides a simulated world."""

    air: AirSettings
    radio: RadioSettings
    placements: Mapping[str, Placement]
    senders: tuple[str, ...]
    """Alice and Bob, then any others."""
    seed: int
    session: int = 0
    """A restarted run keeps its radios, but must not see the same fading again."""

    def channel(self) -> Channel:
        rng = np.random.default_rng([self.seed, 0, self.session])
        kind = RisChannel if self.air.ris else Channel
        return kind(self.air, self.placements, self.senders, self.radio.frequency_hz, rng)


@dataclass(frozen=True)
class Transmission:
    sender: str
    frequency_hz: float
    times_s: Floats
    spectra: Complexes
    """(bursts, bins), as they leave the mixer."""


class World:
    """The channel holds still during a burst. A sample clock shifts a burst but does not stretch it."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self.channel = scene, scene.channel()
        # Each radio has its own stream, so the order in which they are served changes nothing.
        rngs = {
            name: np.random.Generator(np.random.SFC64([scene.seed, 1, i]))
            for i, name in enumerate(scene.placements)
        }
        self._losses = {name: rng.spawn(1)[0] for name, rng in rngs.items()}
        self.front_ends = {n: FrontEnd(scene.air.front_end, scene.radio, rng) for n, rng in rngs.items()}
        self._steering = cache(self._tap_responses)
        # Each receiver's gain is set once, for Alice's and Bob's probes.
        self._loudest = {
            name: max(self.channel.path_gain(sender, name) for sender in scene.senders[:2] if sender != name)
            for name in scene.placements
        }

    def move(self, name: str, position_m: Position) -> None:
        self.channel.move(name, position_m)
        self._steering.cache_clear()

    def transmit(self, sender: str, work: Exchange) -> Transmission:
        front_end = self.front_ends[sender]
        count, length = work.bursts.shape
        padded = np.zeros((count, fft.next_fast_len(_LEAD_SAMPLES + length + _TAIL_SAMPLES)), np.complex64)
        padded[:, _LEAD_SAMPLES : _LEAD_SAMPLES + length] = front_end.modulate(work.bursts)
        spectra = fft.fft(padded, overwrite_x=True)
        times_s = front_end.crystal.true_times_s(work.send_ticks / self._scene.radio.sample_rate_hz)
        return Transmission(sender, work.frequency_hz, times_s, spectra)

    def listen(self, listener: str, work: Exchange, transmissions: list[Transmission]) -> Ints:
        """The converter's counts: int16 (windows, 2 * samples). A radio does not hear itself."""
        return self.digitize(listener, work, self.at_antenna(listener, work, transmissions))

    def at_antenna(self, listener: str, work: Exchange, transmissions: list[Transmission]) -> Complexes:
        starts_s = self._starts_s(listener, work)
        windows = np.zeros((len(starts_s), work.window_samples), np.complex64)
        for transmission in transmissions:
            if transmission.sender != listener and transmission.frequency_hz == work.frequency_hz:
                self._add(transmission, listener, starts_s, windows)
        return windows

    def digitize(self, listener: str, work: Exchange, windows: Complexes) -> Ints:
        scene = self._scene
        noise_power = TRAINING_GAIN / float(db_to_power(scene.air.snr_db))
        loudest = self._loudest[listener]
        gain = np.sqrt(
            db_to_power(work.rx_gain_db - NOMINAL_GAIN_DB - _HEADROOM_DB) / (loudest + noise_power)
        )
        return self.front_ends[listener].digitize(
            windows, self._starts_s(listener, work), noise_power, float(gain)
        )

    def _starts_s(self, listener: str, work: Exchange) -> Floats:
        return self.front_ends[listener].crystal.true_times_s(
            work.listen_ticks / self._scene.radio.sample_rate_hz
        )

    def _tap_responses(self, sender: str, listener: str, size: int, carrier_hz: float) -> Complexes:
        """(taps, bins): each tap's frequency response, with the path loss and both radios' filters."""
        radio, frequencies = self._scene.radio, fft.fftfreq(size)
        offsets_hz = carrier_hz - radio.frequency_hz + radio.sample_rate_hz * frequencies
        responses = np.exp(-2j * np.pi * np.outer(self.channel.delays_s, offsets_hz))
        responses *= self.front_ends[sender].send_response(frequencies)
        responses *= self.front_ends[listener].receive_response(frequencies)
        return np.asarray(responses * np.sqrt(self.channel.path_gain(sender, listener)), np.complex64)

    def _add(self, transmission: Transmission, listener: str, starts_s: Floats, windows: Complexes) -> None:
        sender, radio = transmission.sender, self._scene.radio
        rate_hz, size = radio.sample_rate_hz, transmission.spectra.shape[1]
        arrivals_s = transmission.times_s + self.channel.flight_s(sender, listener) - _LEAD_SAMPLES / rate_hz
        first = np.searchsorted(arrivals_s, starts_s - size / rate_hz)
        counts = np.searchsorted(arrivals_s, starts_s + windows.shape[1] / rate_hz) - first
        rows = np.repeat(np.arange(len(windows)), counts)
        bursts = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts - first, counts)
        is_heard = (self._losses[listener].random(len(arrivals_s)) >= self._scene.air.probe_loss)[bursts]
        rows, bursts = rows[is_heard], bursts[is_heard]
        if not len(rows):
            return

        times_s, carrier_hz = transmission.times_s[bursts], transmission.frequency_hz
        own, theirs = self.front_ends[listener].crystal, self.front_ends[sender].crystal
        taps = self.channel.taps(sender, listener, times_s)
        taps *= self.front_ends[sender].send_amplitude(times_s)[:, None]
        spectra = taps @ self._steering(sender, listener, size, carrier_hz)
        own_error = own.rate_error(times_s)
        offsets = (arrivals_s[bursts] - starts_s[rows]) * rate_hz * (1 + own_error)
        _delay(spectra, transmission.spectra, bursts, offsets - np.rint(offsets))
        cycles = carrier_hz * (theirs.lead_s(times_s) - own.lead_s(times_s))
        cycles_per_sample = carrier_hz / rate_hz * (theirs.rate_error(times_s) - own_error)
        samples = fft.ifft(spectra, overwrite_x=True)
        _mix_into(windows, rows, np.rint(offsets).astype(np.int64), samples, cycles % 1, cycles_per_sample)


@kernel
def _delay(responses: Complexes, spectra: Complexes, bursts: Ints, delays: Floats) -> None:
    """Multiply each response by its burst's spectrum, delayed by a fraction of a sample."""
    size = responses.shape[1]
    positive, turns = (size + 1) // 2, np.empty(size, np.complex64)
    for row in range(len(bursts)):
        burst = bursts[row]
        fill_phasors(turns, 0.0, -delays[row] / size)
        wrap = np.complex64(np.exp(2j * np.pi * delays[row]))  # the upper bins are negative frequencies
        for k in range(size - positive):
            turns[np.uint64(positive + k)] *= wrap
        for k in range(size):
            responses[row, k] *= spectra[burst, k] * turns[k]


@kernel
def _mix_into(
    windows: Complexes,
    rows: Ints,
    starts: Ints,
    samples: Complexes,
    cycles: Floats,
    cycles_per_sample: Floats,
) -> None:
    turns = np.empty(samples.shape[1], np.complex64)
    for burst in range(len(rows)):
        row, start, step = rows[burst], starts[burst], cycles_per_sample[burst]
        first, end = max(-start, 0), min(samples.shape[1], windows.shape[1] - start)
        fill_phasors(turns, cycles[burst] + (first - _LEAD_SAMPLES) * step, step)
        for i in range(end - first):
            windows[row, np.uint64(start + first + i)] += samples[burst, np.uint64(first + i)] * turns[i]
