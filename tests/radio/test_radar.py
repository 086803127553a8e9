"""The Doppler radar on the production back ends, through the vendors' libraries, against emulated radios."""

import contextlib
import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from plsbench.nodes.roadside import Sensed
from plsbench.traces.run import read_run

from emulators.bench import driver_environment, missing_package
from emulators.pluto import EmulatedPluto
from emulators.radar import RadarAntenna
from emulators.soapy import RX, TX, EmulatedSoapy

pytestmark = pytest.mark.drivers

RATE_HZ, DOPPLER_HZ, COSINE = 1e6, 150.0, 0.4


@pytest.fixture
def radar(tmp_path):
    with contextlib.ExitStack() as stack:

        def run(kind, receivers, antennas, step_s):
            if package := missing_package(kind):
                pytest.skip(f"needs {package}")
            antenna = RadarAntenna(RATE_HZ, receivers, 60, DOPPLER_HZ, COSINE)
            antenna.step_s = step_s
            if kind == "pluto":
                radio = EmulatedPluto(antenna)
            else:
                radio = EmulatedSoapy(
                    antenna, tmp_path / "socket", "emulated_uhd" if kind == "uhd" else "emulated"
                )
                radio.values |= {("channels", RX): receivers, ("channels", TX): receivers}
            threading.Thread(target=radio.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(radio.server_close)
            stack.callback(radio.shutdown)
            settings = {
                "device": radio.device,
                "antennas": antennas,
                "sample_rate_hz": RATE_HZ,
                "period_s": 0.3,
            }
            line = [
                *(["unshare", "--map-root-user", "--net"] if kind == "uhd" else []),
                *(Path(sys.executable).with_name("plsbench"), "run", "b210-rsu", "--duration", "3", "--json"),
                *(f"--set=roadside.{key}={value}" for key, value in settings.items()),
                f"--out={tmp_path / 'run'}",
            ]
            return radio, subprocess.run(
                line, env=driver_environment([kind]), capture_output=True, text=True, timeout=120
            )

        yield run


@pytest.mark.parametrize(
    ("kind", "antennas", "step_s"), [("pluto", 1, 1e-3), ("soapy", 2, 0), ("uhd", 2, 1e-3)]
)
def test_it_measures_a_mover_and_flags_only_a_stepped_phase(kind, antennas, step_s, radar):
    radio, done = radar(kind, antennas, antennas, step_s)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    slots = [slot for slot in read_run(summary["out"]).lines("rsu", "verdicts", Sensed) if not slot.is_lost]
    assert len(slots) >= 3  # a loaded machine makes bursts late
    assert [slot.radial_m_s for slot in slots] == pytest.approx(
        [-DOPPLER_HZ * 3e8 / 2.475e9 / 2] * len(slots), abs=0.1
    )
    assert summary["alarm_slots"] == (len(slots) if step_s else 0)
    if step_s:
        assert "1,000 Hz off" in summary["alarms"][0]["reason"]
    if antennas == 2:
        assert np.allclose([slot.cosine for slot in slots], COSINE, atol=0.02)
        assert not radio.values["shared", RX]
    assert not radio.is_transmitting


def test_a_second_antenna_is_refused_where_there_is_none(radar):
    _, done = radar("soapy", 1, 2, 0)
    assert done.returncode == 2
    assert "set antennas = 1" in done.stderr
