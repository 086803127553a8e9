"""A testbed on three hosts, which network namespaces stand in for. The radios are simulated."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from plsbench.experiments.init import init_experiment

from processes import members

pytestmark = pytest.mark.hosts

NODES = ("alice", "bob", "eve1")
SUBNET = "192.0.2"  # reserved for examples, and here only inside the namespaces


class Hosts:
    def __init__(self, folder, stack):
        self.folder, self._stack, self._prefix = folder, stack, f"pls{secrets.token_hex(3)}-"
        for name in NODES:
            subprocess.run(["ip", "netns", "add", self._prefix + name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", self._prefix + name])
            self.ip(name, "link set lo up")
        self.ip(
            "alice",
            "link add switch type bridge",
            f"address add {SUBNET}.1/24 dev switch",
            "link set switch up",
        )
        for number, name in enumerate(NODES[1:], 2):
            self.ip(
                "alice",
                f"link add {name} master switch up type veth peer name uplink netns {self._prefix}{name}",
            )
            self.ip(name, f"address add {SUBNET}.{number}/24 dev uplink", "link set uplink up")
        init_experiment(folder / "lab.toml", "sim-office", f"{SUBNET}.1:5600")

    def ip(self, host, *commands):
        for command in commands:
            subprocess.run(["ip", "-netns", self._prefix + host, *command.split()], check=True)

    def start(self, host, *arguments):
        line = [
            "ip",
            "netns",
            "exec",
            self._prefix + host,
            Path(sys.executable).with_name("plsbench"),
            *arguments,
            "--json",
        ]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(line, cwd=self.folder, start_new_session=True, **pipes)
        self._stack.callback(process.kill)
        return process

    def node(self, name, *options, out=None):
        return self.start(name, "node", name, "lab.toml", "--out", out or name, *options)

    def key(self, folder, owner=None):
        return (self.folder / folder / f"{owner or folder}.key").read_bytes()


@pytest.fixture
def hosts(tmp_path):
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("needs root and iproute2")
    with contextlib.ExitStack() as stack:
        yield Hosts(tmp_path, stack)


def finish(process, status=0):
    out, error = process.communicate(timeout=240)
    assert process.returncode == status, error
    assert "Traceback" not in error
    assert not members(process.pid)
    return json.loads(out or "{}"), error


def running(hosts, *options):
    """All three nodes, once a key has been confirmed."""
    nodes = {name: hosts.node(name, "--set=air.paced=true", *options) for name in NODES}
    while "confirmed" not in (line := nodes["alice"].stderr.readline()):
        assert line
    return nodes


@pytest.mark.parametrize("order", [NODES, NODES[::-1]], ids="-".join)
def test_nodes_start_in_any_order_and_each_key_stays_on_its_host(order, hosts):
    nodes = {}
    for name in order:
        nodes[name] = hosts.node(name, "--duration", "14")
        time.sleep(1.5)
    summary, bob, _ = (finish(nodes[name])[0] for name in NODES)
    assert hosts.key("alice") == hosts.key("bob")
    assert 8 * len(hosts.key("bob")) == bob["secret_bits"] == summary["secret_bits"] > 7000
    assert summary["keys_match"]
    assert not (hosts.folder / "alice" / "bob.key").exists()
    assert summary["eves"]["eve1"]["keys_recovered"] == 0


def test_nodes_serve_doctor_and_calibrate_before_a_run(hosts):
    others = [hosts.node(name) for name in NODES[1:]]
    assert all("waiting" in other.stderr.readline() for other in others)
    report, _ = finish(hosts.start("alice", "doctor", "lab.toml"))
    assert [check["name"] for check in report["checks"]][-2:] == ["link to bob", "link to eve1"]
    finish(hosts.start("alice", "calibrate", "lab.toml"))
    summary, _ = finish(hosts.node("alice", "--duration", "4"))
    assert summary["settings"]["calibration"] == "lab.calibration.json"
    assert [finish(other)[0]["secret_bits"] for other in others] == [summary["secret_bits"], 0]


def test_a_peer_with_the_wrong_key_is_refused(hosts):
    init_experiment(hosts.folder / "other.toml", "sim-office", f"{SUBNET}.1:5600")
    shutil.copy(hosts.folder / "lab.keys" / "alice.key", hosts.folder / "other.keys")
    alice = hosts.node("alice", "--set=network.patience_s=8")
    assert (
        "refused this node's key" in finish(hosts.node("bob", "--set=network.keys=other.keys"), status=2)[1]
    )
    summary, error = finish(alice, status=1)
    assert summary["dropped_messages"]["refused"] >= 1
    assert "refused for its key" in error


@pytest.mark.parametrize("fault", ["cut link", "killed node", "killed host"])
def test_by_default_a_fault_stops_every_host_with_its_keys_kept(fault, hosts):
    nodes = running(hosts)
    if fault == "cut link":
        hosts.ip("bob", "link set uplink down")
    else:
        os.kill(
            nodes["bob"].pid if fault == "killed host" else members(nodes["bob"].pid)["plsbench-bob"],
            signal.SIGKILL,
        )
    summary, error = finish(nodes["alice"], status=1)
    assert "bob" in error
    assert "the run failed" in finish(nodes["eve1"], status=1)[1]
    if fault != "killed host":
        finish(nodes["bob"], status=1)
    assert hosts.key("alice") == hosts.key("bob")
    assert 8 * len(hosts.key("bob")) == summary["secret_bits"] > 0


@pytest.mark.parametrize("fault", ["cut link", "killed node", "killed host"])
def test_with_restart_the_run_recovers(fault, hosts):
    nodes = running(hosts, "--set=on_failure=restart", "--duration", "9")
    if fault == "cut link":
        hosts.ip("bob", "link set uplink down")
    else:
        os.kill(
            nodes["bob"].pid if fault == "killed host" else members(nodes["bob"].pid)["plsbench-bob"],
            signal.SIGKILL,
        )
    assert "restarting" in nodes["alice"].stderr.readline()
    hosts.ip("bob", "link set uplink up")
    if fault == "killed host":
        nodes["bob"] = hosts.node("bob")
    summary, *_ = (finish(nodes[name])[0] for name in NODES)
    assert (summary["restarts"], summary["keys_match"]) == (1, True)
    assert hosts.key("alice") == hosts.key("bob")
    assert 8 * len(hosts.key("bob")) == summary["secret_bits"] > summary["blocks"][0]["secret_bits"]
