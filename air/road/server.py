"""The road's process. It answers each slot's pulses with the samples that the unit's antennas would take."""

import itertools
import math
import time
from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import fft

from ...base import Complexes
from ...links import Link, Switchboard, ready
from ...radio import Illumination, air_link_name
from ...sensing import Reflection, SensingSettings, steering
from .attackers import load_attacker
from .encounter import Encounter, State
from .passes import sight, truth_of
from .recorded import traffic
from .settings import RoadScene
from .vehicles import slots_on_the_road

ROAD = "road"

_NOISE_LEVEL = 1e-3  # of full scale
_LEAK_DB = 30.0  # over the noise of a sample


class Truth(msgspec.Struct, frozen=True):
    """One slot as it really was. The unit never sees it."""

    slot: int
    vehicle: str
    range_m: float
    cosine: float
    radial_m_s: float
    aligned_snr: float
    is_attacker_on: bool
    is_spoofing: bool
    """She is on, and her surface reflects in this slot."""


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
    power = 10 ** (_LEAK_DB / 10) * settings.noise_power * settings.pulses * samples * settings.antennas
    return Reflection(math.sqrt(power), 0.0, 0.0, 0.0)


def serve_road(scene: RoadScene, seed: int, node: str, switchboard: Switchboard) -> None:
    """Serve until the process is ended. The link `ROAD` takes the truth out, and her switch in."""
    sensing, spoofer = scene.sensing, scene.spoofer
    traffic_rng, noise_rng, guess_rng = np.random.default_rng(seed).spawn(3)
    vehicles, attacker = traffic(scene, traffic_rng), load_attacker(spoofer.attacker, spoofer.model)
    antennas: Link[Illumination] = switchboard.bind(air_link_name(node), Illumination)
    leader: Link[bool] = switchboard.connect(ROAD, bool)
    switch: bool | None = None
    sensed: State | None = None
    started = 0.0
    for slot in itertools.count():
        work, now_s = antennas.receive(), slot * sensing.period_s
        started = started or time.monotonic()
        while ready([leader], 0):
            switch = leader.receive()
        is_on = any(start <= now_s < end for start, end in spoofer.schedule_s) if switch is None else switch
        if not (age := slot % slots_on_the_road(sensing)):
            vehicle, sensed = next(vehicles), None
        beam = -float(np.angle(work.weights[1] / work.weights[0])) / math.pi if sensing.is_array else 0.0
        is_waiting = sensing.is_array and math.isclose(beam, sensing.entry_cosine, abs_tol=1e-9)
        encounter = Encounter.at(scene, vehicle, age, beam, sensed)
        spoof = attacker(encounter) if is_on and not is_waiting else None
        reflections = encounter.reflections(spoof)
        if not sensing.is_array:
            reflections.append(own_leak(sensing, work.window_samples))
        elif is_waiting and age + sensing.track_slots >= len(vehicle.states):
            reflections.clear()  # a track that began now would run on into the next vehicle
        # The attacker works out what the unit senses on her own copy of its estimator.
        if (guess := sight(encounter, spoof, guess_rng)).snr >= sensing.detection_snr:
            sensed = encounter.sensed.after(guess)
        windows = render(reflections, work, sensing, noise_rng)
        if scene.road.paced:
            time.sleep(max(started + now_s + sensing.slot_s - time.monotonic(), 0))
        leader.send(
            Truth(
                slot, vehicle.name, *truth_of(encounter), is_on, bool(spoof and encounter.surface.amplitude)
            )
        )
        antennas.send(windows)
