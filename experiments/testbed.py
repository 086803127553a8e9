"""Leading a testbed from Alice's host: gathering the other hosts, and running sessions on them all."""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import msgspec

from ..air import MOVES
from ..base import InputError, PlsbenchError, RunError
from ..links import Bridge, Tunnel, ready
from ..nodes import ALICE, BOB, Coordinator, Progress, plan_frames, remote_links
from ..nodes.coordinator import Wait
from ..traces import RunFolder
from .director import Director
from .experiment import Experiment
from .hosts import Order, Status, open_tunnel, state_of
from .processes import interruptions
from .session import AIR, Session, local_processes

Watch = Callable[[Progress], None]

_FAREWELL_S = 5.0


class Testbed:
    def __init__(
        self, experiment: Experiment, tunnel: Tunnel | None, signals: list[int], order: Order
    ) -> None:
        self._experiment, self._tunnel, self._signals, self._order = experiment, tunnel, signals, order

    @property
    def run_name(self) -> str:
        return self._order.run

    @property
    def is_interrupted(self) -> bool:
        return bool(self._signals)

    @property
    def dropped_messages(self) -> dict[str, int]:
        return dict(+self._tunnel.dropped) if self._tunnel else {}

    def run(
        self,
        session: Session,
        duration_s: float,
        progress: Progress,
        watch: Watch,
        folder: RunFolder | None = None,
        director: Director | None = None,
    ) -> None:
        """One session, from gathering the hosts to ending their processes. An interruption is no error."""
        experiment = session.experiment
        remote = list(self._tunnel.peers) if self._tunnel else []
        recording, schedule = director.recording if director else None, session.schedule(experiment)
        has_air = experiment.is_simulated and not recording
        local = [AIR] * has_air + [name for name in experiment.nodes if name not in remote]
        self.gather(progress, watch)
        if self.is_interrupted:
            return
        with (
            local_processes(session, experiment, local, folder, recording) as (processes, switchboard),
            contextlib.ExitStack() as stack,
        ):
            wait: Wait = ready
            if self._tunnel:
                links = {name: remote_links(name, is_simulated=experiment.is_simulated) for name in remote}
                routes = {
                    name: {link: says for link, (says, _) in kinds.items()} for name, kinds in links.items()
                }
                bridge = Bridge(self._tunnel, session.name, routes, switchboard, is_hub=True)
                wait = stack.enter_context(contextlib.closing(bridge)).ready
            attack = experiment.attack.kind if experiment.attack else ""
            coordinator = Coordinator(schedule, list(experiment.nodes), switchboard, progress, wait, attack)
            air = switchboard.connect(MOVES, None)
            stack.callback(air.close, flush=False)
            stack.callback(coordinator.close)
            stack.callback(lambda: self.announce(session=None, confirmed_bits=progress.secret_bits))
            self.announce(session=session)

            def carry_on() -> bool:
                processes.check()
                self._check_hosts(session)
                if len(self._signals) > 1:
                    raise RunError("interrupted twice")
                watch(progress)
                while director and director.moves:
                    air.send(director.moves.popleft())
                return not self._signals

            frames = director.frames(session, duration_s) if director else plan_frames(schedule, duration_s)
            try:
                coordinator.run(frames, carry_on, is_live=not has_air)
            except PlsbenchError:
                deadline = time.monotonic() + 0.3  # a block may have been confirmed just before
                with contextlib.suppress(RunError):
                    while coordinator.collect(0.05) and time.monotonic() < deadline:
                        pass
                coordinator.tally.break_off()
                if not self._signals:  # a signal to the whole process group ends the nodes too
                    raise

    def gather(self, progress: Progress, watch: Watch) -> None:
        """Wait until every other host is there and idle."""
        if not self._tunnel or not self._experiment.network:
            return
        patience_s, started, told = self._experiment.network.patience_s, time.monotonic(), False
        while not self.is_interrupted and (
            absent := self._hosts_without(lambda status: not status.session and not status.has_left)
        ):
            waited_s = time.monotonic() - started
            if waited_s > patience_s:
                refused = " One was refused for its key." if self._tunnel.dropped["refused"] else ""
                raise HostsAbsentError(
                    f"{' and '.join(absent)} did not join within {patience_s:g} s.{refused} Start "
                    "plsbench node NAME EXPERIMENT on each host, with the keys of one plsbench init"
                )
            if waited_s > 1 and not told:
                progress.tell(f"waiting for {' and '.join(absent)} to join")
                told = True
            watch(progress)

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.is_interrupted:
            self._tunnel.idle() if self._tunnel else time.sleep(0.05)

    def announce(self, **changes: object) -> None:
        self._order = replace(self._order, **changes)  # type: ignore[arg-type]
        if self._tunnel:
            self._tunnel.publish(msgspec.msgpack.encode(self._order))

    def bob_key_bits(self) -> int | None:
        """How much key Bob's host holds, if he has one of his own and it can be reached."""
        status = state_of(self._tunnel, BOB, Status) if self._tunnel else None
        return status.key_bits if status and status.run == self._order.run else None

    def dismiss(self, error: str | None) -> None:
        if self._order.is_over:
            return
        self.announce(session=None, is_over=True, error=error)
        deadline = time.monotonic() + _FAREWELL_S
        while self._tunnel and time.monotonic() < deadline:
            if not any(
                self._tunnel.peers[host].is_alive
                for host in self._hosts_without(lambda status: status.has_left)
            ):
                break

    def _hosts_without(self, condition: Callable[[Status], bool]) -> list[str]:
        assert self._tunnel
        self._tunnel.idle()
        statuses = {host: state_of(self._tunnel, host, Status) for host in self._tunnel.peers}
        return [host for host, s in statuses.items() if not (s and s.run == self._order.run and condition(s))]

    def _check_hosts(self, session: Session) -> None:
        for host in self._tunnel.peers if self._tunnel else ():
            assert self._tunnel
            if (status := state_of(self._tunnel, host, Status)) and status.failed_session == session.name:
                raise (InputError if status.is_bad_input else RunError)(f"on {host}'s host, {status.error}")


class HostsAbsentError(RunError):
    """Restarting would not help."""


@contextlib.contextmanager
def open_testbed(experiment: Experiment, *, makes_keys: bool) -> Iterator[Testbed]:
    with interruptions() as signals, contextlib.ExitStack() as stack:
        tunnel = (
            stack.enter_context(contextlib.closing(open_tunnel(experiment, ALICE)))
            if experiment.network
            else None
        )
        testbed = Testbed(experiment, tunnel, signals, Order(secrets.token_hex(8), makes_keys=makes_keys))
        testbed.announce()
        try:
            yield testbed
        except PlsbenchError as error:
            testbed.dismiss(str(error))
            raise
        testbed.dismiss(None)
