"""Reducing a recorded trace, of which nothing is known beforehand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ...base import Flags, Floats
from ..lines import fit_lines
from ..series import fill_gaps, standardize
from .align import Aligner
from .bandwidth import Cliff, as_power
from .components import WEAKEST_CORRELATION, choose_columns, count_freedom, find_basis, needs_basis
from .copies import is_copy, is_replay
from .lags import bob_lags
from .measurements import Measurements, is_complete, tame
from .offsets import Findings, cliff_and_stride, summarize_offsets
from .paths import is_sum_of_sinusoids
from .resample import HALF_WIDTH_ROWS, lowpass_rows, share_present

_FEWEST_USABLE = 32
_CHOICE_BITS = 16  # the rate of rows and the domain


@dataclass(frozen=True)
class Reduced:
    """Arrays are (rows, columns) on an even grid of time, with NaN for a missing value."""

    alice: Floats
    bob: Floats
    eves: Mapping[str, Floats]
    usable: Flags
    """(rows,): the rows that may go into the key."""
    public_bits: float
    """The length of the choices, made from the data, that both ends must know."""
    findings: Findings


def reduce(measurements: Measurements) -> Reduced:
    grid = measurements.on_grid()
    copies = is_copy(grid.alice, grid.bob)
    alice, bob = tame(grid.alice), tame(grid.bob)
    alice[~is_complete(alice)] = np.nan
    is_paired = grid.is_paired & ~copies
    if is_paired.sum() < _FEWEST_USABLE:
        return Reduced(alice, bob, {}, np.zeros_like(copies), 0, Findings(int(copies.sum())))

    cliff, stride = cliff_and_stride(alice, bob, is_paired)
    is_measured = is_paired.copy()
    copies |= is_paired & is_replay(alice[:, 0], stride)
    if grid.eves:  # she heard the replay too, and so knows the original better than her one row shows
        copies |= is_paired & is_replay(alice[::-1, 0], stride)[::-1]
    is_paired &= ~copies
    aligner = Aligner(alice, bob, stride)
    alignments = {name: aligner.align(tame(heard)) for name, heard in grid.eves.items()}
    eves = {name: alignment.heard for name, alignment in alignments.items()}
    usable = np.logical_and.reduce([is_paired, *map(is_complete, eves.values())])
    findings = replace(
        summarize_offsets(bob_lags(alice, bob, stride), [a.largest_shift for a in alignments.values()]),
        copied_rows=int(copies.sum()),
        rows_without_eve=int((is_paired & ~usable).sum()),
        lost_eve=next((name for name, alignment in alignments.items() if alignment.is_lost), None),
        is_sinusoids=is_sum_of_sinusoids(
            alice, is_measured, 1 / cliff.edge if cliff else 1, has_replay=copies.mean() > 0.05
        ),
    )
    if usable.sum() < _FEWEST_USABLE or findings.lost_eve or findings.is_sinusoids:
        return Reduced(alice, bob, eves, np.zeros_like(usable), 0, findings)

    # Bob loses the rows that Eve lacks, so that he is never better informed than she is.
    reduced = Reduced(alice, np.where(usable[:, None], bob, np.nan), eves, usable, _CHOICE_BITS, findings)
    spaced = np.flatnonzero(usable)[:: round(1 / cliff.edge) if cliff else 1]
    freedom = count_freedom(alice[spaced], bob[spaced])
    if cliff:
        reduced = _decimate(reduced, cliff)
    return (
        _select_components(reduced, freedom) if alice.shape[1] > 1 and reduced.usable.sum() >= 8 else reduced
    )


def _decimate(reduced: Reduced, cliff: Cliff) -> Reduced:
    period = 1 / cliff.edge
    centres = np.arange(HALF_WIDTH_ROWS * period, len(reduced.usable) - HALF_WIDTH_ROWS * period, period)
    # Where most probes were lost, a row would be mostly the interpolation's invention.
    usable = share_present(reduced.usable, centres, period) >= min(0.3, reduced.usable.mean())

    def decimated(table: Floats) -> Floats:
        power = _without_gaps(as_power(table, cliff.domain), reduced.usable)
        return np.where(usable[:, None], lowpass_rows(power, centres, period), np.nan)

    return Reduced(
        decimated(reduced.alice),
        decimated(reduced.bob),
        {name: decimated(heard) for name, heard in reduced.eves.items()},
        usable,
        reduced.public_bits,
        replace(reduced.findings, probes_per_row=period),
    )


def _without_gaps(table: Floats, is_present: Flags) -> Floats:
    """Both ends would make the same error in filling a gap in a sinusoid, and it would pass for entropy."""
    if is_present.all():
        return table
    lines = np.stack([fit_lines(column, ~is_present) for column in table.T], axis=1)
    return lines + fill_gaps(table - lines, is_present)


def _select_components(reduced: Reduced, freedom: int) -> Reduced:
    rows = np.flatnonzero(reduced.usable)
    width = reduced.alice.shape[1]
    if not needs_basis(reduced.alice):
        columns = choose_columns(reduced.alice[rows], reduced.bob[rows], freedom)
        alice, bob = reduced.alice[:, columns], reduced.bob[:, columns]
        return replace(reduced, alice=alice, bob=bob, public_bits=reduced.public_bits + width)

    # The basis is public, so it comes from rows that stay out of the key.
    spent = rows[:: int(np.clip(len(rows) // (4 * width), 5, 50))]
    alice, bob = standardize(reduced.alice, rows), standardize(reduced.bob, rows)
    basis = find_basis(alice[spent], bob[spent], freedom)
    basis = basis @ _separating_noise(alice[spent] @ basis, bob[spent] @ basis)
    usable = reduced.usable.copy()
    usable[spent] = False
    eves = {}
    for name, heard in reduced.eves.items():
        views = np.split(standardize(heard, rows), range(width, heard.shape[1], width), axis=1)
        eves[name] = (
            np.hstack([view @ basis for view in views]) if heard.shape[1] % (2 * width) == 0 else heard
        )
    return Reduced(alice @ basis, bob @ basis, eves, usable, reduced.public_bits + 5, reduced.findings)


def _separating_noise(alice: Floats, bob: Floats) -> Floats:
    """A change of basis after which the ends' disagreements in different components are uncorrelated.

    Bob decodes each component by itself. A receiver's gain control scales a whole row, and he would pay for
    that one error again in every component. This gathers it into one, which is dropped if it is all noise.
    """
    sums, differences = ((pair.T @ pair) / len(pair) for pair in (alice + bob, alice - bob))
    ridge = (1e-9 * np.trace(sums) + 1e-300) * np.eye(len(sums))
    ratios, vectors = linalg.eigh(sums, differences + ridge)
    is_shared = (ratios - 1) / (ratios + 1) > WEAKEST_CORRELATION
    is_shared[-1] = True
    return np.asarray((vectors / np.linalg.norm(vectors, axis=0))[:, is_shared][:, ::-1])
