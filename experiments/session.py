"""A session: one unbroken stretch of probing. A run has several if a node has to be restarted."""

import contextlib
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..air import serve_air
from ..base import InputError, PlsbenchError
from ..calibration import Calibration, Corrections
from ..links import Switchboard
from ..nodes import ALICE, BOB, SENDERS, NodeSetup, run_alice, run_bob, run_eve, run_surveyor
from ..radio import Radio, SimulatedRadio, open_hardware, switch_off, warm_up_receiver
from ..traces import RunFolder
from .experiment import Experiment
from .processes import Processes

AIR = "air"


@dataclass(frozen=True)
class Session:
    """What every host must know to start its nodes. It holds no secret."""

    settings: str
    """The experiment, as JSON."""
    seed: int
    number: int = 0
    first_block: int = 0
    surveys: bool = False
    corrections: dict[str, Corrections] = field(default_factory=dict)
    name: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def experiment(self) -> Experiment:
        return Experiment.model_validate_json(self.settings)


def choose_seed(seed: int | None, calibration: Calibration | None = None) -> int:
    """Simulated radios are drawn from the seed, so their calibration brings its own."""
    if seed is None and calibration:
        seed = calibration.seed
    if seed is not None and not 0 <= seed < 2**63:
        raise InputError(f"the seed is {seed}; give a whole number from 0 to 2**63")
    return secrets.randbelow(2**32) if seed is None else seed


@contextlib.contextmanager
def local_processes(
    session: Session, experiment: Experiment, names: Sequence[str], folder: RunFolder | None
) -> Iterator[tuple[Processes, Switchboard]]:
    """Start this host's share of a session. Afterwards they have ended, and their transmitters are off."""
    warm_up_receiver()  # starts numba here, once, for all children to inherit
    processes = Processes()
    try:
        with tempfile.TemporaryDirectory(prefix="plsbench-") as sockets, processes:
            switchboard = Switchboard(Path(sockets))
            for name in names:
                processes.start(name, partial(_work, name, session, experiment, switchboard, folder))
            yield processes, switchboard
    finally:
        for name in set(processes.killed) & set(SENDERS):
            if not experiment.nodes[name].is_simulated:
                with contextlib.suppress(PlsbenchError):  # the radio may be what went away
                    switch_off(experiment.nodes[name])


def _work(
    name: str, session: Session, experiment: Experiment, switchboard: Switchboard, folder: RunFolder | None
) -> None:
    if name == AIR:
        serve_air(experiment.scene(session.seed, session.number), switchboard)
        return
    corrections = session.corrections.get(name)
    device = experiment.nodes[name]
    if corrections:
        device = device.model_copy(update={"rx_gain_db": corrections.rx_gain_db})

    def open_radio() -> Radio:
        if device.is_simulated:
            return SimulatedRadio(switchboard, name, device, experiment.radio, session.seed)
        return open_hardware(device, experiment.radio, transmits=name in SENDERS)

    setup = NodeSetup(
        name,
        experiment.eve_names,
        experiment.radio,
        experiment.probing,
        experiment.keys,
        switchboard,
        corrections,
        session.surveys,
        session.first_block,
    )
    if session.surveys:
        run_surveyor(setup, open_radio)
    elif name in SENDERS:
        assert folder
        {ALICE: run_alice, BOB: run_bob}[name](setup, open_radio, folder)
    else:
        run_eve(setup, open_radio)
