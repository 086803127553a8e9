"""A run so far. Outside a survey it holds no secret."""

from collections import deque
from dataclasses import dataclass, field

from ..calibration import Glimpse, Survey
from ..keys import Likeness
from ..radio import Faults
from .messages import BlockClosed, EveScored

_MOST_GLIMPSES = 256


@dataclass
class EveResult:
    before: Likeness = field(default_factory=Likeness)
    after: Likeness = field(default_factory=Likeness)
    """Once she has used the transcript."""
    keys_recovered: int = 0


@dataclass
class Progress:
    air_seconds: float = 0.0
    sent: int = 0
    paired: int = 0
    snr_db: float | None = None
    turnaround_s: float | None = None
    blocks: list[BlockClosed] = field(default_factory=list)
    """Those that both ends have closed."""
    bob: Likeness = field(default_factory=Likeness)
    eves: dict[str, EveResult] = field(default_factory=dict)
    radios: dict[str, str] = field(default_factory=dict)
    faults: dict[str, Faults] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    """What the user should hear of as it happens, such as a restart."""
    restarts: int = 0
    glimpses: deque[tuple[Glimpse, Glimpse]] = field(default_factory=lambda: deque(maxlen=_MOST_GLIMPSES))
    """In a survey: Alice's and Bob's of each recent frame."""

    @property
    def secret_bits(self) -> int:
        return sum(block.key_bits for block in self.blocks)

    def score_eve(self, score: EveScored) -> None:
        result = self.eves.setdefault(score.eve, EveResult())
        result.before += score.before
        result.after += score.after
        result.keys_recovered += score.has_key

    def survey(self, probes: float, delay: float) -> Survey:
        """Over the latest frames, as many as hold this many probes."""
        frames: list[tuple[Glimpse, Glimpse]] = []
        for frame in reversed(self.glimpses):
            frames.insert(0, frame)
            if (probes := probes - frame[0].probes) <= 0:
                break
        at_alice, at_bob = map(Glimpse.join, zip(*frames, strict=True))
        return Survey(at_alice, at_bob, delay)
