"""The account of a key: every bit of entropy is either spent on a named item or is key."""

import operator
from dataclasses import dataclass


@dataclass(frozen=True)
class Ledger:
    """All in bits. Ledgers add."""

    entropy: float = 0.0
    """The surprisal of Alice's symbols to someone who knows their past."""
    eve_share: float = 0.0
    """What the worst Eve's measurements take off that."""
    syndromes: float = 0.0
    checks: float = 0.0
    """Check tags and confirmation tags."""
    feedback: float = 0.0
    """Bob's requests, which depend on his measurements."""
    parameters: float = 0.0
    """Whatever else was derived from the measurements and made public."""
    finite_length_margin: float = 0.0
    hashing_margin: float = 0.0
    spent: int = 0
    """Confirmed secret bits that renewed the pilots' key, and so are not handed out."""
    key: int = 0

    def __add__(self, other: "Ledger") -> "Ledger":
        return Ledger(*map(operator.add, vars(self).values(), vars(other).values()))

    @property
    def disclosed(self) -> float:
        return self.syndromes + self.checks + self.feedback + self.parameters

    @property
    def margins(self) -> float:
        return self.finite_length_margin + self.hashing_margin

    @property
    def balance(self) -> float:
        """What is not yet spent. In a closed account: rounding to bytes, and blocks that gave no key."""
        return self.entropy - self.eve_share - self.disclosed - self.margins - self.spent - self.key
