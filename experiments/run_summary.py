"""The summary of a live run."""

from collections import Counter
from dataclasses import asdict

from ..air import secret_key_capacity
from ..keys import Ledger, reasons
from ..nodes import Progress, Stretch
from ..traces.run import Losses
from .experiment import Experiment
from .summary import Summary, key_summary, likeness_summary, radio_source, threat_summary

_GUARDED = (
    "she hears the air and the whole discussion, and learns every symbol as it is sent; "
    "she may transmit, but cannot break the pilots' cipher or relay a probe live"
)
_COHERENCE_CYCLES = 0.423  # the usual definition, as the coherence time times the Doppler


def summarize_run(
    experiment: Experiment,
    seed: int,
    progress: Progress,
    keys_match: bool,
    error: str | None,
    exposure: str | None,
) -> Summary:
    blocks, rate_hz = progress.blocks, experiment.probing.rate_hz
    ledger = sum((block.outcome.ledger for block in blocks), Ledger())
    longest = max(blocks, key=lambda block: block.end_s - block.start_s, default=None)
    reason = longest.outcome.reason if longest else error or reasons.TOO_SHORT
    worst = Counter(block.outcome.worst_eve for block in blocks if block.outcome.worst_eve).most_common(1)
    periods = [block.plan.period for block in blocks if block.plan and not experiment.keys.ris]
    source, attack = radio_source(experiment, progress.radios.values()), experiment.attack
    unreal = f"the radios were {source}" if source != "over the air" else None
    threat = threat_summary(experiment.keys, experiment.eve_names, worst[0][0] if worst else None)
    return {
        **key_summary(ledger, progress.paired, progress.air_seconds, keys_match, reason),
        "not_for_use": ", and ".join(filter(None, [unreal, exposure])) or None,
        "threat_model": threat
        | ({"attacker": _GUARDED, "keyed_probes": True} if experiment.guard.is_keyed else {}),
        "spent_bits": ledger.spent,
        "attacks": [
            _stretch_summary(stretch, progress.air_seconds) | {"software": bool(attack and attack.software)}
            for stretch in progress.attacks
        ],
        "alarms": [_stretch_summary(stretch, progress.air_seconds) for stretch in progress.alarms],
        "detectors": {name: asdict(score) for name, score in progress.detectors.items()},
        "unwritten": {name: asdict(losses) for name, losses in progress.losses.items() if losses != Losses()},
        "bob": likeness_summary(progress.bob),
        "eves": {name: _eve_summary(progress, name) for name in experiment.eve_names},
        "probes_sent": progress.sent,
        "air_seconds": progress.air_seconds,
        "turnaround_s": progress.turnaround_s,
        "coherence_time_s": _COHERENCE_CYCLES * 2 * sum(periods) / len(periods) / rate_hz
        if periods
        else None,
        "capacity_bits_per_second": secret_key_capacity(experiment.scene(seed), rate_hz)
        if experiment.is_simulated and not experiment.air.ris
        else None,
        "blocks": [
            {
                "start_s": block.start_s,
                "end_s": block.end_s,
                "secret_bits": block.key_bits,
                "reason": block.outcome.reason,
                "doppler_hz": rate_hz / block.plan.period / 2 if block.plan and periods else None,
                "rows": block.plan.rows if block.plan else 0,
                "components": len(block.plan.orders) if block.plan else 0,
            }
            for block in blocks
        ],
        "radios": {
            name: {"identity": progress.radios[name], **asdict(faults)}
            for name, faults in progress.faults.items()
        },
        "restarts": progress.restarts,
        "seed": seed if experiment.is_simulated else None,
        "settings": experiment.model_dump(mode="json"),
        "error": error,
    }


def _eve_summary(progress: Progress, name: str) -> Summary | None:
    """Her better direction is chosen over the whole run, since a choice for each block would flatter her."""
    if not (eve := progress.eves.get(name)):
        return None
    sender = max(eve.before, key=lambda sender: eve.before[sender].correlation)
    if not (before := likeness_summary(eve.before[sender])):
        return None
    after = round(eve.after[sender].bit_disagreement, 4)
    return {**before, "bit_disagreement_after_discussion": after, "keys_recovered": eve.keys_recovered}


def _stretch_summary(stretch: Stretch, run_s: float) -> Summary:
    """One that outlasted the run ends with it."""
    fields = asdict(stretch) | {"end_s": run_s if stretch.end_s is None else stretch.end_s}
    return {name: value for name, value in fields.items() if value is not None}
