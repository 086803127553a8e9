"""The channel of a run in which Alice and Bob reach each other through Eve's surface."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...base import Complexes, Floats, db_to_power
from ...models.ris.live_eve import PHASORS
from ...radio import TRAINING_GAIN
from ...radio.surface import Snapshots, Steering
from ..channel import Channel
from ..settings import AirSettings, Placement
from .settings import REFERENCE_GAIN_DB
from .surface import complex_normal, flatten_waves

_NEAREST_M = 1.0


class RisChannel(Channel):
    """The angles hold for the whole session. A realisation holds for one probe and its reply."""

    def __init__(
        self,
        settings: AirSettings,
        placements: Mapping[str, Placement],
        senders: Sequence[str],
        frequency_hz: float,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(settings, placements, senders, frequency_hz, rng)
        assert settings.ris
        self._ris, self._ends, self._rng = settings.ris, tuple(senders[:2]), rng.spawn(1)[0]
        self.owner = next(name for name in placements if name not in self._ends)
        self._waves = flatten_waves(*self._ris.draw_waves(self._rng, 2))
        self._path_gains: Complexes = complex_normal(self._rng, 1, 2, 1, self._ris.paths)
        gain, direct_db = float(db_to_power(self._ris.gain_db)), self._ris.direct_path_db
        self._link_power = self._ris.link_power(*self._ranges_m()) / gain
        """At unit gain, where the surface first stands."""
        self._reflected = gain / float(db_to_power(REFERENCE_GAIN_DB))
        self._direct = 0.0 if direct_db is None else float(db_to_power(direct_db))
        self._times_s, self._links = np.zeros(0), np.zeros(0, np.complex64)

    def path_gain(self, sender: str, listener: str) -> float:
        return self._reflected + self._direct

    def taps(self, sender: str, listener: str, times_s: Floats) -> Complexes:
        taps = np.zeros((len(times_s), len(self.delays_s)), np.complex64)
        if self._direct:
            taps += math.sqrt(self._direct) * super().taps(sender, listener, times_s)
        latest = np.searchsorted(self._times_s, times_s, side="right") - 1
        taps[:, self.delays_s.argmin()] += math.sqrt(self._reflected) * self._links[latest]
        return taps / math.sqrt(self.path_gain(sender, listener))

    def forget_before(self, time_s: float) -> None:
        super().forget_before(time_s)
        stale = max(int(np.searchsorted(self._times_s, time_s)) - 1, 0)
        self._times_s, self._links = self._times_s[stale:], self._links[stale:]

    def reflect(self, steering: Steering, times_s: Floats, burst_energy: float) -> Snapshots:
        """Draw the channel for Alice's probes at these times (eq. 2), and what the elements hear (eq. 4)."""
        from scipy import signal  # it is slow to load, and most experiments have no surface

        ris, memory = self._ris, self._ris.memory
        fresh = complex_normal(self._rng, 1 - memory**2, 2, len(times_s), ris.paths)
        self._path_gains, _ = signal.lfilter(
            [1], [1, -memory], fresh, axis=1, zi=memory * self._path_gains[:, -1:]
        )
        powers = np.array([ris.path_power(range_m) for range_m in self._ranges_m()])
        fields = (self._path_gains * np.sqrt(powers)[:, None, None]).astype(np.complex64) @ self._waves
        links = np.einsum("pe,pe->p", fields[0] * PHASORS[steering.phases], fields[1])
        self._times_s = np.concatenate([self._times_s, times_s])
        self._links = np.concatenate([self._links, links / math.sqrt(self._link_power)])

        sample_noise = (
            self._link_power * TRAINING_GAIN * db_to_power(REFERENCE_GAIN_DB - self._settings.snr_db)
        )
        noise_power = float(sample_noise * db_to_power(ris.noise_db) / burst_energy)
        fields += complex_normal(self._rng, noise_power, *fields.shape)
        return Snapshots(fields, self._waves, powers, noise_power)

    def _ranges_m(self) -> list[float]:
        surface_m = self._placements[self.owner].position_m
        return [max(math.dist(surface_m, self._placements[end].position_m), _NEAREST_M) for end in self._ends]
