"""A sweep's chosen figures as rows of text under a header, for its page and for the terminal."""

import math
from collections.abc import Collection, Mapping, Sequence

from ..grid import shown
from .job import Result
from .plan import Sweep
from .tables import Mean


def traces_as_text(
    sweep: Sweep, varied: Collection[str], chosen: Sequence[str], results: Mapping[str, Result]
) -> list[list[str]]:
    places, rows = ["trace", *varied], []
    for point in sweep.points:
        if figures := results.get(point.key, Result()).figures:
            cells = (_rounded(figures[name]) if name in figures else "" for name in chosen)
            rows.append([*(shown(point.values[axis]) for axis in places), *cells])
    return [[*places, *chosen], *rows]


def means_as_text(varied: Collection[str], chosen: Sequence[str], means: Sequence[Mean]) -> list[list[str]]:
    places: dict[tuple[str, ...], dict[str, Mean]] = {}
    for mean in means:
        places.setdefault(tuple(shown(mean.place[axis]) for axis in varied), {})[mean.figure] = mean
    rows = []
    for place, figures in places.items():
        count = max(len(mean.values) for mean in figures.values())
        rows.append([*place, str(count), *(_cell(figures.get(name), count) for name in chosen)])
    return [[*varied, "n", *chosen], *rows]


def _cell(mean: Mean | None, usual_count: int) -> str:
    """To the margin's second digit."""
    if not mean:
        return ""
    count = f" (n {len(mean.values)})" * (len(mean.values) != usual_count)
    if not mean.margin:
        return f"{_rounded(mean.mean)}{'' if mean.margin is None else ' in each'}{count}"
    decimals = min(max(1 - math.floor(math.log10(mean.margin)), 0), 9)
    return f"{mean.mean:,.{decimals}f} ± {mean.margin:,.{decimals}f}{count}"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
