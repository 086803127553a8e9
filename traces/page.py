"""A report: one HTML file that needs no other, with each figure also saved as PDF. All text stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which readers with any kind of colour vision tell apart."""

_DOTS_PER_INCH = 150
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def new_figure(width_in: float = 8.0, height_in: float = 3.6) -> "Figure":
    """In the look that all reports share. It needs no display."""
    from matplotlib import rcParams
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    rcParams["axes.prop_cycle"] = cycler(color=COLOURS)
    rcParams["axes.spines.top"] = rcParams["axes.spines.right"] = False
    rcParams["pdf.fonttype"] = 42  # publishers refuse Type 3 fonts
    return Figure((width_in, height_in), layout="constrained")


class Page:
    def __init__(self, folder: Path, title: str) -> None:
        self._folder, self._title = folder, title
        self._verdict, self._parts = "", list[str]()

    def verdict(self, text: str) -> None:
        """It leads the page, whenever it is added."""
        self._verdict += f'<p class="verdict">{escape(text)}</p>'

    def heading(self, text: str) -> None:
        self._parts.append(_element("h2", text))

    def paragraph(self, text: str) -> None:
        self._parts.append(_element("p", text))

    def code(self, text: str) -> None:
        self._parts.append(_element("pre", text))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [_row("th", header), *(_row("td", row) for row in rows)]
        self._parts.append(f'<div class="table"><table>{"".join(lines)}</table></div>')

    def figure(self, figure: "Figure", name: str, caption: str) -> None:
        """It is also saved as `NAME.pdf`."""
        figure.savefig(self._folder / f"{name}.pdf")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH)
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        image = f'<img src="{source}" alt="{escape(name)}">'
        self._parts.append(f"<figure>{image}{_element('figcaption', caption)}</figure>")

    def extend(self, other: "Page") -> None:
        self._parts += other._parts

    def save(self, name: str = "report.html") -> Path:
        style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f"{_element('title', self._title)}<style>{style}</style>"
        )
        path = self._folder / name
        parts = [head, _element("h1", self._title), self._verdict, *self._parts, "</html>"]
        path.write_text("\n".join(parts), "utf-8")
        return path


def _element(tag: str, content: object) -> str:
    return f"<{tag}>{escape(str(content))}</{tag}>"


def _row(tag: str, cells: Sequence[object]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"
