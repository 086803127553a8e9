"""Checking a host before a run: its libraries, its radios and its links. Each failure names its fix."""

import contextlib
import importlib
import sys
import time
from collections.abc import Iterator
from importlib import metadata

import zmq

from ..base import InputError, PlsbenchError
from ..nodes import ALICE
from ..radio import Check, check_radio, open_hardware, pluto, soapy, switch_off
from .experiment import Experiment
from .hosts import open_tunnel
from .saved_calibration import calibration_for

_LINK_WAIT_S = 4.0


def examine(experiment: Experiment | None, node: str | None = None) -> Iterator[Check]:
    """Without an experiment, only the libraries. Its radios send a few dozen bursts to themselves."""
    yield from _libraries(experiment)
    if not experiment:
        return
    names = _local_nodes(experiment, node)
    for name in names:
        yield from _guarded(f"{name}: radio", _radio(experiment, name))
    if ALICE in names:
        yield from _guarded("calibration", _calibration(experiment))
    if experiment.network:
        yield from _guarded("network", _links(experiment, names[0]))


def switch_all_off(experiment: Experiment, node: str | None = None) -> Iterator[Check]:
    def off(name: str) -> Iterator[Check]:
        if not experiment.nodes[name].is_simulated:
            switch_off(experiment.nodes[name])
        yield Check(f"{name}: transmitter", True, "off")

    for name in _local_nodes(experiment, node):
        yield from _guarded(f"{name}: transmitter", off(name))


def _local_nodes(experiment: Experiment, node: str | None) -> list[str]:
    if node and node not in experiment.nodes:
        raise InputError(f"the experiment has no node named {node}; it has {', '.join(experiment.nodes)}")
    return [node or ALICE] if node or experiment.network else list(experiment.nodes)


def _guarded(name: str, checks: Iterator[Check]) -> Iterator[Check]:
    """An error's message is its cause, then its fix."""
    try:
        yield from checks
    except PlsbenchError as error:
        cause, _, fix = str(error).partition("; ")
        yield Check(name, False, cause, fix)


def _libraries(experiment: Experiment | None) -> Iterator[Check]:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("plsbench", "numpy", "numba"))
    yield Check("software", True, f"Python {sys.version.split()[0]}, {versions}")
    yield Check(
        "ZeroMQ",
        bool(zmq.has("curve")),
        f"{zmq.zmq_version()}, {'with' if zmq.has('curve') else 'without'} CURVE",
        "install pyzmq from its wheel",
    )
    schemes = {node.device.partition(":")[0] for node in experiment.nodes.values()} if experiment else set()
    for scheme, name, install in (("pluto", "iio", pluto.INSTALL), ("soapy", "SoapySDR", soapy.INSTALL)):
        try:
            module = importlib.import_module(name)
            if scheme == "pluto":
                major, minor, _ = module.version
                version = f"libiio {major}.{minor}, pyadi-iio {metadata.version('pyadi-iio')}"
                # With 1.x, destroying a buffer can leave a transmission running.
                yield Check("PlutoSDR driver", major == 0, version, f"use libiio 0.2x: {install}")
            else:
                yield Check("SoapySDR", True, module.getLibVersion())
        except (ImportError, OSError, AttributeError, TypeError):
            label = "PlutoSDR driver" if scheme == "pluto" else name
            is_needed = scheme in schemes
            yield Check(
                label, not is_needed, "not installed" + ", and not needed so far" * (not is_needed), install
            )


def _radio(experiment: Experiment, name: str) -> Iterator[Check]:
    settings, transmits = experiment.nodes[name], name in experiment.transmitters
    if settings.is_simulated:
        yield Check(f"{name}: radio", True, "simulated")
        return
    with contextlib.closing(open_hardware(settings, experiment.radio, transmits=transmits)) as radio:
        yield Check(f"{name}: radio", True, f"{radio.identity}, with every setting read back")
        for check in check_radio(radio, experiment.radio, transmits=transmits):
            yield Check(f"{name}: {check.name}", check.passed, check.finding, check.fix)


def _calibration(experiment: Experiment) -> Iterator[Check]:
    calibration = calibration_for(experiment)
    yield Check(
        "calibration", True, f"from {calibration.created}" if calibration else "none, which also works"
    )


def _links(experiment: Experiment, name: str) -> Iterator[Check]:
    with contextlib.closing(open_tunnel(experiment, name)) as tunnel:
        deadline = time.monotonic() + _LINK_WAIT_S
        while time.monotonic() < deadline and not all(peer.is_alive for peer in tunnel.peers.values()):
            tunnel.idle()
        tunnel.publish(b"")  # so that a doctor at the other end hears back
        for host, peer in tunnel.peers.items():
            refusal = ", and a key was refused" * bool(tunnel.dropped["refused"])
            yield Check(
                f"link to {host}",
                peer.is_alive,
                "encrypted and authenticated" if peer.is_alive else f"no answer{refusal}",
                f"start plsbench node {host} there; check network.address, the firewall and the keys",
            )
