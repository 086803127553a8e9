"""Signal temporal logic in discrete time: formulas, their text, and their exact robustness."""

from .formula import Always, And, Eventually, Formula, Not, Or, Predicate, Temporal
from .monitor import Monitor, Violation
from .parser import parse

__all__ = [
    "Always",
    "And",
    "Eventually",
    "Formula",
    "Monitor",
    "Not",
    "Or",
    "Predicate",
    "Temporal",
    "Violation",
    "parse",
]
