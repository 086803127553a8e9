"""A simulated world driven from the test's own process."""

import numpy as np

from plsbench.air import AirSettings, FrontEndSettings, Placement, Scene, World
from plsbench.radio import Exchange, RadioSettings, burst_length, make_bursts, receive_probes
from plsbench.radio.simulated import from_counts

MARGIN = 24
IDEAL = FrontEndSettings(
    oscillator_ppm=0,
    oscillator_drift_ppm=0,
    phase_noise_rms_deg=0,
    filter_ripple_db=0,
    gain_db=0,
    gain_drift_db=0,
    dc_dbfs=-200,
    iq_image_db=-200,
    distortion_db=-200,
    converter_bits=16,
)


def scene(seed=0, sample_rate_hz=20e6, places=None, senders=("alice", "bob"), **air):
    places = {"alice": (0, 0), "bob": (5, 0), **(places or {})}
    placements = {n: p if isinstance(p, Placement) else Placement(position_m=p) for n, p in places.items()}
    radio = RadioSettings(sample_rate_hz=sample_rate_hz)
    return Scene(AirSettings(**{"probe_loss": 0, **air}), radio, placements, senders, seed)


def one_way(world: World, sender, listener, times_s, sample_rate_hz=20e6, symbols=None):
    """What the listener finds when the sender probes at these true times."""

    def ticks(node):
        readings_s = times_s + world.front_ends[node].crystal.lead_s(times_s)
        return np.rint(readings_s * sample_rate_hz).astype(int)

    bursts = make_bursts(0, np.arange(len(times_s)), symbols)
    work = Exchange(
        ticks(sender), bursts, ticks(listener) - MARGIN, burst_length(symbols is not None) + 2 * MARGIN, 2.4e9
    )
    counts = world.listen(listener, work, [world.transmit(sender, work)])
    return receive_probes(from_counts(counts), symbols is not None)


def probe_times(count, rate_hz=200):
    return 0.001 + np.arange(count) / rate_hz
