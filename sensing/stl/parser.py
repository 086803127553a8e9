"""Reading a formula, in words or in the paper's symbols. An error gives the line and column of the fault.

formula    = both { ("or" | "|") both }
both       = unary { ("and" | "&") unary }
unary      = ("not" | "!") unary | ("always" | "eventually") "[" slot "," slot "]" unary
           | "(" formula ")" | sum (">" | ">=" | "<" | "<=") sum
sum        = ["+" | "-"] term { ("+" | "-") term }
term       = ["-"] (number | [number ["*"]] signal)
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from ...base import InputError
from .formula import Always, And, Eventually, Formula, Junction, Not, Or, Predicate

LONGEST_TEXT = 100_000
DEEPEST_NESTING = 50
LAST_SLOT = 10**9

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[A-Za-z_][A-Za-z_0-9]*)"
    r"|[<>]=|&&|\|\||\S"
)
_SPELLINGS = {
    "always": "G \N{WHITE SQUARE} \N{WHITE MEDIUM SQUARE}",
    "eventually": "F \N{WHITE DIAMOND} \N{LOZENGE}",
    "and": "& && \N{LOGICAL AND}",
    "or": "| || \N{LOGICAL OR}",
    "not": "! \N{NOT SIGN}",
    ">": ">= \N{GREATER-THAN OR EQUAL TO}",
    "<": "<= \N{LESS-THAN OR EQUAL TO}",
    "-": "\N{MINUS SIGN}",
    ",": ":",
}
_KINDS = {spelling: kind for kind, others in _SPELLINGS.items() for spelling in (kind, *others.split())}
_END = "the end"


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse(text: str, signals: Sequence[str]) -> Formula:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"the formula has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}")
    parser = _Parser(text, signals)
    formula = parser.formula()
    parser.expect(_END, "'and', 'or' or the end")
    return formula


class _Parser:
    def __init__(self, text: str, signals: Sequence[str]) -> None:
        self._text, self._signals, self._depth = text, signals, 0
        tokens = [
            _Token(
                _KINDS.get(match[0], _KINDS.get(match[0].lower())) or match.lastgroup or match[0],
                match[0],
                match.start(),
            )
            for match in _TOKEN.finditer(text)
        ]
        self._tokens = [_Token(_END, "", len(text.rstrip())), *reversed(tokens)]

    def formula(self) -> Formula:
        return self._joined(Or, lambda: self._joined(And, self._unary))

    def expect(self, kind: str, wanted: str = "") -> _Token:
        if (found := self._tokens.pop()).kind != kind:
            shown = repr(found.text[:20]) if found.text else _END
            self._fail(found, f"expected {wanted or repr(kind)}, found {shown}")
        return found

    def _take(self, *kinds: str) -> _Token | None:
        return self._tokens.pop() if self._tokens[-1].kind in kinds else None

    def _fail(self, token: _Token, problem: str) -> NoReturn:
        before = self._text[: token.start].split("\n")
        raise InputError(
            f"the formula is malformed at line {len(before)}, column {len(before[-1]) + 1}: {problem}"
        )

    def _joined(self, junction: type[Junction], operand: Callable[[], Formula]) -> Formula:
        operands = [operand()]
        while self._take(junction.word):
            operands.append(operand())
        return junction(tuple(operands)) if len(operands) > 1 else operands[0]

    def _unary(self) -> Formula:
        if self._depth == 2 * DEEPEST_NESTING:  # an operator and its brackets are two steps down
            self._fail(self._tokens[-1], f"it nests more than {DEEPEST_NESTING} operators deep")
        self._depth += 1
        formula: Formula
        if self._take("not"):
            formula = Not(self._unary())
        elif operator := self._take(Always.word, Eventually.word):
            formula = (Always if operator.kind == Always.word else Eventually)(*self._window(), self._unary())
        elif self._take("("):
            formula = self.formula()
            self.expect(")")
        else:
            formula = self._predicate()
        self._depth -= 1
        return formula

    def _window(self) -> tuple[int, int]:
        opening = self.expect("[", "a window of slots such as [0,10]")
        first, _, last, _ = self._slot(), self.expect(","), self._slot(), self.expect("]")
        if first > last:
            self._fail(opening, f"the window [{first},{last}] ends before it starts")
        return first, last

    def _slot(self) -> int:
        token = self.expect("number", "a number of slots")
        if not (slots := float(token.text)).is_integer() or slots > LAST_SLOT:
            self._fail(token, f"a window counts whole slots, up to {LAST_SLOT:,}")
        return int(slots)

    def _predicate(self) -> Predicate:
        start, left = self._tokens[-1], self._sum()
        is_less = self._take("<") or not self.expect(">", "a comparison (>, >=, < or <=)")
        right = self._sum()
        more, less = (right, left) if is_less else (left, right)
        weights = {name: more.get(name, 0.0) - less.get(name, 0.0) for name in left | right}
        if not all(map(math.isfinite, weights.values())):
            self._fail(start, "a number in this comparison is too large")
        offset = weights.pop("", 0.0)
        if not weights:
            self._fail(start, f"this comparison names no signal; they are {', '.join(self._signals)}")
        return Predicate(tuple(weights.items()), offset)

    def _sum(self) -> dict[str, float]:
        """The weights by signal, and the constant under an empty name."""
        weights: dict[str, float] = {}
        while (sign := self._take("+", "-")) or not weights:
            is_negative = bool(sign and sign.kind == "-") != bool(self._take("-"))
            name, size = self._term()
            weights[name] = weights.get(name, 0.0) + (-size if is_negative else size)
        return weights

    def _term(self) -> tuple[str, float]:
        number = self._take("number")
        if number and not self._take("*") and self._tokens[-1].kind != "name":
            return "", float(number.text)
        name = self.expect("name", "a signal" if number else "a number or a signal")
        if name.text not in self._signals:
            self._fail(name, f"there is no signal {name.text[:20]!r}; they are {', '.join(self._signals)}")
        return name.text, float(number.text) if number else 1.0
