"""Checking a host before a run: its libraries, its radios and its links. Each failure names its fix."""

import contextlib
import importlib
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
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
    has_curve = bool(zmq.has("curve"))
    finding = f"{zmq.zmq_version()}, {'with' if has_curve else 'without'} CURVE"
    yield Check("ZeroMQ", has_curve, finding, "install pyzmq from its wheel")
    schemes = {node.device.partition(":")[0] for node in experiment.nodes.values()} if experiment else set()
    for scheme, name, check, install in (
        ("pluto", "PlutoSDR driver", _libiio, pluto.INSTALL),
        ("soapy", "SoapySDR", _soapy, soapy.INSTALL),
    ):
        try:
            yield check(name)
        except (ImportError, OSError, AttributeError, TypeError):  # the bindings, without their library
            is_spare = scheme not in schemes
            yield Check(name, is_spare, "not installed" + ", and not needed so far" * is_spare, install)


def _libiio(name: str) -> Check:
    """With 1.x, destroying a buffer can leave a transmission running."""
    major, minor, _ = importlib.import_module("iio").version
    finding = f"libiio {major}.{minor}, pyadi-iio {metadata.version('pyadi-iio')}"
    return Check(name, major == 0, finding, f"use libiio 0.2x: {pluto.INSTALL}")


def _soapy(name: str) -> Check:
    return Check(name, True, importlib.import_module("SoapySDR").getLibVersion())


def _radio(experiment: Experiment, name: str) -> Iterator[Check]:
    settings, transmits = experiment.nodes[name], name in experiment.transmitters
    if settings.is_simulated:
        yield Check(f"{name}: radio", True, "simulated")
        return
    with contextlib.closing(open_hardware(settings, experiment.radio, transmits=transmits)) as radio:
        yield Check(f"{name}: radio", True, f"{radio.identity}, with every setting read back")
        for check in check_radio(radio, experiment.radio, transmits=transmits):
            yield replace(check, name=f"{name}: {check.name}")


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
