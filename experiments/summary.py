"""The summary of a run or a distillation, as plain data. It never holds a key."""

import math
from collections.abc import Iterable
from importlib import metadata
from typing import TYPE_CHECKING, Any, TypeAlias

from ..keys import KeySettings, Ledger, Likeness

if TYPE_CHECKING:
    from .experiment import Experiment

FORMAT = 1

Summary: TypeAlias = dict[str, Any]


def key_summary(
    ledger: Ledger, probes: int, seconds: float | None, keys_match: bool, reason: str | None
) -> Summary:
    """What `run` and `distill` both report."""
    return {
        "summary_format": FORMAT,
        "plsbench": metadata.version("plsbench"),
        "probes": probes,
        "secret_bits": ledger.key,
        "disclosed_bits": math.ceil(ledger.disclosed),
        "keys_match": keys_match,
        "reason": None if ledger.key else reason,
        "bits_per_probe": ledger.key / max(probes, 1),
        "bits_per_second": ledger.key / seconds if seconds else None,
        "ledger": ledger_summary(ledger),
    }


def ledger_summary(ledger: Ledger) -> Summary:
    """Whole bits that add up: the entropy, less every other line, is the key."""
    lines = {name: round(bits) for name, bits in vars(ledger).items() if name != "key"}
    unused = 2 * lines["entropy"] - sum(lines.values()) - ledger.key
    return {**lines, "unused": unused, "key": ledger.key}


def likeness_summary(likeness: Likeness | None) -> Summary | None:
    if not likeness or not likeness.symbols:
        return None
    return {name: round(value, 4) for name, value in vars(likeness).items() if name != "symbols"}


def threat_summary(keys: KeySettings, recorded: Iterable[str], worst: str | None) -> Summary:
    return {
        "attacker": "passive: she hears the air and the whole discussion, and knows every transmitted symbol",
        "keyed_probes": False,
        "eve_correlation": keys.eve_correlation,
        "recorded_eves": list(recorded),
        "worst_eve": worst,
        "epsilon": keys.epsilon,
        **({"ris": keys.ris.summary()} if keys.ris else {}),
    }


def radio_source(experiment: "Experiment", identities: Iterable[str]) -> str:
    if experiment.is_simulated:
        return "simulated"
    return "emulated" if any("emulated" in identity.lower() for identity in identities) else "over the air"
