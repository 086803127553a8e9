"""A testbed of three hosts on loopback, whose processes are killed and stalled and whose messages go wrong.

Run as a script, it is the plsbench command with a tunnel that drops and repeats messages.
"""

import contextlib
import json
import os
import random
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from processes import members

NODES = ("alice", "bob", "eve1")
_REPEATED_SHARE = 0.01


class Corrupter(socketserver.ThreadingTCPServer):
    """It passes TCP on to a port, and flips a bit when told to."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self._port, self.is_due = port, False

    def finish_request(self, near, _):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as far:
            back = threading.Thread(target=self._carry, args=(far, near), daemon=True)
            back.start()
            self._carry(near, far)
            back.join()

    def _carry(self, source, sink):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError):
            while data := bytearray(source.recv(2**20)):
                if self.is_due and len(data) > 1000:
                    data[random.randrange(len(data))] ^= 1
                    self.is_due = False
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


def resident_mb(pids):
    pages = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def soak(folder, probes, fault_every_s, seed):
    """Alice's summary, the faults that were dealt, and the hosts' leading processes' memory over time."""
    from plsbench.experiments.init import init_experiment

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    init_experiment(folder / "lab.toml", "sim-office", f"127.0.0.1:{port}")
    rng, dealt, memory_mb, hosts = random.Random(seed), Counter(), [], {}
    with Corrupter(port) as corrupter, contextlib.ExitStack() as stack:
        threading.Thread(target=corrupter.serve_forever, daemon=True).start()
        stack.callback(corrupter.shutdown)
        for name in NODES:
            address = f"127.0.0.1:{port if name == 'alice' else corrupter.server_address[1]}"
            options = [
                "--set=on_failure=restart",
                f"--set=network.address={address}",
                f"--duration={probes / 200}",
            ]
            line = [sys.executable, __file__, "node", name, "lab.toml", "--out", name, "--json", *options]
            output = {
                kind: stack.enter_context((folder / f"{name}.{kind}").open("w"))
                for kind in ("stdout", "stderr")
            }
            hosts[name] = subprocess.Popen(line, cwd=folder, start_new_session=True, **output)
            stack.callback(hosts[name].kill)
        faults, kept_bytes = ["kill", "stall", "drop", "corrupt"], 0
        while hosts["alice"].poll() is None:
            time.sleep(rng.uniform(0, 2 * fault_every_s))
            memory_mb.append(resident_mb(host.pid for host in hosts.values()))
            key, host = folder / "alice/alice.key", rng.choice(list(hosts.values()))
            children = [pid for pid in members(host.pid).values() if pid != host.pid]
            if not children or not key.exists() or key.stat().st_size == kept_bytes:
                continue  # it has yet to recover from the last one
            kept_bytes, fault = key.stat().st_size, faults[dealt.total() % len(faults)]
            dealt[fault] += 1
            with contextlib.suppress(ProcessLookupError):
                _deal(fault, host.pid, rng.choice(children), corrupter)
        for name, host in hosts.items():
            assert host.wait(120) == 0, (folder / f"{name}.stderr").read_text()[-2000:]
            assert not members(host.pid)
    return json.loads((folder / "alice.stdout").read_text()), dealt, memory_mb


def _deal(fault, host, child, corrupter):
    match fault:
        case "kill":
            os.kill(child, signal.SIGKILL)
        case "stall":
            os.kill(child, signal.SIGSTOP)
            time.sleep(2)
            os.kill(child, signal.SIGCONT)
        case "drop":
            os.kill(host, signal.SIGUSR1)
        case "corrupt":
            corrupter.is_due = True


def _run_with_a_faulty_tunnel():
    from plsbench.console import main
    from plsbench.links import Tunnel

    drops, send = [], Tunnel.send
    signal.signal(signal.SIGUSR1, lambda *_: drops.extend(range(3)))

    def send_badly(tunnel, peer, body):
        if drops:
            drops.pop()
            return
        for _ in range(1 + (random.random() < _REPEATED_SHARE)):
            send(tunnel, peer, body)

    Tunnel.send = send_badly
    sys.exit(main())


if __name__ == "__main__":
    _run_with_a_faulty_tunnel()
