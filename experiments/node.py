"""A node on a host of its own: follow the orders from Alice's host until its run is over."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from ..base import InputError, PlsbenchError, RunError
from ..links import Bridge, Tunnel
from ..nodes import ALICE, BOB, remote_links
from ..traces import RunFolder
from ..traces.run import Manifest, finish_recordings, is_run, write_manifest
from .experiment import Experiment
from .hosts import Order, Status, open_tunnel, state_of
from .processes import interruptions
from .session import Session, local_processes
from .summary import Summary

_POLL_S = 0.05


def serve_node(
    name: str,
    experiment: Experiment,
    out: Path | None = None,
    *,
    label: str = "run",
    tell: Callable[[str], None] = lambda _: None,
) -> Summary:
    """Take part in surveys, and then in one run. Only its `device` and keys come from this host's file."""
    if not experiment.network:
        raise InputError("the experiment has no [network] section, so it runs on one host; use plsbench run")
    if name not in experiment.nodes or name == ALICE:
        raise InputError(f"the experiment has no node named {name}; it has {', '.join(experiment.nodes)}")
    # Only the run that left a folder unfinished may add to it.
    owners = (BOB,) if name == BOB else ()
    folder = RunFolder(out, owners) if out and RunFolder(out).resumable_run() else None
    if not folder:
        RunFolder.check_free(out)
    with interruptions() as signals, contextlib.closing(open_tunnel(experiment, name)) as tunnel:
        folder = folder or RunFolder.create(out, f"{label}-{name}", owners)
        host = _Host(name, experiment, tunnel, folder, signals, tell)
        host.serve(experiment.network.patience_s)
        return {
            "node": name,
            "secret_bits": host.key_bits,
            "out": str(folder.path),
            "interrupted": bool(signals),
            "dropped_messages": dict(+tunnel.dropped),
        }


class _Host:
    def __init__(
        self,
        name: str,
        experiment: Experiment,
        tunnel: Tunnel,
        folder: RunFolder,
        signals: list[int],
        tell: Callable[[str], None],
    ) -> None:
        self._name, self._experiment, self._tunnel = name, experiment, tunnel
        self._folder, self._signals, self._tell = folder, signals, tell
        self._status = Status(run=folder.resumable_run())

    @property
    def key_bits(self) -> int:
        return 8 * self._folder.key_path(BOB).stat().st_size if self._name == BOB else 0

    def serve(self, patience_s: float) -> None:
        self._report()
        self._tell(f"{self._name} is waiting for Alice's host")
        heard_at, last_session = time.monotonic(), None
        try:
            while not self._signals:
                self._tunnel.idle()
                if not (order := self._order()):
                    if time.monotonic() - heard_at > patience_s:
                        raise RunError(
                            f"nothing came from Alice's host for {patience_s:g} s; check that it runs "
                            "plsbench node alice, the address, and that the keys are from one plsbench init"
                        )
                    continue
                heard_at = time.monotonic()
                self._join(order)
                if order.is_over and order.makes_keys:
                    if order.error:
                        raise RunError(f"the run failed: {order.error}")
                    return
                if order.session and order.session.name != last_session:
                    last_session = order.session.name
                    self._take_part(order.session)
                    heard_at = time.monotonic()
        finally:
            self._report(has_left=True)
            finish_recordings(self._folder.path)

    def _order(self) -> Order | None:
        return state_of(self._tunnel, ALICE, Order)

    def _join(self, order: Order) -> None:
        if order.run != self._status.run and is_run(self._folder.path):
            raise RunError(
                "Alice's host has begun another run; start this node again, with a new output folder"
            )
        if not order.session:
            if self._name == BOB and self.key_bits < order.confirmed_bits:
                raise InputError(
                    "this run already has keys, which this folder lacks; rejoin with Bob's earlier --out"
                )
            self._folder.trim_keys(order.confirmed_bits)
            if order.run != self._status.run or order.is_over:
                self._folder.mark_unfinished("" if order.is_over else order.run)
        status = replace(self._status, run=order.run, key_bits=self.key_bits, has_left=order.is_over)
        if status != self._status:
            self._status = status
            self._report()

    def _take_part(self, session: Session) -> None:
        self._tell(f"{self._name} is probing")
        try:
            experiment = self._own_version(session.experiment)
            if not session.surveys and not is_run(self._folder.path):
                manifest = Manifest(
                    self._status.run, tuple(experiment.nodes), experiment.model_dump(mode="json")
                )
                write_manifest(self._folder.path, manifest)
            self._probe(session, experiment)
        except PlsbenchError as error:
            self._report(
                failed_session=session.name, error=str(error), is_bad_input=isinstance(error, InputError)
            )
            self._tell(str(error))
            if self._experiment.on_failure == "stop" and not self._order() and not self._signals:
                raise
        self._report(session=None)

    def _own_version(self, hers: Experiment) -> Experiment:
        """Alice's experiment, with this host's device and keys."""
        name, own = self._name, self._experiment
        if name in hers.transmitters and name not in own.transmitters:
            raise InputError(f"Alice's experiment has {name} transmit, and this host's does not; copy hers")
        return hers.with_node(name, device=own.nodes[name].device).model_copy(update={"network": own.network})

    def _probe(self, session: Session, experiment: Experiment) -> None:
        """Until Alice's host ends the session."""
        links = remote_links(self._name, is_simulated=experiment.is_simulated)
        routes = {ALICE: {link: hears for link, (_, hears) in links.items()}}
        with (
            local_processes(session, experiment, [self._name], self._folder) as (processes, switchboard),
            contextlib.closing(
                Bridge(self._tunnel, session.name, routes, switchboard, is_hub=False)
            ) as bridge,
        ):
            self._report(session=session.name)
            while not (order := self._order()) or (order.session and order.session.name == session.name):
                if self._signals:
                    raise RunError("the node was interrupted")
                processes.check()
                bridge.ready([], _POLL_S)

    def _report(self, **changes: Any) -> None:
        self._status = replace(self._status, **changes)
        self._tunnel.publish(msgspec.msgpack.encode(self._status))
