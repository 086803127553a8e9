"""The look that all output shares."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Table


def plain_console(*, stderr: bool = False) -> Console:
    """Without markup, a bracket in a file's name stays a bracket."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def table(title: str, *columns: str) -> Table:
    """Labels, then columns of figures."""
    figures = Table(title, box=None, pad_edge=False)
    for column in columns:
        figures.add_column(column, justify="right")
    return figures


def tally(counts: Mapping[str, int], *states: str) -> str:
    """As in "3 done, 1 left"."""
    return ", ".join(f"{counts[state]:,} {state}" for state in states if counts[state])
