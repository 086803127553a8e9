"""Gathering what the count needs for one live block: Alice's rows, their history, and each Eve's view."""

from collections.abc import Mapping
from dataclasses import astuple

import numpy as np

from ..base import Flags, Floats
from ..keys import KeySettings, Levels, Source, reasons
from ..keys.messages import unpack
from ..keys.quantizers import quantize_columns
from ..keys.reduction import reduce_fading
from ..keys.series import standardize
from .messages import Heard
from .planner import Block
from .probe_log import ProbeLog
from .settings import BOB, SENDERS

_LEAST_COVERAGE = 0.25
_EVE_COVERAGE_SHORTFALL = 0.15
_FEWEST_ROWS = 12
_UNINFORMED_CORRELATION = 0.35


def gather(
    block: Block, log: ProbeLog, heard: Heard, eve_logs: Mapping[str, ProbeLog], keys: KeySettings
) -> tuple[Source, str | None]:
    """The source to count, and the reason if too little of it can be used."""
    plan, history = block.plan, block.history_rows
    values, own_coverage = reduce_fading(log.powers(BOB, block.context), plan, history)
    bob_coverage = np.pad(np.frombuffer(heard.coverage, np.uint8) / 255, (history, 0), "mean")
    vouched = {"Alice": own_coverage >= _LEAST_COVERAGE, "Bob": bob_coverage >= _LEAST_COVERAGE}
    eves = {}
    for eve, eve_log in eve_logs.items():
        views = [reduce_fading(eve_log.powers(sender, block.context), plan, history) for sender in SENDERS]
        eves[eve] = np.hstack([rows for rows, _ in views])
        vouched[eve] = np.all([_is_accounted_for(values, *view, bob_coverage) for view in views], axis=0)

    # The block is quantized by itself, as Bob does it, since a baseline's thresholds depend on the values.
    quantizer, noise = keys.build_quantizer(), np.full(values.shape[1], plan.noise)
    parts = [quantize_columns(quantizer, part, noise) for part in np.split(values, [history]) if len(part)]
    levels = Levels(*(np.concatenate(arrays) for arrays in zip(*map(astuple, parts), strict=True)))
    used = levels.keep & np.all(list(vouched.values()), axis=0)[:, None]
    used[:history] = False
    used[history:] &= unpack(heard.keep, used[history:].size).reshape(plan.rows, -1).astype(bool)
    # Probes are lost in fades, so the losses tell Eve something.
    source = Source(values, levels, used, eves, np.column_stack([own_coverage, bob_coverage]), history)
    if used.any(axis=1).sum() >= _FEWEST_ROWS / 2:
        return source, None
    shares = {name: rows[history:].mean() for name, rows in vouched.items()}
    worst = min(shares, key=shares.__getitem__)
    if shares[worst] > 0.5:
        return source, reasons.NOTHING_KEPT
    if worst in eves:
        return source, reasons.EVE_MISSING.format(share=1 - shares[worst])
    coverage = own_coverage if worst == "Alice" else bob_coverage
    return source, reasons.UNHEARD.format(listener=worst, share=coverage[history:].mean())


def _is_accounted_for(values: Floats, view: Floats, coverage: Floats, bob_coverage: Floats) -> Flags:
    """The rows for which this view shows what Eve knows. Losing her probes must never raise the key.

    If what she did hear is unrelated to Alice's values, her losses hide nothing.
    Otherwise a row counts only if she heard about as much of it as Bob did.
    """
    is_heard = coverage >= 2 * _LEAST_COVERAGE
    if is_heard.sum() >= _FEWEST_ROWS:
        correlation = np.mean(standardize(values[is_heard]) * standardize(view[is_heard]))
        if abs(correlation) + 2 / np.sqrt(values[is_heard].size) < _UNINFORMED_CORRELATION:
            return np.ones(len(values), bool)
    return np.asarray(coverage >= np.maximum(bob_coverage - _EVE_COVERAGE_SHORTFALL, _LEAST_COVERAGE))
