"""A run so far. Outside a survey, and without a dashboard, it holds no secret."""

from collections import defaultdict, deque
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ..base import Floats
from ..calibration import Glimpse, Survey
from ..keys import Likeness
from ..radio import Faults
from ..traces.run import Losses
from .messages import BlockClosed, EveScored, Reading

_MOST_FRAMES = 256


@dataclass
class EveResult:
    """The likenesses are by the sender whose probes she used."""

    before: dict[str, Likeness] = field(default_factory=lambda: defaultdict(Likeness))
    after: dict[str, Likeness] = field(default_factory=lambda: defaultdict(Likeness))
    """Once she has used the transcript."""
    keys_recovered: int = 0


@dataclass
class DetectorScore:
    """In windows. One that an attack began or ended in is left out."""

    honest: int = 0
    false_alarms: int = 0
    attacked: int = 0
    detected: int = 0


@dataclass(frozen=True)
class Stretch:
    """An alarm or an attack."""

    start_s: float
    end_s: float | None
    kind: str
    evidence: str
    struck_from_s: float | None = None
    """Of an alarm: no probe from here to its end is in a key."""


@dataclass(frozen=True)
class Moment:
    """What a dashboard shows of one frame."""

    times_s: Floats
    readings: dict[str, Reading]
    margins_db: dict[tuple[str, str], tuple[Floats, Floats]]
    """By detector and node: the times of its verdicts, and their margins."""


@dataclass
class Progress:
    air_seconds: float = 0.0
    sent: int = 0
    ordered: int = 0
    """The probes that the nodes have been told to send, which runs ahead of `sent`."""
    paired: int = 0
    snr_db: float | None = None
    turnaround_s: float | None = None
    blocks: list[BlockClosed] = field(default_factory=list)
    """Those that both ends have closed."""
    bob: Likeness = field(default_factory=Likeness)
    eves: dict[str, EveResult] = field(default_factory=dict)
    radios: dict[str, str] = field(default_factory=dict)
    faults: dict[str, Faults] = field(default_factory=dict)
    losses: dict[str, Losses] = field(default_factory=dict)
    alarms: list[Stretch] = field(default_factory=list)
    attacks: list[Stretch] = field(default_factory=list)
    detectors: dict[str, DetectorScore] = field(default_factory=lambda: defaultdict(DetectorScore))
    notices: list[str] = field(default_factory=list)
    """What the user should hear of as it happens, such as a restart."""
    restarts: int = 0
    glimpses: deque[tuple[Glimpse, Glimpse]] = field(default_factory=lambda: deque(maxlen=_MOST_FRAMES))
    """In a survey: Alice's and Bob's of each recent frame."""
    moments: deque[Moment] = field(default_factory=lambda: deque(maxlen=_MOST_FRAMES))
    events: list[dict[str, Any]] = field(default_factory=list)
    """Those not yet taken for the run's folder."""

    @property
    def secret_bits(self) -> int:
        return sum(block.key_bits for block in self.blocks)

    def note(self, event: str, **fields: object) -> None:
        self.events.append({"event": event, "time_s": self.air_seconds, **fields})

    def tell(self, notice: str) -> None:
        self.notices.append(notice)
        self.note("notice", text=notice)

    def mark(self, event: str, stretch: Stretch) -> None:
        """Begin an `alarm` or an `attack`, or bring the latest up to date."""
        stretches = self.alarms if event == "alarm" else self.attacks
        if stretches and stretches[-1].start_s == stretch.start_s:
            stretches.pop()
        stretches.append(stretch)
        self.note(event, **asdict(stretch))

    def score_eve(self, score: EveScored) -> None:
        result = self.eves.setdefault(score.eve, EveResult())
        for sender in score.before:
            result.before[sender] += score.before[sender]
            result.after[sender] += score.after[sender]
        result.keys_recovered += score.has_key

    def score_detector(self, name: str, starts_s: Floats, ends_s: Floats, margin_db: Floats) -> None:
        is_within, is_touched = np.zeros((2, len(ends_s)), bool)
        for attack in self.attacks[-2:]:
            end_s = np.inf if attack.end_s is None else attack.end_s
            is_within |= (starts_s >= attack.start_s) & (ends_s <= end_s)
            is_touched |= (ends_s > attack.start_s) & (starts_s < end_s)
        score, is_loud = self.detectors[name], margin_db > 0
        score.honest += int(np.sum(~is_touched))
        score.false_alarms += int(np.sum(is_loud & ~is_touched))
        score.attacked += int(np.sum(is_within))
        score.detected += int(np.sum(is_loud & is_within))

    def survey(self, probes: float, delay: float) -> Survey:
        """Over the latest frames, as many as hold this many probes."""
        frames: list[tuple[Glimpse, Glimpse]] = []
        for frame in reversed(self.glimpses):
            frames.insert(0, frame)
            if (probes := probes - frame[0].probes) <= 0:
                break
        at_alice, at_bob = map(Glimpse.join, zip(*frames, strict=True))
        return Survey(at_alice, at_bob, delay)
