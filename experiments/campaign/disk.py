"""How much room a capture takes, and whether the disk has it."""

import shutil
from pathlib import Path

from ...base import PlsbenchError
from ...nodes import SENDERS
from ..experiment import Experiment

_ROW_BYTES = 490
_KEYED_POWER_BYTES = 210
_SYMBOL_BYTES = 420
_VERDICT_BYTES = 40
_SAMPLE_BYTES = 4
_WINDOW_ENTRY_BYTES = 400
_LIVE_MARGINS, _SIMULATED_MARGINS = 768, 64
_KEYS_AND_TRANSCRIPT_BYTES_PER_PROBE = 20
_FIXED_BYTES = 2**22
_RESERVE_BYTES = 2**22  # above the level at which the nodes stop logging


class DiskFullError(PlsbenchError):
    """Not a `RunError`, since restarting would not help."""


def expected_bytes(experiment: Experiment) -> int:
    """About the most that a run writes, on all of its hosts together."""
    schedule, record = experiment.schedule, experiment.record
    probes = experiment.duration_s * experiment.probing.rate_hz
    total = _FIXED_BYTES + probes * (
        _KEYS_AND_TRANSCRIPT_BYTES_PER_PROBE + 8 * _VERDICT_BYTES / schedule.window
    )
    window_samples = schedule.burst_ticks + (_SIMULATED_MARGINS if experiment.is_simulated else _LIVE_MARGINS)
    for name in experiment.nodes:
        heard = probes * (len(SENDERS) if name in experiment.eve_names else 1)
        row_bytes = _ROW_BYTES + _KEYED_POWER_BYTES * (schedule.guard.is_keyed and name in SENDERS)
        total += heard * record.probes * (row_bytes + 2 * _SYMBOL_BYTES * schedule.has_symbols)
        if record.iq == "continuous":
            samples = experiment.duration_s * experiment.radio.sample_rate_hz
        else:
            samples = heard * window_samples + probes / schedule.window * schedule.uplink_burst_ticks
        iq_bytes = _SAMPLE_BYTES * samples + _WINDOW_ENTRY_BYTES * heard
        total += min(iq_bytes, 1e9 * record.budget_gb) * (record.iq != "none")
    return round(total)


def free_bytes(folder: Path) -> int:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    return max(shutil.disk_usage(existing).free - _RESERVE_BYTES, 0)


def check_disk(folder: Path, needed_bytes: float = 0) -> None:
    if free_bytes(folder) <= needed_bytes:
        raise DiskFullError(
            f"the disk of {folder} is full; what was captured is kept, so make room and run this again"
        )
