"""A live run: the air and every node in a process of its own, with the coordinator in this one."""

import contextlib
import secrets
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ..air import Scene, secret_key_capacity, serve_air
from ..base import InputError, PlsbenchError, RunError
from ..keys import Ledger, reasons
from ..links import Switchboard
from ..nodes import ALICE, BOB, Coordinator, NodeSetup, Progress, Schedule, run_alice, run_bob, run_eve
from ..radio import SimulatedRadio, receive_probes
from ..traces import RunFolder
from .experiment import Experiment
from .processes import Processes
from .summary import Summary, key_summary, likeness_summary, threat_summary


class RunFailedError(RunError):
    """The run ended early. The keys that were confirmed until then are kept, and `summary` counts them."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(
            f"{summary['error']}; {summary['secret_bits']} confirmed bits are kept in {summary['out']}"
        )
        self.summary = summary


def run_experiment(
    experiment: Experiment,
    out: Path | None = None,
    *,
    seed: int | None = None,
    label: str = "run",
    watch: Callable[[Progress], None] = lambda _: None,
) -> Summary:
    """Write both keys, the transcript and the summary to a new folder, and return the summary.

    `seed` governs only the simulated world. Ctrl-C ends the run after the probes in hand.
    """
    if seed is not None and seed < 0:
        raise InputError(f"the seed is {seed}; give a whole number of 0 or more")
    scene = experiment.scene(secrets.randbelow(2**32) if seed is None else seed)
    folder, started = RunFolder.create(out, label), time.monotonic()
    failure: PlsbenchError | None = None
    with _interruptions() as interruptions, tempfile.TemporaryDirectory(prefix="plsbench-") as sockets:
        switchboard = Switchboard(Path(sockets))
        with Processes() as processes:
            _start(processes, experiment, scene, switchboard, folder)
            coordinator = Coordinator(
                Schedule(experiment.radio, experiment.probing), experiment.eve_names, switchboard
            )

            def carry_on(progress: Progress) -> bool:
                processes.check()
                if len(interruptions) > 1:
                    raise RunError("interrupted twice")
                watch(progress)
                return not interruptions

            try:
                coordinator.run(experiment.duration_s, carry_on)
            except PlsbenchError as error:
                # A signal to the whole process group ends the nodes too, and that is no failure.
                failure = None if interruptions else error
        with contextlib.suppress(RunError):  # a block may have been confirmed just before a failure
            while (failure or interruptions) and coordinator.collect(0.05):
                pass
        coordinator.close()

        summary = _summarize(
            experiment, scene, coordinator.progress, folder, time.monotonic() - started, failure
        )
        summary["interrupted"] = bool(interruptions)
        folder.write_json("summary.json", summary)
    if isinstance(failure, InputError):
        raise failure
    if failure:
        raise RunFailedError(summary) from failure
    return summary


def _start(
    processes: Processes, experiment: Experiment, scene: Scene, switchboard: Switchboard, folder: RunFolder
) -> None:
    receive_probes(np.zeros((1, 512), np.complex64))  # starts numba here, once, for all children to inherit
    processes.start("air", partial(serve_air, scene, switchboard))
    eves = experiment.eve_names
    roles = {ALICE: partial(run_alice, folder=folder), BOB: partial(run_bob, folder=folder)}
    for name in (ALICE, BOB, *eves):
        setup = NodeSetup(name, eves, experiment.radio, experiment.probing, experiment.keys, switchboard)
        processes.start(
            name, partial(roles.get(name, run_eve), setup, partial(SimulatedRadio, switchboard, name))
        )


@contextlib.contextmanager
def _interruptions() -> Iterator[list[int]]:
    """A list that grows with each Ctrl-C or request to terminate."""
    received: list[int] = []
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if (
                    number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN
                ):  # as under nohup
                    previous = signal.signal(number, lambda number, _: received.append(number))
                    stack.callback(signal.signal, number, previous)
        yield received


def _summarize(
    experiment: Experiment,
    scene: Scene,
    progress: Progress,
    folder: RunFolder,
    wall_seconds: float,
    failure: PlsbenchError | None,
) -> Summary:
    blocks = progress.blocks
    ledger = sum((block.outcome.ledger for block in blocks), Ledger())
    longest = max(blocks, key=lambda block: block.end_s - block.start_s, default=None)
    reason = longest.outcome.reason if longest else str(failure or reasons.TOO_SHORT)
    worst = Counter(block.outcome.worst_eve for block in blocks if block.outcome.worst_eve).most_common(1)
    return {
        **key_summary(ledger, progress.paired, progress.air_seconds, folder.trim_keys(ledger.key), reason),
        "not_for_use": "the radios were simulated",
        "threat_model": threat_summary(experiment.keys, experiment.eve_names, worst[0][0] if worst else None),
        "bob": likeness_summary(progress.bob),
        "eves": {
            name: (before := likeness_summary(eve.before))
            and {
                **before,
                "bit_disagreement_after_discussion": round(eve.after.bit_disagreement, 4),
                "keys_recovered": eve.keys_recovered,
            }
            for name, eve in progress.eves.items()
        },
        "probes_sent": progress.sent,
        "air_seconds": progress.air_seconds,
        "wall_seconds": wall_seconds,
        "capacity_bits_per_second": secret_key_capacity(scene, experiment.probing.rate_hz),
        "blocks": [
            {
                "start_s": block.start_s,
                "end_s": block.end_s,
                "secret_bits": block.key_bits,
                "reason": block.outcome.reason,
                "doppler_hz": block.plan and experiment.probing.rate_hz / block.plan.period / 2,
                "rows": block.plan.rows if block.plan else 0,
                "components": len(block.plan.orders) if block.plan else 0,
            }
            for block in blocks
        ],
        "seed": scene.seed,
        "settings": experiment.model_dump(mode="json"),
        "out": str(folder.path),
        "error": str(failure) if failure else None,
    }
