"""The part in a frame of the Eve who owns the surface: she sets its phases, then computes the channel."""

import numpy as np

from ..base import Ints
from ..models.ris.live_eve import aim, estimate_channel
from ..radio import SUBCARRIERS, Reception
from ..radio.surface import PHASE_LEVELS, SimulatedSurface
from .hearing import Hearing, as_measured
from .logbook import Logbook
from .messages import Frame
from .settings import SENDERS
from .setup import NodeSetup
from .station import Witnessed


class SurfaceStation:
    """Her estimate of the channel between Alice and Bob stands in for what she heard of each."""

    lateness = 0.0

    def __init__(self, setup: NodeSetup, surface: SimulatedSurface, logbook: Logbook | None) -> None:
        assert setup.surface
        self._plan, self._surface, self._logbook = setup.surface, surface, logbook
        self._rng = np.random.default_rng(setup.surface.seed)
        self._phases: Ints = np.zeros(0, np.uint8)
        self._aimed: Ints | None = None

    def send(self, frame: Frame) -> None:
        shape = (frame.count, self._plan.elements)
        if self._aimed is None:
            self._phases = self._rng.integers(PHASE_LEVELS, size=shape, dtype=np.uint8)
        else:
            self._phases = np.tile(self._aimed, (frame.count, 1))
        self._surface.steer(self._phases)

    def listen(self, frame: Frame) -> Witnessed:
        heard = self._surface.listen()
        if self._plan.aimed_modes and self._aimed is None:
            self._aimed = aim(heard.waves, self._plan.aimed_modes, self._rng)
        channel, variance = estimate_channel(heard, self._phases)
        _, paths, elements = heard.waves.shape
        mean_power = heard.path_powers.prod() * paths**2 * elements
        csi = np.outer(channel / np.sqrt(mean_power), np.ones(len(SUBCARRIERS))).astype(np.complex64)
        noise, probes = (variance / mean_power).astype(np.float32), np.arange(frame.count)
        zeros, hearings = np.zeros(frame.count, np.float32), {}
        for number, sender in enumerate(SENDERS):
            senders, sequence = np.full(frame.count, number), frame.first + probes
            found = Reception(
                probes, senders, sequence, zeros, zeros, csi, noise, csi * np.nan, csi[:, None, :0]
            )
            hearings[sender] = Hearing(sender, frame.sequence, found, 0 * probes, 0, csi, zeros)
        if self._logbook:
            self._logbook.add(frame, {}, hearings, [])
        measurements = {
            sender: as_measured(hearing, frame, np.abs(csi[:, :1])) for sender, hearing in hearings.items()
        }
        return Witnessed(hearings, measurements, [])
