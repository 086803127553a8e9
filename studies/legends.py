"""The legend that the studies' wide figures share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def legend_below(axes: "Axes", columns: int = 6) -> None:
    """One panel's labels, under the whole figure."""
    axes.figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False
    )
