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
from ..links import Keyring, Switchboard
from ..nodes import (
    ALICE,
    BOB,
    SENDERS,
    NodeSetup,
    PilotKeys,
    Schedule,
    run_alice,
    run_bob,
    run_eve,
    run_keyless,
)
from ..nodes.setup import SurfacePlan
from ..radio import Radio, SimulatedRadio, open_hardware, switch_off, warm_up_receiver
from ..radio.surface import SimulatedSurface
from ..traces import RunFolder
from .experiment import Experiment
from .processes import Processes
from .recording import Recording

AIR = "air"
_SECRET_BYTES = 32


@dataclass(frozen=True)
class Session:
    """What every host must know to start its nodes. It holds no secret."""

    settings: str
    """The experiment, as JSON."""
    seed: int
    number: int = 0
    first_block: int = 0
    first_probe: int = 0
    surveys: bool = False
    shows: bool = False
    corrections: dict[str, Corrections] = field(default_factory=dict)
    name: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def experiment(self) -> Experiment:
        return Experiment.model_validate_json(self.settings)

    def schedule(self, experiment: Experiment) -> Schedule:
        return experiment.survey_schedule if self.surveys else experiment.schedule


def choose_seed(seed: int | None, calibration: Calibration | None = None) -> int:
    """Simulated radios are drawn from the seed, so their calibration brings its own."""
    if seed is None and calibration:
        seed = calibration.seed
    if seed is not None and not 0 <= seed < 2**63:
        raise InputError(f"the seed is {seed}; give a whole number from 0 to 2**63")
    return secrets.randbelow(2**32) if seed is None else seed


@contextlib.contextmanager
def local_processes(
    session: Session,
    experiment: Experiment,
    names: Sequence[str],
    folder: RunFolder | None,
    recording: Recording | None = None,
) -> Iterator[tuple[Processes, Switchboard]]:
    """Start this host's share of a session. Afterwards they have ended, and their transmitters are off."""
    warm_up_receiver()  # starts numba here, once, for all children to inherit
    processes = Processes()
    shared = _pilot_secrets(experiment, names) if session.schedule(experiment).guard.is_keyed else {}
    try:
        with tempfile.TemporaryDirectory(prefix="plsbench-") as sockets, processes:
            switchboard = Switchboard(Path(sockets))
            for name in names:
                if name == AIR:
                    work = partial(serve_air, experiment.scene(session.seed, session.number), switchboard)
                else:
                    own = {user: secret for user, secret in shared.items() if name in (user, ALICE)}
                    setup = _setup(name, session, experiment, switchboard, folder, own)
                    work = partial(_work, setup, session, experiment, folder, recording)
                processes.start(name, work)
            yield processes, switchboard
    finally:
        for name in set(processes.killed) & set(experiment.transmitters):
            if not experiment.nodes[name].is_simulated and not recording:
                with contextlib.suppress(PlsbenchError):  # the radio may be what went away
                    switch_off(experiment.nodes[name])


def _pilot_secrets(experiment: Experiment, names: Sequence[str]) -> dict[str, bytes]:
    """Those that this host's nodes hold, by the user who shares each with Alice."""
    users = [user for user in (BOB, *experiment.user_names) if user in names or ALICE in names]
    if experiment.network:
        return {user: Keyring(experiment.network.keys).pilot_secret(user) for user in users}
    return {user: secrets.token_bytes(_SECRET_BYTES) for user in users}


def _setup(
    name: str,
    session: Session,
    experiment: Experiment,
    switchboard: Switchboard,
    folder: RunFolder | None,
    pilot_secrets: dict[str, bytes],
) -> NodeSetup:
    schedule, ris = session.schedule(experiment), experiment.air.ris if name in experiment.eve_names else None
    steering_seed = (session.seed, 2, session.number)
    return NodeSetup(
        name=name,
        eves=experiment.eve_names,
        users=(BOB, *experiment.user_names) if schedule.uplink else (),
        schedule=schedule,
        keys=experiment.keys,
        pilot_keys=PilotKeys(pilot_secrets, session.name),
        attack=experiment.attack,
        record=experiment.record,
        switchboard=switchboard,
        folder=folder.path if folder and not session.surveys else None,
        corrections=session.corrections.get(name),
        surveys=session.surveys,
        shows=session.shows,
        session=session.number,
        first_probe=session.first_probe,
        first_block=session.first_block,
        surface=SurfacePlan(ris.element_count, ris.aimed_modes, steering_seed) if ris else None,
    )


def _work(
    setup: NodeSetup,
    session: Session,
    experiment: Experiment,
    folder: RunFolder | None,
    recording: Recording | None,
) -> None:
    name, device = setup.name, experiment.nodes[setup.name]
    if setup.corrections:
        device = device.model_copy(update={"rx_gain_db": setup.corrections.rx_gain_db})

    def open_radio() -> Radio | SimulatedSurface:
        if setup.surface:
            return SimulatedSurface(setup.switchboard, session.seed)
        if recording:
            return recording.open_radio(name, session.number)
        if device.is_simulated:
            return SimulatedRadio(setup.switchboard, name, device, experiment.radio, session.seed)
        transmitters = SENDERS if session.surveys else experiment.transmitters
        return open_hardware(device, experiment.radio, transmits=name in transmitters)

    if session.surveys or name in experiment.user_names:
        run_keyless(setup, open_radio)
    elif name in SENDERS:
        assert folder
        {ALICE: run_alice, BOB: run_bob}[name](setup, open_radio, folder)
    else:
        run_eve(setup, open_radio)
