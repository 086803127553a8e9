"""One figure of a sweep: against the grid, and trace by trace."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import offset_copy

from ...traces.page import COLOURS, new_figure
from ..grid import combinations_of, shown, title_of
from .tables import Mean

MOST_PANELS, MOST_LINES, MOST_TRACES = 12, 20, 60
_MOST_TICKS, _MOST_DOTS = 10, 200
_LONGEST_LABEL = 40


def against_grid(means: Sequence[Mean], axes: Mapping[str, list[Any]], label: str) -> Figure:
    """The first axis runs across, the second has a colour for each value, and the rest have a panel each."""
    (across, ticks), *others = axes.items()
    lines, panels = combinations_of(dict(others[:1])), combinations_of(dict(others[1:]))
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure = new_figure(8, 0.8 + max(3 * rows, 0.22 * len(lines)))
    plots = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for plot in plots[len(panels) :]:
        plot.remove()
    for plot, panel in zip(plots, panels, strict=False):
        places = _lay_out(plot, ticks)
        for number, (line, colour) in enumerate(zip(lines, _colours(len(lines)), strict=True)):
            own = [mean for mean in means if all(mean.place[k] == v for k, v in (panel | line).items())]
            shift = 0 if _is_numeric(ticks) else 0.6 * ((number + 0.5) / len(lines) - 0.5)
            where = [places[ticks.index(mean.place[across])] + shift for mean in own]
            _draw(plot, where, own, colour, is_joined=_is_numeric(ticks))
            if shows_each_value(means):
                _draw_values(plot, where, own, colour)
        plot.set(xlabel=_plain(across), title=_plain(title_of(panel)))
    for plot in plots[::columns]:
        plot.set_ylabel(_plain(label))
    _keep_to_the_possible(plots[0], means)
    if others:
        _legend(figure, others[0][0], list(map(shown, others[0][1])))
    return figure


def shows_each_value(means: Sequence[Mean]) -> bool:
    return len(means) < sum(len(mean.values) for mean in means) <= _MOST_DOTS


def by_trace(
    traces: Sequence[str], cases: Mapping[str, Mapping[str, tuple[float, float, float]]], label: str
) -> Figure:
    """`cases` gives, for each place in the grid and each trace, the value between its interval's ends."""
    figure = new_figure(8, 1.2 + max(len(traces) * (0.2 + 0.05 * len(cases)), 0.25 * len(cases)))
    plot = figure.subplots()
    for number, (case, colour) in enumerate(zip(cases.values(), _colours(len(cases)), strict=True)):
        rows = np.array([traces.index(trace) for trace in case]) + 0.7 * ((number + 0.5) / len(cases) - 0.5)
        low, value, high = np.reshape(list(case.values()), (-1, 3)).T
        plot.hlines(rows, low, high, color=colour)
        plot.plot(value, rows, "o", color=colour, markersize=5)
    folder = os.path.commonpath([trace.lstrip("/").rpartition("/")[0] for trace in traces]) + "/"
    plot.set_yticks(range(len(traces)), [_short(trace.lstrip("/").removeprefix(folder)) for trace in traces])
    plot.set(xlabel=_plain(label), ylim=(len(traces) - 0.5, -0.5))
    plot.grid(axis="x", color="0.92")
    plot.set_axisbelow(True)
    if len(cases) > 1:
        _legend(figure, "", list(cases))
    return figure


def _draw(plot: Axes, where: Sequence[float], means: Sequence[Mean], colour: Any, *, is_joined: bool) -> None:
    order = np.argsort(where)
    x, y, margin = np.reshape(
        [(at, m.mean, m.margin or 0) for at, m in zip(where, means, strict=True)], (-1, 3)
    )[order].T
    plot.errorbar(x, y, margin, fmt="o-" if is_joined else "o", color=colour, capsize=3, markersize=5)


def _draw_values(plot: Axes, where: Sequence[float], means: Sequence[Mean], colour: Any) -> None:
    dots = np.reshape([(at, v) for at, mean in zip(where, means, strict=True) for v in mean.values], (-1, 2))
    beside = offset_copy(plot.transData, cast(Figure, plot.figure), x=7, units="points")
    plot.plot(*dots.T, ".", color=colour, alpha=0.45, markeredgewidth=0, transform=beside)


def _lay_out(plot: Axes, ticks: Sequence[Any]) -> Sequence[float]:
    """Where each value stands. Numbers that grow by factors get a logarithmic axis."""
    if not _is_numeric(ticks):
        is_crowded = sum(len(shown(tick)) + 2 for tick in ticks) > 50
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
        plot.set_xticks(range(len(ticks)), [_short(shown(tick)) for tick in ticks], **slant)
        plot.set_xlim(-0.5, len(ticks) - 0.5)
        return range(len(ticks))
    steps = np.diff(np.sort(ticks))
    if min(ticks) > 0 and max(ticks) >= 10 * min(ticks) and steps.max() > 4 * steps.min():
        plot.set_xscale("log")
        plot.xaxis.set_minor_locator(NullLocator())
    if len(ticks) <= _MOST_TICKS:
        plot.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    return ticks


def _keep_to_the_possible(plot: Axes, means: Sequence[Mean]) -> None:
    """From a few values, an interval can reach below zero, or above the whole."""
    if min(min(mean.values) for mean in means) >= 0:
        top = max(max(mean.mean + (mean.margin or 0), *mean.values) for mean in means) or 1
        if means[0].figure.endswith("_share") and max(max(mean.values) for mean in means) <= 1:
            top = min(top, 1)
        plot.set_ylim(-0.03 * top, 1.05 * top)


def _legend(figure: Figure, title: str, labels: Sequence[str]) -> None:
    plot = figure.axes[0]
    marks = [plot.plot([], [], "o", color=colour)[0] for colour in _colours(len(labels))]
    texts = [_plain(textwrap.fill(label, _LONGEST_LABEL)) for label in labels]
    figure.legend(marks, texts, title=_plain(title), loc="outside right upper", frameon=False)


def _colours(count: int) -> Sequence[Any]:
    return (
        COLOURS[:count] if count <= len(COLOURS) else list(colormaps["viridis"](np.linspace(0, 0.9, count)))
    )


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _short(text: str) -> str:
    return _plain(text if len(text) <= _LONGEST_LABEL else f"…{text[1 - _LONGEST_LABEL :]}")


def _plain(text: str) -> str:
    """Between dollar signs, Matplotlib would read TeX."""
    return text.replace("$", r"\$")
