"""One component of a reduced trace as integer levels, with what each Eve has of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..base import Floats, InputError, Ints
from ..keys import Distilled, Measurements, Reduced
from ..keys.quantizers import lattice_spacing
from ..keys.reduction import Findings
from ..keys.reduction.align import Aligner
from ..keys.reduction.measurements import is_complete, tame
from ..keys.series import fill_between, innovations, standardize
from .dbn import ALICE, BOB, MISSING

MOST_LEVELS = 256
MOST_EVES = 32
FEWEST_VALUES = 48
_LISTENER_LEVELS = 64
_MOST_COLUMNS = 64
_MOST_TABLED_COLUMNS = 6


@dataclass(frozen=True)
class Link:
    """One direction that an Eve hears."""

    parent: str
    """Who receives the same transmission."""
    levels: Ints
    strength: float
    """The correlation with Alice, of the values or of what is new in them, whichever is higher."""


@dataclass(frozen=True)
class Listener:
    links: Mapping[str, Link]
    """One or two, by the name of their chain."""
    columns: Floats
    """(rows, any): all that is worth a regression, without gaps, and with her links first."""
    further_levels: Sequence[Ints]
    """Of her next best columns, which get no chain."""
    presence: Floats
    """(rows,): the share of her links that have a value."""


@dataclass(frozen=True)
class Series:
    """Levels are (rows,), from zero, and `MISSING` where there is no value."""

    alice: Ints
    bob: Ints
    eves: Mapping[str, Listener]
    components: Floats
    """(rows, components): Alice's values, of which this series is the column `place`."""
    place: int
    is_as_measured: bool
    """Whether the levels are the radio's own, like integer RSSI, and not the key's quantizer's."""
    probes_per_row: float

    @property
    def levels(self) -> int:
        return int(self.alice.max()) + 1

    def links(self, eves: Sequence[str] | None = None) -> dict[str, Link]:
        chosen = self.eves if eves is None else eves
        return {name: link for eve in chosen for name, link in self.eves[eve].links.items()}

    def chains(self) -> dict[str, Ints]:
        return {ALICE: self.alice, BOB: self.bob} | {name: link.levels for name, link in self.links().items()}

    def parents(self) -> dict[str, str | None]:
        return {ALICE: None, BOB: ALICE, **{name: link.parent for name, link in self.links().items()}}


def split_series(distilled: Distilled, eves: Mapping[str, Sequence[str]], most: int) -> list[Series]:
    """The first `most` components. `eves` has the names of each Eve's columns, where they are known."""
    reduced = distilled.reduced
    assert reduced is not None
    if (reduced.alice.shape[1] > 1 or eves.keys() != reduced.eves.keys()) and not distilled.quantized:
        if np.any(np.nanmax(reduced.alice, axis=0) > np.nanmin(reduced.alice, axis=0)):
            raise InputError(f"nothing is left to analyse: {distilled.reason}")
        most = 1
    is_measured = is_complete(reduced.alice)
    if is_measured.sum() < FEWEST_VALUES:
        raise InputError(
            f"the trace holds only {is_measured.sum()} independent measurements of the channel, and at least "
            f"{FEWEST_VALUES} are needed; probe for longer, or move a node faster"
        )
    for name, heard in reduced.eves.items():
        if (rows := int(np.sum(is_measured & ~np.isnan(heard).all(axis=1)))) < FEWEST_VALUES:
            raise InputError(
                f"{name} has a value for only {rows} of Alice's probes, too few to tell what she knows; "
                "mend her log, or leave her out by naming the other Eves with --eve"
            )
    series = []
    for place in range(min(most, reduced.alice.shape[1])):
        own = reduced.alice[:, place]
        alice = _own_levels(own)
        is_as_measured = alice is not None
        if alice is None and distilled.quantized:
            symbols = np.where(np.isnan(own), np.nan, distilled.quantized.symbols[:, place])
            span = np.nanmax(symbols) - np.nanmin(symbols) + 1
            alice = _counted_from_zero(symbols, np.ceil(span / MOST_LEVELS))
        alice = _listener_levels(own) if alice is None else alice
        bob = reduced.bob[:, place]
        is_scalar = reduced.alice.shape[1] == 1
        listeners = {
            name: _listener(name, eves[name] if is_scalar else (), heard, own, bob)
            for name, heard in reduced.eves.items()
        }
        theirs, period = _listener_levels(bob), reduced.findings.probes_per_row
        series.append(Series(alice, theirs, listeners, reduced.alice, place, is_as_measured, period))
    return series


def unfiltered_series(
    grid: Measurements, distilled: Distilled, eves: Mapping[str, Sequence[str]]
) -> list[Series]:
    """An oversampled scalar as the radio reported it, if its levels are few. Filtering may hide a pattern."""
    period, alice, bob = distilled.findings.probes_per_row, tame(grid.alice), tame(grid.bob)
    if period == 1 or alice.shape[1] > 1 or _own_levels(alice[:, 0]) is None:
        return []
    aligner = Aligner(alice, bob, max(1, round(period / 2)))
    heard = {name: aligner.align(tame(own)).heard for name, own in grid.eves.items()}
    return split_series(Distilled(reduced=Reduced(alice, bob, heard, grid.is_paired, 0, Findings())), eves, 1)


def _listener(name: str, column_names: Sequence[str], heard: Floats, alice: Floats, bob: Floats) -> Listener:
    """`heard` has her columns in line with Alice's, and then the same again in Alice's unit."""
    width = heard.shape[1] // 2
    filled = standardize(fill_between(heard))
    with_alice, with_bob = (_strengths(filled[:, width:], end) for end in (alice, bob))
    with_alice[np.isnan(heard[:, :width]).all(axis=0)] = -1
    ranked = np.argsort(-with_alice, kind="stable")[: np.count_nonzero(with_alice >= 0)]
    links = {}
    for column in sorted(ranked[:2]):
        label = column_names[column] if len(column_names) == width else f"{name} (view {column + 1})"
        is_bobs = "from_alice" in label or ("from_bob" not in label and with_bob[column] > with_alice[column])
        links[label] = Link(BOB if is_bobs else ALICE, _listener_levels(heard[:, column]), with_alice[column])
    kept = ranked[: np.clip(len(heard) // 100, 2, _MOST_COLUMNS)]
    columns = filled[:, np.concatenate([kept + width, kept[:2]])]
    further = [_listener_levels(heard[:, column]) for column in ranked[2:_MOST_TABLED_COLUMNS]]
    return Listener(links, columns, further, np.mean(~np.isnan(heard[:, ranked[:2]]), axis=1))


def _strengths(columns: Floats, end: Floats) -> Floats:
    values = standardize(fill_between(end[:, None]))[:, 0] @ columns
    news = np.array([innovations(column) for column in columns.T]) @ innovations(end)
    return np.asarray(np.maximum(np.abs(values), np.abs(news)) / len(end))


def _own_levels(values: Floats) -> Ints | None:
    """The levels of a radio that reports only a few."""
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    spacing = lattice_spacing(present) or float(np.all(distinct == np.rint(distinct)))
    if len(distinct) and spacing and np.ptp(distinct) / spacing < MOST_LEVELS - 0.5:
        return _counted_from_zero(np.rint((values - distinct[0]) / spacing), 1)
    if len(distinct) <= min(MOST_LEVELS, len(present) / 2):
        return np.where(np.isnan(values), MISSING, np.searchsorted(distinct, values))
    return None


def _listener_levels(values: Floats) -> Ints:
    own = _own_levels(values)
    if own is not None:
        return own
    return _counted_from_zero(
        values, float(np.nanmax(values) - np.nanmin(values)) / (_LISTENER_LEVELS - 1) or 1
    )


def _counted_from_zero(values: Floats, step: float) -> Ints:
    return np.asarray(np.nan_to_num((values - np.nanmin(values)) // step, nan=MISSING), int)
