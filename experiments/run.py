"""A live run: keys block after block, with a restart after a failure if the experiment asks for that."""

import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from ..air import secret_key_capacity
from ..base import InputError, PlsbenchError, RunError
from ..calibration import Calibration
from ..keys import Ledger, reasons
from ..nodes import ALICE, SENDERS, Progress
from ..traces import RunFolder
from .calibrate import calibration_for
from .experiment import Experiment
from .session import Session, choose_seed
from .summary import Summary, key_summary, likeness_summary, threat_summary
from .testbed import HostsAbsentError, Testbed, Watch, open_testbed

_FRUITLESS_RESTARTS = 8
_COHERENCE_CYCLES = 0.423  # the usual definition, as the coherence time times the Doppler


class RunFailedError(RunError):
    """The run ended early. The keys that were confirmed until then are kept, and `summary` counts them."""

    def __init__(self, summary: Summary) -> None:
        kept = f"; {summary['secret_bits']} confirmed bits are kept in {summary['out']}"
        super().__init__(summary["error"] + kept * bool(summary["secret_bits"]))
        self.summary = summary


def run_experiment(
    experiment: Experiment,
    out: Path | None = None,
    *,
    seed: int | None = None,
    label: str = "run",
    watch: Watch = lambda _: None,
) -> Summary:
    """Write this host's keys, the transcript and the summary to a new folder, and return the summary.

    `seed` governs only the simulated world. Ctrl-C ends the run after the probes in hand.
    """
    calibration = calibration_for(experiment)
    seed = choose_seed(seed, calibration)
    RunFolder.check_free(out)
    with open_testbed(experiment, makes_keys=True) as testbed:
        folder = RunFolder.create(out, label, (ALICE,) if experiment.network else SENDERS)
        progress, started = Progress(), time.monotonic()
        failure = None
        try:
            _run_sessions(experiment, testbed, seed, calibration, folder, progress, watch)
        except PlsbenchError as error:
            failure = error
        wall_seconds = time.monotonic() - started
        testbed.dismiss(str(failure) if failure else None)
        # Across hosts, every block was confirmed by both ends, so equal lengths mean equal keys.
        keys_match = folder.trim_keys(progress.secret_bits) and testbed.bob_key_bits() in (
            None,
            progress.secret_bits,
        )
        summary = _summarize(experiment, seed, progress, keys_match, failure) | {
            "wall_seconds": wall_seconds,
            "interrupted": testbed.is_interrupted,
            "dropped_messages": testbed.dropped_messages,
            "out": str(folder.path),
        }
        folder.write_json("summary.json", summary)
        if isinstance(failure, InputError):
            raise failure
        if failure:
            raise RunFailedError(summary) from failure
    return summary


def _run_sessions(
    experiment: Experiment,
    testbed: Testbed,
    seed: int,
    calibration: Calibration | None,
    folder: RunFolder,
    progress: Progress,
    watch: Watch,
) -> None:
    corrections, fruitless = calibration.nodes if calibration else {}, 0
    while True:
        # A block that was cut short may already be in the transcript, so its number is not used again.
        first_block = progress.blocks[-1].block + 2 if progress.blocks else progress.restarts
        session = Session(
            experiment.model_dump_json(), seed, progress.restarts, first_block, corrections=corrections
        )
        sent = progress.sent
        try:
            testbed.run(session, experiment.duration_s - progress.air_seconds, progress, watch, folder)
            return
        except RunError as error:
            fruitless = 0 if progress.sent > sent else fruitless + 1
            if (
                experiment.on_failure == "stop"
                or isinstance(error, HostsAbsentError)
                or fruitless > _FRUITLESS_RESTARTS
            ):
                raise
            progress.restarts += 1
            progress.notices.append(f"restarting, because {error}")
            folder.trim_keys(progress.secret_bits)
            watch(progress)
            testbed.pause(min(fruitless, 4))


def _summarize(
    experiment: Experiment, seed: int, progress: Progress, keys_match: bool, failure: PlsbenchError | None
) -> Summary:
    blocks, rate_hz = progress.blocks, experiment.probing.rate_hz
    ledger = sum((block.outcome.ledger for block in blocks), Ledger())
    longest = max(blocks, key=lambda block: block.end_s - block.start_s, default=None)
    reason = longest.outcome.reason if longest else str(failure or reasons.TOO_SHORT)
    worst = Counter(block.outcome.worst_eve for block in blocks if block.outcome.worst_eve).most_common(1)
    periods = [block.plan.period for block in blocks if block.plan]
    is_emulated = any("emulated" in identity.lower() for identity in progress.radios.values())
    unreal = "simulated" if experiment.is_simulated else "emulated" if is_emulated else None
    return {
        **key_summary(ledger, progress.paired, progress.air_seconds, keys_match, reason),
        "not_for_use": unreal and f"the radios were {unreal}",
        "threat_model": threat_summary(experiment.keys, experiment.eve_names, worst[0][0] if worst else None),
        "bob": likeness_summary(progress.bob),
        "eves": {name: _eve_summary(progress, name) for name in experiment.eve_names},
        "probes_sent": progress.sent,
        "air_seconds": progress.air_seconds,
        "turnaround_s": progress.turnaround_s,
        "coherence_time_s": _COHERENCE_CYCLES * 2 * sum(periods) / len(periods) / rate_hz
        if periods
        else None,
        "capacity_bits_per_second": secret_key_capacity(experiment.scene(seed), rate_hz)
        if experiment.is_simulated
        else None,
        "blocks": [
            {
                "start_s": block.start_s,
                "end_s": block.end_s,
                "secret_bits": block.key_bits,
                "reason": block.outcome.reason,
                "doppler_hz": block.plan and rate_hz / block.plan.period / 2,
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
        "error": str(failure) if failure else None,
    }


def _eve_summary(progress: Progress, name: str) -> Summary | None:
    if not (eve := progress.eves.get(name)) or not (before := likeness_summary(eve.before)):
        return None
    after = round(eve.after.bit_disagreement, 4)
    return {**before, "bit_disagreement_after_discussion": after, "keys_recovered": eve.keys_recovered}
