"""A survey: what a node sees while it probes without making a key. Calibration and the monitor read it."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from ..base import Complexes, Floats, Ints
from ..radio import CLIPPING_LEVEL, SUBCARRIERS, Reception

_CENTRE = len(SUBCARRIERS) // 2
_QUIET_SAMPLES = 8  # at the start of a window, before any burst


class Glimpse(msgspec.Struct, frozen=True, tag=True):
    """One frame, from one sender. The arrays have a row for each probe that was heard."""

    probes: int
    sequence: Ints
    power: Floats
    """(heard, 52)"""
    noise: Floats
    offset_subcarriers: Floats
    arrival_ticks: Floats
    peak: Floats
    """The largest I or Q."""
    quiet: Complexes
    """Samples that hold no burst."""
    impropriety: Complexes
    """Each window's `sum(y * y) / sum(|y|^2)`, which IQ imbalance makes lean one way."""
    doubled_phase: Complexes
    """A unit phasor at twice the carrier's phase, with which a burst's own part of that sum turns."""

    @classmethod
    def of(
        cls, windows: Complexes, heard: Reception, sequence: Ints, arrival_ticks: Floats, probes: int
    ) -> "Glimpse":
        """`windows` are all of this sender's, and `heard.window` indexes them."""
        quiet = windows[:, :_QUIET_SAMPLES].ravel()
        bursts = windows[heard.window] - windows.mean()
        return cls(
            probes,
            sequence,
            heard.power,
            heard.noise,
            heard.offset_subcarriers,
            arrival_ticks,
            np.abs(windows.view(np.float32)).max(axis=1),
            quiet[quiet != 0],
            np.square(bursts).sum(axis=1) / np.square(np.abs(bursts)).sum(axis=1),
            np.exp(1j * np.angle(heard.csi[:, _CENTRE - 1] * heard.csi[:, _CENTRE])),
        )

    @classmethod
    def join(cls, glimpses: Sequence["Glimpse"]) -> "Glimpse":
        counts, *arrays = zip(*map(msgspec.structs.astuple, glimpses), strict=True)
        return cls(sum(counts), *map(np.concatenate, arrays))

    @property
    def loss(self) -> float:
        return 1 - len(self.sequence) / self.probes

    @property
    def clipped(self) -> float:
        """The share of windows that clip."""
        return float(np.mean(self.peak >= CLIPPING_LEVEL))

    @property
    def snr(self) -> float:
        return float(max(self.power.mean() / self.noise.mean() - 1, 1e-3)) if len(self.noise) else 1e-3


@dataclass(frozen=True)
class Survey:
    """Both ends over the same stretch of time."""

    at_alice: Glimpse
    at_bob: Glimpse
    delay: float
    """Probe periods from a probe to its reply."""

    def paired_powers(self) -> tuple[Floats, Floats]:
        """Alice's and Bob's, (pairs, 52), each reply beside the probe that is nearest to it on the air."""
        replies = self.at_alice.sequence + round(self.delay)
        _, hers, his = np.intersect1d(replies, self.at_bob.sequence, return_indices=True)
        return self.at_alice.power[hers], self.at_bob.power[his]

    def reciprocity(self) -> float | None:
        """The correlation of the two ends' changes in power. None with too few pairs."""
        powers = self.paired_powers()
        if len(powers[0]) < 16:
            return None
        hers, his = (power / power.mean(axis=0) - 1 for power in powers)
        return float(np.vdot(hers, his) / (np.linalg.norm(hers) * np.linalg.norm(his) + 1e-30))

    def change_over_noise(self) -> float:
        """The variance of Bob's powers over what his noise alone would give them."""
        power = self.at_bob.power
        return float(np.mean(power.var(axis=0) / (2 * power.mean(axis=0) * self.at_bob.noise.mean())))

    def change_between_probes(self) -> float:
        """The share of Bob's variance that is new at each probe: 0 for a slow channel, 1 for a fast one."""
        steps = np.diff(self.at_bob.power, axis=0)[np.diff(self.at_bob.sequence) == 1]
        return float(np.mean(steps**2) / 2 / self.at_bob.power.var(axis=0).mean()) if len(steps) else 1.0
