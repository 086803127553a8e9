"""The study's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...base import Floats
from ...traces.page import COLOURS, new_figure
from ..legends import legend_below
from .trials import NAMES, Trial, best_test

_HONEST, _ATTACKED = COLOURS[:2]
_STYLES: dict[str, dict[str, Any]] = {
    "network": {"color": COLOURS[0], "linewidth": 3.5},
    "svm": {"color": COLOURS[4]},
    "kmeans": {"color": COLOURS[3]},
    "energy": {"color": "black", "linestyle": "--", "linewidth": 1},
    "keyed": {"color": COLOURS[2], "linewidth": 2.5},
}
_LABELS = NAMES | {"energy": "Energy test", "keyed": "Keyed pilot"}

Curve = tuple[Floats, Floats]
Rows = Sequence[Mapping[str, float]]


def decision_regions(trial: Trial) -> Figure:
    figure, train = new_figure(9, 3.6), trial.train
    sides = np.linspace(0, 1.05 * train.features.max(axis=0), 150).T
    grid = np.stack(np.meshgrid(*sides), axis=-1)
    panels = figure.subplots(1, 3, sharey=True)
    for axes, kind in zip(panels, ("kmeans", "svm", "network"), strict=True):
        scores = trial.detectors[kind](grid.reshape(-1, 2)).reshape(grid.shape[:2])
        axes.contourf(*sides, scores, levels=[0, np.inf], colors=[_ATTACKED], alpha=0.15)
        axes.scatter(*train.features[~train.is_attacked].T, s=8, color=_HONEST, label="No attack")
        axes.scatter(*train.features[train.is_attacked].T, s=10, color=_ATTACKED, marker="^", label="Attack")
        axes.axvline(best_test(trial.uplink).threshold, label="The optimum's threshold", **_STYLES["energy"])
        axes.set(xlabel="MEAN", title=f"{NAMES[kind]}: {trial.accuracies()[kind]:.1%}")
    panels[0].set_ylabel("RATIO")
    legend_below(panels[0])
    return figure


def cluster_indices(rows: Rows) -> Figure:
    figure = new_figure(9, 3.2)
    titles = {"sse": "SSE", "silhouette": "Silhouette", "calinski_harabasz": "Calinski-Harabasz"}
    panels = figure.subplots(1, len(titles))
    for axes, (index, title) in zip(panels, titles.items(), strict=True):
        for count in sorted({row["n"] for row in rows}):
            looks, values = _columns([row for row in rows if row["n"] == count], "looks", index)
            axes.plot(looks, values, marker="o", label=f"n = {count:,}")
        axes.set(xlabel="T", xticks=looks, title=title, ylim=(0, None if index != "silhouette" else 1))
    legend_below(panels[0])
    return figure


def roc_curves(curves: Mapping[float, Mapping[str, Curve]]) -> Figure:
    """By Eve's power, then by detector: false alarms and detections."""
    figure = new_figure(9, 3.4)
    panels = figure.subplots(1, len(curves), sharey=True)
    for axes, (eve_db, by_kind) in zip(panels, curves.items(), strict=True):
        for kind, curve in by_kind.items():
            axes.semilogx(*curve, label=_LABELS[kind], **_STYLES[kind])
        axes.set(xlim=(1e-3, 1), ylim=(0, 1.02), xlabel="False alarms", title=f"Eve at {eve_db:g} dB")
    panels[0].set_ylabel("Detection")
    legend_below(panels[0])
    return figure


def sweeps(detection: Rows, false_alarms: Rows) -> Figure:
    figure = new_figure(9, 3.8)
    left, right = figure.subplots(1, 2)
    for kind in ("energy", "keyed"):
        left.plot(*_columns(detection, "eve_db", kind), marker="o", **_STYLES[kind])
    for kind in ("network", "energy", "keyed"):
        curve = _columns(false_alarms, "gain_db", kind)
        right.plot(*curve, marker="o", label=_LABELS[kind], **_STYLES[kind])
    left.set(xlabel="Eve's power over a user's, dB", ylabel="Detection")
    right.set(
        xlabel="The users' gain, dB, with no Eve", ylabel="False alarms", yscale="log", ylim=(1e-4, 1.5)
    )
    legend_below(right)
    return figure


def _columns(rows: Rows, *names: str) -> list[list[float]]:
    return [[row[name] for row in rows] for name in names]
