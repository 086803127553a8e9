"""The report's figures. Those of the trace and the mixture follow the paper's Figs. 8 to 10."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ..base import Floats, Ints
from ..traces.page import COLOURS, new_figure
from .checks import MixtureFit, correlation
from .dbn import ALICE, BOB, MISSING
from .entropy import MIXER_HITS, MODEL, MODEL_HITS, Assessment, Estimate
from .result import Analysis
from .series import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

EXCERPT_ROWS = 120
_MEANS = 60
_FEWEST_ROWS_A_MEAN = 50
_MOST_CHAINS = 14


def traces(series: Series, ranked: Sequence[str]) -> "Figure":
    """It shows no more of the trace than a short excerpt and long means."""
    figure = new_figure(9, 3.4)
    near, far = figure.subplots(1, 2, width_ratios=(3, 2))
    chains, links = series.chains(), series.links(ranked[:1])
    strongest = sorted(links, key=lambda name: links[name].strength)[-1:]
    first = np.flatnonzero(series.alice != MISSING)[np.sum(series.alice != MISSING) // 2]
    rows = np.arange(first, min(first + EXCERPT_ROWS, first + len(series.alice) // 10, len(series.alice)))
    parts = np.array_split(
        np.arange(len(series.alice)), np.clip(len(series.alice) // _FEWEST_ROWS_A_MEAN, 1, _MEANS)
    )
    for place, name in enumerate((ALICE, BOB, *strongest)):
        values = np.ma.masked_equal(chains[name], MISSING)
        scores = (values - values.mean()) / (values.std() or 1)
        near.plot(rows, scores[rows], label=_literal(name), linewidth=1.2, zorder=5 - place)
        means = [np.ma.filled(scores[part].mean(), np.nan) for part in parts]
        far.plot([part.mean() for part in parts], means, ".-", linewidth=1.2, markersize=3, zorder=5 - place)
    near.set(xlabel="Row", ylabel="Standard deviations from the mean", title="An excerpt")
    far.set(xlabel="Row", title=f"Means of {len(parts[0]):,} rows")
    for axes in (near, far):
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def correlations(
    series: Series, ranked: Sequence[str], autocorrelation: Floats, coherence: float | None
) -> "Figure":
    figure = new_figure(9, 4.4)
    square, lags = figure.subplots(1, 2, width_ratios=(3, 2))
    chains, names = series.chains(), [ALICE, BOB, *series.links(ranked)][:_MOST_CHAINS]
    values = [_with_nan(chains[name]) for name in names]
    matrix = np.array([[correlation(first, second) for second in values] for first in values])
    square.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1)
    for (row, column), value in np.ndenumerate(matrix):
        colour = "white" if abs(value) > 0.6 else "black"
        size = min(10, 80 / len(names))
        square.text(column, row, f"{value:z.2f}", ha="center", va="center", color=colour, size=size)
    labels = [_literal(name) for name in names]
    square.set_xticks(range(len(names)), labels, rotation=40, ha="right", rotation_mode="anchor", size=8)
    square.set_yticks(range(len(names)), labels, size=8)
    square.set(title="Pearson correlation")
    shown = autocorrelation[: max(12, round(8 * (coherence or len(autocorrelation))))]
    lags.plot(shown, ".-" if len(shown) < 60 else "-")
    lags.axhline(0.5, color="grey", linestyle=":")
    lags.set(xlabel="Lag in probes", title="Alice's autocorrelation", ylim=(min(shown.min(), 0) - 0.05, 1.05))
    return figure


def mixture(fit: MixtureFit) -> "Figure":
    figure = new_figure(9, 5.2)
    (scores, density), (classes, weights) = figure.subplots(2, 2)
    order = np.argsort(fit.mixture.means)
    parts, levels = (fit.mixture.weights[:, None] * fit.mixture.masses)[order], np.arange(len(fit.histogram))
    colours = [(*COLOURS, "#777777", "#882255")[place] for place in range(len(parts))]
    scores.plot(np.arange(len(fit.bic)) + 1, np.array(fit.bic) - min(fit.bic), "o-")
    scores.set(xlabel="Components", ylabel="BIC above the lowest", xticks=np.arange(len(fit.bic)) + 1)
    scores.set_yscale("symlog", linthresh=10)
    scores.set_ylim(-2, 2 * max(np.ptp(fit.bic), 5))
    density.bar(levels, fit.histogram / fit.histogram.sum(), 1, color="#d5dae1", label="measured")
    density.plot(levels, parts.sum(axis=0), color="black", label="mixture")
    density.set(xlabel="Alice's level, from her lowest", ylabel="Probability")
    density.legend(frameon=False)
    for part, colour in zip(parts, colours, strict=True):
        density.plot(levels, part, color=colour, linewidth=0.9)
    classes.stackplot(levels, parts / parts.sum(axis=0), colors=colours)
    classes.set(xlabel="Alice's level, from her lowest", ylabel="P(component | level)", ylim=(0, 1))
    weights.bar(np.arange(len(parts)) + 1, fit.mixture.weights[order], color=colours)
    weights.set(xlabel="Component", ylabel="Weight", xticks=np.arange(len(parts)) + 1)
    return figure


def entropies(assessment: Assessment) -> "Figure":
    figure = new_figure(9, 3.7)
    by_eves, by_order = figure.subplots(1, 2, sharey=True)
    ranked = assessment.ranked
    for method, colour in zip((MODEL, MODEL_HITS, MIXER_HITS), COLOURS, strict=False):
        own = [finding for finding in assessment.findings if finding.method == method]
        nested = {
            len(f.eves): f.next_probe for f in own if f.eves == ranked[: len(f.eves)] and (f.order or 1) == 1
        }
        _with_intervals(by_eves, nested, colour, method)
        _with_intervals(
            by_order, {f.order: f.next_probe for f in own if f.eves == ranked and f.order}, colour
        )
    lowest = [assessment.lowest(ranked[:size]).per_probe.bits for size in sorted(nested)]
    by_eves.plot(sorted(nested), lowest, "_--", color="black", markersize=12, label="reported")
    by_order.axhline(lowest[-1], color="black", linestyle="--")
    by_eves.set(xlabel="Eves, the strongest first", ylabel="Min-entropy, bits a row", xticks=sorted(nested))
    by_order.set(xlabel="Markov order, against all the Eves", xticks=range(1, assessment.order + 1))
    by_eves.set_ylim(0, 1.1 * max(by_eves.get_ylim()[1], 0.1))
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def key_lengths(analysis: Analysis) -> "Figure":
    figure = new_figure(9, 3)
    axes, assumed = figure.subplots(), analysis.keys.eve_correlation
    axes.plot(list(analysis.key_bits), list(analysis.key_bits.values()), "o-", clip_on=False)
    axes.axvline(assumed, color="grey", linestyle=":", label=f"assumed here: {assumed:g}")
    axes.set(xlabel="The declared Eve's correlation", ylabel="Key, bits", xlim=(0, 1))
    axes.set_ylim(0, 1.1 * max(*analysis.key_bits.values(), 8))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.legend(frameon=False)
    return figure


def _with_intervals(axes: "Axes", found: dict[int, Estimate | None], colour: str, label: str = "") -> None:
    if points := sorted((place, e.bits, e.low_bits, e.high_bits) for place, e in found.items() if e):
        places, bits, low, high = np.array(points).T
        axes.errorbar(
            places, bits, np.abs([bits - low, high - bits]), fmt="o-", color=colour, label=label, ms=4
        )


def _with_nan(levels: Ints) -> Floats:
    return np.where(levels == MISSING, np.nan, levels)


def _literal(name: str) -> str:
    """Matplotlib would take dollar signs in a column's name for mathematics."""
    return name[:24].replace("$", r"\$")
