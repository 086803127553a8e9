"""What the processes of a run say to one another."""

from collections.abc import Callable
from typing import TypeAlias

import msgspec
import numpy as np

from ..base import Complexes, Flags, Floats, Ints, power_to_db
from ..calibration import Glimpse
from ..keys import Ledger, Likeness
from ..keys.messages import KeyMessage, Message
from ..keys.reduction import FadingPlan
from ..radio import Faults, random_symbols
from ..traces.run import Losses
from .guard import Verdicts

_SHOWN_SUBCARRIER = 30


class _Struct(msgspec.Struct, frozen=True, tag=True):
    pass


# From the coordinator to every node. The schedule is public.


class Frame(_Struct, frozen=True):
    first: int
    count: int
    frequency_hz: float
    symbol_seeds: dict[str, bytes]
    """By sender. Eve is assumed to know every transmitted symbol, so she is told them."""
    attack_db: float | None = None
    """The attacker's power, if she is on. No detector looks at it."""
    epoch: int = 0
    """How many times both ends have renewed the pilots' key."""
    is_alarmed: bool = False
    recorded_keys: dict[str, bytes] = {}
    """In a replay: the keys that the recorded pilots were drawn with."""

    @property
    def sequence(self) -> range:
        return range(self.first, self.first + self.count)

    def symbols(self, sender: str) -> Complexes | None:
        return random_symbols(self.symbol_seeds[sender], self.count) if self.symbol_seeds else None


class Stop(_Struct, frozen=True):
    pass


# The public discussion: Plan and Heard, then the messages of the key protocol.


class Plan(Message, frozen=True):
    block: int
    fading: FadingPlan
    covered: bytes
    """A bit for each row for which Alice heard enough."""
    renews: bool = False
    """The start of this block's key goes to renew the pilots'."""


class Heard(Message, frozen=True):
    coverage: bytes
    """For each row, the share of its probes that Bob heard, in 255ths; 0 if it is not enough."""
    keep: bytes
    """A bit for each value that his quantizer keeps."""

    @property
    def shares(self) -> Floats:
        return np.frombuffer(self.coverage, np.uint8) / 255


class Finished(Message, frozen=True):
    pass


decode_public: Callable[[bytes], Message] = msgspec.msgpack.Decoder(Plan | Heard | KeyMessage).decode


# Within the testbed. None of this is public, and none of it reaches Eve except the transcript.


class Measured(_Struct, frozen=True):
    """One frame's probes from one sender, with a row of NaN for each that was lost."""

    first: int
    frequency_hz: float
    features: Floats
    csi: Complexes
    """At evenly spaced subcarriers."""
    noise: Floats

    @property
    def probes(self) -> range:
        return range(self.first, self.first + len(self.noise))

    @property
    def is_heard(self) -> Flags:
        return ~np.isnan(self.noise)

    @property
    def snr(self) -> float:
        """Of one channel estimate, over the probes that were heard."""
        return _snr(self.csi, self.noise)


def _snr(csi: Complexes, noise: Floats) -> float:
    is_heard = ~np.isnan(noise)
    heard = csi[is_heard]
    return float(max(np.vdot(heard, heard).real / heard.size / noise[is_heard].mean() - 1, 1e-3))


class Overheard(_Struct, frozen=True):
    transcript: list[bytes]


class Guess(_Struct, frozen=True):
    """Eve's idea of Alice's symbols, before and after she uses the transcript."""

    position: Floats
    symbols: Ints


# From the nodes to the coordinator.


class Opened(_Struct, frozen=True):
    identity: str


class Reading(_Struct, frozen=True):
    """A frame's channel, for the dashboard."""

    power: Floats
    """Of each probe on one subcarrier, with NaN for a lost one."""
    spectrum: Floats
    """Of the latest probe that was heard, if any."""
    snr_db: float | None

    @classmethod
    def of(cls, csi: Complexes, noise: Floats) -> "Reading":
        power, is_heard = np.abs(csi) ** 2, ~np.isnan(noise)
        snr_db = float(power_to_db(_snr(csi, noise))) if is_heard.any() else None
        return cls(power[:, _SHOWN_SUBCARRIER].copy(), power[is_heard][-1:].flatten(), snr_db)


class Probed(_Struct, frozen=True):
    end: int
    """The sequence number after the frame's last."""
    heard: bytes
    """A bit for each probe of the frame."""
    snr_db: float | None
    turnaround_s: float | None
    faults: Faults
    losses: Losses
    verdicts: list[Verdicts]
    glimpse: Glimpse | None
    reading: Reading | None


class Closed(_Struct, frozen=True):
    """The radio is off, and the log is written."""

    losses: Losses


class Outcome(_Struct, frozen=True):
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    reason: str | None = None
    """Why there is no key."""
    worst_eve: str | None = None


class BlockClosed(_Struct, frozen=True):
    """Alice's account of a block. Without a plan, it never reached the discussion."""

    block: int
    start_s: float
    end_s: float
    plan: FadingPlan | None
    outcome: Outcome

    @property
    def key_bits(self) -> int:
        return self.outcome.ledger.key


class BobClosed(_Struct, frozen=True):
    block: int
    key_bits: int
    likeness: Likeness


class EveScored(_Struct, frozen=True):
    eve: str
    before: dict[str, Likeness]
    after: dict[str, Likeness]
    """Both are by the sender whose probes she used."""
    has_key: bool


class Done(_Struct, frozen=True):
    pass


Event: TypeAlias = Opened | Probed | Closed | BlockClosed | BobClosed | EveScored | Done
