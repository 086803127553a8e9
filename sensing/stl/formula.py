"""The grammar of eq. 27, with negation. `str` gives text that `parse` reads back to an equal formula."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias


@dataclass(frozen=True)
class Predicate:
    """The weighted sum of the signals, plus the offset, is at least 0."""

    weights: tuple[tuple[str, float], ...]
    offset: float

    def __str__(self) -> str:
        terms = (
            f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else _number(abs(weight)) + '*'}{name}"
            for name, weight in self.weights
        )
        text = " ".join(terms).removeprefix("+ ")
        return f"{'-' + text[2:] if text.startswith('- ') else text} >= {_number(-self.offset)}"


@dataclass(frozen=True)
class Not:
    operand: "Formula"

    def __str__(self) -> str:
        return f"not({self.operand})"


@dataclass(frozen=True)
class Junction:
    operands: tuple["Formula", ...]
    word: ClassVar[str]

    def __str__(self) -> str:
        parts = (f"({each})" if isinstance(each, Junction) else str(each) for each in self.operands)
        return f" {self.word} ".join(parts)


class And(Junction):
    word = "and"


class Or(Junction):
    word = "or"


@dataclass(frozen=True)
class Temporal:
    """Over the slots from `first` to `last` ahead, both included."""

    first: int
    last: int
    operand: "Formula"
    word: ClassVar[str]

    def __str__(self) -> str:
        return f"{self.word}[{self.first},{self.last}]({self.operand})"


class Always(Temporal):
    word = "always"


class Eventually(Temporal):
    word = "eventually"


Formula: TypeAlias = Predicate | Not | Junction | Temporal


def _number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")
