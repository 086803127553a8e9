"""The frames of a session, each marked with whether the attacker is to be on."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .messages import Frame
from .schedule import Schedule
from .settings import SENDERS


@dataclass
class AttackSwitch:
    """She keeps to her schedule until someone throws the switch."""

    stretches_s: Sequence[tuple[float, float]] = ()
    power_db: float = 0.0
    is_thrown_on: bool | None = None

    def power_db_at(self, time_s: float) -> float | None:
        is_due = any(start_s <= time_s < end_s for start_s, end_s in self.stretches_s)
        return self.power_db if (is_due if self.is_thrown_on is None else self.is_thrown_on) else None


def plan_frames(
    schedule: Schedule, duration_s: float, attack: AttackSwitch | None = None, first_probe: int = 0
) -> Iterator[Frame]:
    """`first_probe` counts those of the run's earlier sessions. Each frame is made only when asked for."""
    attack, rate_hz = attack or AttackSwitch(), schedule.probing.rate_hz
    switches = sorted({round(t * rate_hz) - first_probe for stretch in attack.stretches_s for t in stretch})
    for probes in schedule.frames(duration_s):
        inner = [probe for probe in switches if probes.start < probe < probes.stop]
        for first, end in pairwise([probes.start, *inner, probes.stop]):
            seeds = {sender: secrets.token_bytes(32) for sender in SENDERS if schedule.has_symbols}
            power_db = attack.power_db_at((first_probe + first + 0.5) / rate_hz)
            yield Frame(first, end - first, schedule.frequency_hz(probes.start), seeds, power_db)
