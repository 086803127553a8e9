"""A sweep's two tidy tables: a row for each point, and a row for each mean with its confidence interval."""

import functools
import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyarrow import parquet
from scipy import special

from ...traces.run.files import replace_whole
from ...traces.writing import table_of_records
from ..journal import replace_csv
from .job import Result
from .journal import SweepJournal
from .plan import Sweep

POINTS, MEANS = "points.csv", "means.csv"
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Mean:
    """Of one figure at one place in the grid, over the seeds or traces that have it."""

    place: dict[str, Any]
    figure: str
    values: Sequence[float]

    @functools.cached_property
    def mean(self) -> float:
        """Taken about the first value, so that equal values have no deviation from rounding."""
        first = self.values[0]
        return first + math.fsum(value - first for value in self.values) / len(self.values)

    @functools.cached_property
    def deviation(self) -> float | None:
        squares = math.fsum((value - self.mean) ** 2 for value in self.values)
        return math.sqrt(squares / (len(self.values) - 1)) if len(self.values) > 1 else None

    @property
    def margin(self) -> float | None:
        """Half the width of Student's interval. One value gives none."""
        if self.deviation is None:
            return None
        count = len(self.values)
        return float(special.stdtrit(count - 1, (1 + CONFIDENCE) / 2)) * self.deviation / math.sqrt(count)

    def row(self) -> dict[str, Any]:
        margin = self.margin
        low, high = (None, None) if margin is None else (self.mean - margin, self.mean + margin)
        figures = {"n": len(self.values), "mean": self.mean, "sd": self.deviation, "low": low, "high": high}
        return self.place | {"figure": self.figure} | figures


def rows_of(sweep: Sweep, results: Mapping[str, Result], kept: str) -> list[dict[str, Any]]:
    rows = []
    for point in sweep.points:
        result = results.get(point.key, Result())
        status = "failed" if result.error else "done" if point.key in results else "left"
        notes = {
            "error": result.error,
            "reason": result.reason,
            "cautions": " ".join(result.cautions) or None,
        }
        folder = {"folder": f"{kept}/{result.folder}"} if result.folder else {}
        rows.append(point.values | {"status": status} | notes | folder | result.figures)
    return rows


def means_of(sweep: Sweep, results: Mapping[str, Result]) -> list[Mean]:
    """In the grid's order."""
    places: dict[str, tuple[dict[str, Any], dict[str, list[float]]]] = {}
    for point in sweep.points:
        place = {axis: point.values[axis] for axis in sweep.axes}
        _, figures = places.setdefault(repr(place), (place, defaultdict(list)))
        for name, value in results.get(point.key, Result()).figures.items():
            figures[name].append(value)
    return [Mean(place, *figure) for place, figures in places.values() for figure in figures.items()]


def write_tables(folder: Path, rows: Sequence[Mapping[str, Any]], means: Sequence[Mean]) -> None:
    points = table_of_records(rows).replace_schema_metadata(
        {"plsbench_sweep_format": str(SweepJournal.FORMAT)}
    )
    replace_csv(folder / POINTS, points)
    replace_csv(folder / MEANS, table_of_records([mean.row() for mean in means]))
    content = io.BytesIO()
    parquet.write_table(points, content)
    replace_whole((folder / POINTS).with_suffix(".parquet"), content.getbuffer())
