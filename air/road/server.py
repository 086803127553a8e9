"""The road's process. It answers each slot's pulses with the samples that the unit's antennas would take."""

import itertools
import math
import time

import msgspec
import numpy as np

from ...links import Link, Switchboard, ready
from ...radio import Illumination, air_link_name
from ...sensing import steered_cosine
from .attackers import load_attacker
from .echoes import own_leak, render
from .encounter import Encounter, State
from .passes import sight, truth_of
from .settings import RoadScene
from .traffic import draw_traffic
from .vehicles import slots_on_the_road

ROAD = "road"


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


def serve_road(scene: RoadScene, seed: int, node: str, switchboard: Switchboard) -> None:
    """Serve until the process is ended. The link `ROAD` takes the truth out, and her switch in."""
    sensing, spoofer = scene.sensing, scene.spoofer
    traffic_rng, noise_rng, guess_rng = np.random.default_rng(seed).spawn(3)
    vehicles, attacker = draw_traffic(scene, traffic_rng), load_attacker(spoofer.attacker, spoofer.model)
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
        beam = steered_cosine(work.weights) if sensing.is_array else 0.0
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
        is_spoofing = bool(spoof and encounter.surface.amplitude)
        leader.send(Truth(slot, vehicle.name, *truth_of(encounter), is_on, is_spoofing))
        antennas.send(windows)
