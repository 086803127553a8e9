"""Distilling a key from recorded arrays, with both ends in one process."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ..base import Flags, Floats, Ints
from . import reasons
from .count import Count, Source, count_surprisal
from .figures import Likeness, compare
from .ledger import Ledger
from .protocol import AliceEnd, BobEnd, discuss
from .quantizers import Quantizer, quantize_columns
from .reconciliation import BlockView, Discloser, Estimate, ModelOfAlice, reconcile_as_bob
from .reduction import Findings, Measurements, Reduced, reduce
from .selection import is_uneven, select_busy
from .series import fill_between, standardize
from .settings import KeySettings

_BLOCK_SYMBOLS = 2**18
_FIT_BITS = 48  # a component's gain, offset and noise, as three half-precision numbers
_FINEST_NOISE = 2.0**-11  # of a component's spread


@dataclass(frozen=True)
class Quantized:
    source: Source
    """Alice's side, ready to be counted."""
    estimate: Estimate
    """Bob's side."""
    public_bits: float

    @property
    def symbols(self) -> Ints:
        return self.source.levels.symbols


@dataclass(frozen=True)
class Agreement:
    alice_key: bytes = field(default=b"", repr=False)
    bob_key: bytes = field(default=b"", repr=False)
    ledger: Ledger = field(default_factory=Ledger)
    transcripts: list[list[bytes]] = field(default_factory=list, repr=False)
    """What was said, block by block."""


@dataclass(frozen=True)
class Distilled(Agreement):
    probes: int = 0
    """Rows with a value for Alice and for Bob."""
    reason: str | None = None
    """Why there is no key."""
    findings: Findings = field(default_factory=Findings)
    components: int = 0
    predictor: str | None = None
    worst_eve: str | None = None
    bob: Likeness | None = None
    eves: Mapping[str, Likeness] = field(default_factory=dict)
    reduced: Reduced | None = field(default=None, repr=False)
    """This and the next two are the stages on the way, as far as they were reached."""
    quantized: Quantized | None = field(default=None, repr=False)
    count: Count | None = field(default=None, repr=False)

    @property
    def secret_bits(self) -> int:
        return self.ledger.key


def distill(
    alice: ArrayLike,
    bob: ArrayLike,
    eve: ArrayLike | Mapping[str, ArrayLike] | None = None,
    *,
    times: ArrayLike | None = None,
    settings: KeySettings | None = None,
    quantizer: Quantizer | None = None,
) -> Distilled:
    """All five steps, on arrays of shape (rows,) or (rows, columns) with NaN for a missing value."""
    settings = settings or KeySettings()
    measurements = Measurements.of(alice, bob, eve, times)
    reduced = reduce(measurements)
    result = Distilled(probes=int(measurements.is_paired.sum()), findings=reduced.findings, reduced=reduced)
    if reason := _hopeless(reduced, result.probes):
        return replace(result, reason=reason)

    quantized = quantize(reduced, quantizer or settings.build_quantizer())
    used = quantized.source.used
    if not used.any():
        return replace(result, reason=reasons.NOTHING_KEPT)
    count = count_surprisal(quantized.source, settings)
    agreement = agree(quantized, count)
    likeness = compare(quantized.symbols, quantized.estimate.position, used)
    return replace(
        result,
        **vars(agreement),
        reason=None if agreement.alice_key else _explain(quantized, count, likeness, result),
        components=used.shape[1],
        predictor=count.predictor,
        worst_eve=count.worst_eve,
        quantized=quantized,
        count=count,
        bob=likeness,
        eves={name: _eve_likeness(quantized, heard) for name, heard in reduced.eves.items()},
    )


def quantize(reduced: Reduced, quantizer: Quantizer) -> Quantized:
    """Quantize Alice's values, and map Bob's onto the scale of her symbols."""
    rows = reduced.usable
    centres = [np.quantile(end[rows], 0.5, axis=0, method="nearest") for end in (reduced.alice, reduced.bob)]
    alice, bob = reduced.alice - centres[0], reduced.bob - centres[1]
    own_spread, bob_spread = alice[rows].std(axis=0), bob[rows].std(axis=0)
    errors = np.abs(alice[rows] - _fit(bob, alice, rows)[rows])
    # The calm rows set the step, as long as that does not make it far finer than the others need.
    typical = np.sqrt(np.mean(errors**2, axis=0))
    noise = np.clip(1.8 * np.median(errors, axis=0), typical / 4, typical)
    relative_noise = np.maximum(noise / np.where(own_spread > 0, own_spread, 1), _FINEST_NOISE)
    own = quantize_columns(quantizer, alice, relative_noise * np.where(own_spread > 0, own_spread, 1))
    theirs = quantize_columns(quantizer, bob, relative_noise * np.where(bob_spread > 0, bob_spread, 1))
    used = rows[:, None] & own.keep & theirs.keep
    position = _fit(fill_between(np.where(np.isnan(bob), np.nan, theirs.position)), own.position, rows)
    spread = np.std((own.position - position)[rows], axis=0).astype(np.float16).astype(float)
    is_lost = np.isnan(reduced.alice[:, 0]) | np.isnan(reduced.bob[:, 0])
    public = np.stack([np.roll(is_lost, 1), np.roll(is_lost, -1)], axis=1) * 1.0 if is_lost.any() else None
    return Quantized(
        Source(
            reduced.alice, replace(own, bounds=own.bounds + centres[0][:, None]), used, reduced.eves, public
        ),
        Estimate(position, spread),
        reduced.public_bits + _FIT_BITS * alice.shape[1],
    )


def _fit(inputs: Floats, targets: Floats, rows: Flags) -> Floats:
    """Each column of `targets` as a line in that of `inputs`, with coefficients short enough to publish."""
    scaled = standardize(inputs, rows)
    size = 2.0 ** np.ceil(np.log2(np.abs(targets[rows]).max(axis=0) + 1e-300))
    gain, offset = np.mean(scaled[rows] * targets[rows], axis=0), targets[rows].mean(axis=0)
    return np.asarray(size * ((gain / size).astype(np.float16) * scaled + (offset / size).astype(np.float16)))


def reconcile(symbols: Ints, estimate: Estimate, used: Flags | None = None) -> tuple[Ints, Ledger]:
    """Reconciliation alone: Bob's copy of Alice's symbols (rows, components), and what it disclosed.

    Symbols that are not `used` come back as zero. A false match is rare, and only `agree` catches it.
    """
    discloser = Discloser(symbols, np.ones(symbols.shape, bool) if used is None else used)
    view = BlockView(estimate, discloser.layout, ModelOfAlice())
    alice, bob = discloser.reconcile(), reconcile_as_bob(view)
    next(alice)
    with contextlib.suppress(StopIteration):
        request = next(bob)
        while True:
            request = bob.send(alice.send(request))
    return np.where(view.layout.used, view.symbols + view.layout.offer.lowest, 0), discloser.ledger


def agree(quantized: Quantized, count: Count) -> Agreement:
    """Reconcile, amplify and confirm, in blocks small enough for the hash to be quick."""
    symbols, estimate, public_bits = quantized.symbols, quantized.estimate, quantized.public_bits
    if is_uneven(count.entropy, count.used):
        busy, choice_bits = select_busy(
            count.entropy, count.surprisal, count.given(estimate.position), count.used
        )
        count, public_bits = replace(count, used=busy), public_bits + choice_bits
    used = count.used
    blocks = -(-used.size // _BLOCK_SYMBOLS)
    bounds = np.linspace(0, len(used), blocks + 1).astype(int)
    model, total = ModelOfAlice(), Agreement()
    for rows in map(slice, bounds, bounds[1:]):
        if not used[rows].any():
            continue
        credit = count.credit(rows) + Ledger(parameters=public_bits)
        alice = AliceEnd(symbols[rows], used[rows], credit, is_training=not total.alice_key)
        bob = BobEnd(Estimate(estimate.position[rows], estimate.spread), model)
        transcript = discuss(alice, bob)
        total = Agreement(
            total.alice_key + alice.key,
            total.bob_key + bob.key,
            total.ledger + alice.ledger,
            [*total.transcripts, transcript],
        )
    return total


def _hopeless(reduced: Reduced, probes: int) -> str | None:
    findings, rows = reduced.findings, reduced.usable
    if findings.is_sinusoids and findings.copied_rows < probes / 2:
        return reasons.SINUSOIDS
    if findings.lost_eve:
        return reasons.EVE_LOST.format(eve=findings.lost_eve)
    if rows.sum() < 8:
        if findings.rows_without_eve > probes / 2:
            return reasons.EVE_MISSING.format(share=findings.rows_without_eve / probes)
        return reasons.STATIC if findings.copied_rows < probes / 2 else reasons.REPEATED
    if not all(np.ptp(end[rows], axis=0).any() for end in (reduced.alice, reduced.bob)):
        return reasons.STATIC
    return None


def _explain(quantized: Quantized, count: Count, bob: Likeness, result: Distilled) -> str:
    findings = result.findings
    if findings.bob_shift_rows:
        return reasons.OUT_OF_STEP.format(rows=findings.bob_shift_rows)
    if findings.rows_without_eve > 0.9 * result.probes:
        return reasons.EVE_MISSING.format(share=findings.rows_without_eve / result.probes)
    if findings.copied_rows > 0.9 * result.probes:
        return reasons.REPEATED
    noise_bits = float(count.given(quantized.estimate.position).sum())
    return reasons.explain_shortfall(count, count.credit(), bob.correlation, noise_bits)


def _eve_likeness(quantized: Quantized, heard: Floats) -> Likeness:
    """For each component, Eve's best single column, stretched to the spread of Alice's symbols."""
    used = quantized.source.used
    rows = used.any(axis=1)
    symbols = quantized.symbols[rows]
    columns = standardize(fill_between(heard)[rows])
    correlations = columns.T @ standardize(symbols.astype(float))
    best = np.abs(correlations).argmax(axis=0)
    view = columns[:, best] * np.sign(correlations[best, np.arange(len(best))])
    return compare(symbols, symbols.mean(axis=0) + symbols.std(axis=0) * view, used[rows])
