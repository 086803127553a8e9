"""A set of emulated radios on one medium, and what it takes to load their drivers safely."""

import contextlib
import gc
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from ctypes.util import find_library
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from .medium import Medium
from .pluto import EmulatedPluto
from .soapy import EmulatedSoapy

BUILD = Path(__file__).parents[3] / "build"
UHD = BUILD / "uhd"
"""Unpacked there by .ci/run and not installed, so that nothing else loads a module that can broadcast."""


def missing_package(kind):
    """What to install before this kind can be emulated, or None."""
    if kind == "pluto":
        return None if find_library("iio") else "libiio0"
    if not importlib.util.find_spec("SoapySDR"):
        return "python3-soapysdr (then make soapy)"
    if not shutil.which("g++") or not Path("/usr/include/SoapySDR/Device.hpp").exists():
        return "g++ and libsoapysdr-dev"
    return (
        "soapysdr0.8-module-uhd and uhd-soapysdr (run .ci/drivers)"
        if kind == "uhd" and not UHD.is_dir()
        else None
    )


@cache
def _soapy_modules():
    source, module = Path(__file__).with_name("soapy_module.cpp"), BUILD / "soapy" / "libemulated.so"
    if not module.exists() or module.stat().st_mtime < source.stat().st_mtime:
        module.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["g++", "-std=c++17", "-O2", "-shared", "-fPIC", source, "-lSoapySDR", "-o", module], check=True
        )
    return module.parent


def driver_environment(kinds):
    environment = dict(os.environ)
    if set(kinds) - {"pluto"}:
        # An empty root keeps the system's own modules, some of which search the network, from loading.
        environment |= {
            "SOAPY_SDR_PLUGIN_PATH": str(_soapy_modules()),
            "SOAPY_SDR_ROOT": str(BUILD / "soapy"),
        }
    if "uhd" in kinds:
        libraries = next(UHD.glob("usr/lib/*-linux-gnu"))
        environment["SOAPY_SDR_PLUGIN_PATH"] += f":{next(libraries.glob('SoapySDR/modules*'))}"
        environment |= {
            "LD_LIBRARY_PATH": str(libraries),
            "UHD_MODULE_PATH": str(libraries / "uhd/modules"),
            "UHD_LOG_CONSOLE_LEVEL": "error",
        }
    return environment


class Bench:
    """`kinds` gives each node's: pluto, soapy, uhd, untimed or receiver. Commands run in `folder`."""

    def __init__(self, scene, kinds, folder, crystal_offsets=None):
        self.medium, self.folder, self.environment = (
            Medium(scene),
            Path(folder),
            driver_environment(kinds.values()),
        )
        for name, offset in (crystal_offsets or {}).items():
            self.medium.world.front_ends[name].crystal.offset = offset
        # UHD can broadcast, so it gets a network with nothing in it.
        self._isolation = ["unshare", "--map-root-user", "--net"] if "uhd" in kinds.values() else []
        self._stack = contextlib.ExitStack()
        # BLAS's idle threads spin, and would take a core from the nodes.
        self._stack.enter_context(threadpool_limits(1))
        gc.freeze()  # a full collection of a long test run's objects would stall the streams
        self._stack.callback(gc.unfreeze)
        sockets = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self.radios = {
            name: self._start(kind, self.medium.antennas[name], sockets / name)
            for name, kind in kinds.items()
        }
        # Compiling the kernels must not happen in the middle of a stream.
        for name in scene.senders:
            self.medium.antennas[name].radiate(1000, np.ones(10, np.complex64))
        for antenna in self.medium.antennas.values():
            antenna.rx_hz, tuned_hz = self.medium.antennas[scene.senders[0]].tx_hz, antenna.rx_hz
            antenna.capture(0, 4000)
            antenna.rx_hz = tuned_hz
        sys.setswitchinterval(0.0005)

    def _start(self, kind, antenna, path):
        if kind == "pluto":
            radio = EmulatedPluto(antenna)
        else:
            driver = "emulated_uhd" if kind == "uhd" else "emulated"
            radio = EmulatedSoapy(
                antenna, path, driver, timed=kind in ("soapy", "uhd"), transmits=kind != "receiver"
            )
        threading.Thread(target=radio.serve_forever, args=(0.05,), daemon=True).start()
        self._stack.callback(radio.server_close)
        self._stack.callback(radio.shutdown)
        return radio

    def write_experiment(self, rate_hz=500):
        scene = self.medium.scene
        text = f"[radio]\nsample_rate_hz = {scene.radio.sample_rate_hz}\n"
        text += f"[probing]\nrate_hz = {rate_hz}\nturnaround_s = 0.5e-3\n"
        for name, radio in self.radios.items():
            header = f"[{name}]" if name in scene.senders[:2] else "[[eves]]"
            text += f'{header}\ndevice = "{radio.device}"\ntx_backoff_db = 30\n'
        (self.folder / "lab.toml").write_text(text)

    def start(self, command, *arguments):
        plsbench = Path(sys.executable).with_name("plsbench")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        line = [*self._isolation, plsbench, command, "lab.toml", *map(str, arguments), "--json"]
        process = subprocess.Popen(
            line, cwd=self.folder, env=self.environment, start_new_session=True, **pipes
        )
        self._stack.callback(process.kill)
        return process

    def close(self):
        self._stack.close()
