"""Gathering what the count needs for one live block: Alice's rows, their history, and each Eve's view."""

from collections.abc import Mapping
from dataclasses import astuple, replace

import numpy as np

from ..base import Floats
from ..keys import KeySettings, Levels, Source, reasons
from ..keys.messages import unpack
from ..keys.quantizers import quantize_columns
from ..keys.reduction import filter_rows
from ..keys.series import standardize
from .messages import Heard
from .planner import Block, context_of
from .probe_log import ProbeLog
from .settings import SENDERS

_EVE_COVERAGE_SHORTFALL = 0.15
_FEWEST_ROWS = 12
_UNINFORMED_CORRELATION = 0.35


def gather(
    block: Block, heard: Heard, eve_logs: Mapping[str, ProbeLog], keys: KeySettings
) -> tuple[Source, str | None]:
    """The source to count, and the reason if too little of it can be used."""
    plan, history = block.plan, block.history_rows
    shared = block.is_covered & (heard.shares > 0)
    values = block.rows.components(plan, shared)
    bob_coverage = np.pad(heard.shares, (history, 0), "mean")
    eves, is_accounted_for = {}, np.ones(len(values), bool)
    for eve, log in eve_logs.items():
        views = []
        for sender in SENDERS:
            rows = filter_rows(log.powers(sender, context_of(plan, history)), plan, history)
            views.append(rows.components(plan, shared))
            # Losing her probes must never raise the key, so a row counts only if she heard about as much of
            # it as Bob did. But if what she did hear is unrelated to Alice's values, her losses hide nothing.
            if not _is_unrelated(values, replace(rows, is_near_gap=False).components(plan, shared)):
                is_accounted_for &= rows.coverage > np.maximum(bob_coverage - _EVE_COVERAGE_SHORTFALL, 0)
        eves[eve] = np.hstack(views)

    # The block is quantized by itself, as Bob does it, since a baseline's thresholds depend on the values.
    quantizer, noise = keys.build_quantizer(), np.full(values.shape[1], plan.noise)
    parts = [quantize_columns(quantizer, part, noise) for part in np.split(values, [history])]
    levels = Levels(*(np.concatenate(arrays) for arrays in zip(*map(astuple, parts), strict=True)))
    used = levels.keep & is_accounted_for[:, None]
    used[:history] = False
    used[history:] &= unpack(heard.keep, used[history:].size).reshape(plan.rows, -1).astype(bool)
    # Probes are lost in fades, so the losses tell Eve something.
    source = Source(values, levels, used, eves, np.column_stack([block.rows.coverage, bob_coverage]), history)
    if used.any(axis=1).sum() >= _FEWEST_ROWS / 2:
        return source, None
    if shared.sum() < _FEWEST_ROWS:
        return source, reasons.UNHEARD.format(listener="Bob", share=heard.shares.mean())
    missing = 1 - is_accounted_for[history:][shared].mean()
    return source, reasons.EVE_MISSING.format(share=missing) if missing > 0.5 else reasons.NOTHING_KEPT


def _is_unrelated(values: Floats, view: Floats) -> bool:
    both = ~np.isnan(values[:, 0] + view[:, 0])
    if both.sum() < _FEWEST_ROWS:
        return False
    correlation = np.mean(standardize(values[both]) * standardize(view[both]))
    return bool(abs(correlation) + 2 / np.sqrt(values[both].size) < _UNINFORMED_CORRELATION)
