"""The production back ends, through the vendors' real libraries, against emulated radios.

Drivers load only in child processes, with explicit addresses on loopback or Unix sockets.
"""

import contextlib
import json
import os
import signal
import time

import pytest

from plsbench.experiments.replay import load_replay
from plsbench.experiments.run import run_experiment
from plsbench.traces.run import read_run

from emulators.bench import Bench, missing_package
from emulators.pluto import ADC, DAC
from emulators.soapy import RX, TX
from processes import members
from simulation import scene

pytestmark = pytest.mark.drivers

FIFTY_PPM_APART = {"alice": 25e-6, "bob": -25e-6}


@pytest.fixture
def bench(tmp_path):
    with contextlib.ExitStack() as stack:

        def bench(*kinds, eve_transmits=False, **air):
            for kind in kinds:
                if package := missing_package(kind):
                    pytest.skip(f"needs {package}")
            names = ("alice", "bob", "eve1")[: len(kinds)]
            places = {"eve1": (5, 1)} if len(kinds) > 2 else None
            senders = names if eve_transmits else names[:2]
            made = Bench(
                scene(2, 2e6, places, senders, **air),
                dict(zip(names, kinds, strict=True)),
                tmp_path,
                FIFTY_PPM_APART,
            )
            made.write_experiment()
            return stack.enter_context(contextlib.closing(made))

        yield bench


def finish(process, status=0):
    out, error = process.communicate(timeout=240)
    assert process.returncode == status, error
    assert "Traceback" not in error
    return json.loads(out or "{}"), error


def keys_of(bench, *options, seconds=15):
    summary, _ = finish(bench.start("run", "--duration", seconds, *options))
    assert_kept(bench, summary)
    return summary


def assert_kept(bench, summary):
    alice, bob = ((bench.folder / summary["out"] / f"{owner}.key").read_bytes() for owner in ("alice", "bob"))
    assert alice == bob
    assert 8 * len(alice) == summary["secret_bits"] > 0
    assert not any(radio.is_transmitting for radio in bench.radios.values() if radio.antenna.is_plugged_in)


def await_probes(bench):
    """Until Bob has found Alice and is answering."""
    deadline, bob = time.monotonic() + 120, bench.medium.antennas["bob"]
    while sum(len(ticks) for ticks, _, _ in list(bob.sent)) < 200:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "kinds", [("uhd", "uhd"), ("untimed", "untimed"), ("soapy", "pluto", "receiver")], ids="-".join
)
def test_a_whole_run_ends_in_matching_keys(kinds, bench):
    summary = keys_of(bench(*kinds))
    assert summary["probes"] > 0.7 * summary["probes_sent"]
    assert summary["turnaround_s"] == pytest.approx(0.5e-3, rel=0.02)
    assert summary["coherence_time_s"] == pytest.approx(0.0423, rel=0.35)
    assert all(abs(eve["correlation"]) < 0.3 for eve in summary["eves"].values())


def test_plutos_give_at_least_half_the_rate_of_timed_radios(bench):
    plutos, timed = (keys_of(bench(kind, kind, probe_loss=0.1), seconds=14) for kind in ("pluto", "soapy"))
    assert plutos["not_for_use"] == timed["not_for_use"] == "the radios were emulated"
    assert plutos["bits_per_second"] > 0.5 * timed["bits_per_second"] > 50


@pytest.mark.parametrize("kinds", [("pluto", "soapy"), ("uhd", "untimed", "receiver")], ids="-".join)
def test_every_back_end_meets_the_contract(kinds, bench):
    radios = bench(*kinds)
    report, _ = finish(radios.start("doctor"))
    passed = {check["name"] for check in report["checks"] if check["passed"]}
    assert {
        f"{node}: {name}" for node in ("alice", "bob") for name in ("samples", "loopback", "streaming")
    } <= passed
    assert not any(radio.is_transmitting for radio in radios.radios.values())


def test_the_drivers_defaults_are_put_right(bench):
    radios = bench("pluto", "soapy")
    finish(radios.start("doctor", "--set", "alice.rx_gain_db=33", "--set", "radio.frequency_hz=915e6"))
    pluto, soapy = radios.radios.values()
    assert pluto.attributes["iio:device0", "INPUT", "voltage0", "gain_control_mode"] == "manual"
    assert (pluto.antenna.rx_gain_db, pluto.antenna.rx_hz, pluto.antenna.tx_hz) == (33, 915e6, 915e6)
    assert soapy.values["shared", RX] == soapy.values["shared", TX] == 1


@pytest.mark.parametrize(
    ("kind", "setting", "message"),
    [
        ("pluto", "radio.frequency_hz=5.9e9", "refuses radio.frequency_hz"),
        ("pluto", "alice.rx_gain_db=80", "refuses rx_gain_db"),
        ("pluto", "alice.reference=external", "no inputs for 10 MHz"),
        ("soapy", "radio.frequency_hz=5.9e9", "but gives 4e+09"),
        ("soapy", "radio.sample_rate_hz=3e6", "but gives 2e+06"),
        ("receiver", "duration_s=1", "can only be an Eve"),
    ],
)
def test_a_setting_that_the_radio_lacks_is_named(kind, setting, message, bench):
    _, error = finish(bench(kind, kind).start("run", "--set", setting), status=2)
    assert message in error


@pytest.mark.parametrize(
    ("kind", "directions", "faults"),
    [
        ("pluto", (ADC, DAC), ("overflows", "stale_buffers", "underflows", "realignments")),
        ("soapy", (RX, TX), ("overflows", "late_bursts")),
    ],
)
def test_stalls_are_counted_and_recovered_from(kind, directions, faults, bench):
    radios = bench(kind, kind)
    process = radios.start("run", "--duration", 18)
    await_probes(radios)
    for radio in radios.radios.values():
        for direction in directions:
            radio.stall_s[direction] = 0.6
            time.sleep(1.5)
    summary, _ = finish(process)
    assert_kept(radios, summary)
    assert all(counts[fault] for counts in summary["radios"].values() for fault in faults), summary["radios"]
    assert summary["probes"] > 0.5 * summary["probes_sent"]


def test_hopping_with_a_shared_pulse_and_reference(bench):
    radios = bench("soapy", "soapy")
    external = [f"--set={name}.reference=external" for name in ("alice", "bob")]
    summary = keys_of(
        radios, *external, "--set=probing.hop_hz=[2.45e9]", "--set=probing.dwell_s=6", seconds=12
    )
    assert summary["blocks"][-1]["start_s"] >= 6
    assert summary["blocks"][-1]["secret_bits"] > 0
    assert all(r.values["external", 0] and r.antenna.rx_hz == 2.45e9 for r in radios.radios.values())


def test_doctor_names_the_fix_for_each_fault(bench):
    radios = bench("pluto", "soapy")
    radios.radios["alice"].antenna.hears_itself = radios.radios["bob"].has_pulse = False
    time.sleep(0.2)
    report, _ = finish(radios.start("doctor", "--set=bob.reference=external"), status=1)
    fixes = {check["name"]: check["fix"] for check in report["checks"] if not check["passed"]}
    assert "circulator" in fixes["alice: radio"]
    assert "PPS cable" in fixes["bob: radio"]


@pytest.mark.parametrize("kind", ["pluto", "soapy"])
def test_an_unplugged_radio_ends_the_run_with_one_clear_error(kind, bench):
    radios = bench(kind, kind)
    process = radios.start("run", "--duration", 100)
    assert any("confirmed" in line for line in process.stderr)
    radios.radios["bob"].antenna.is_plugged_in = False
    summary, error = finish(process, status=1)
    assert_kept(radios, summary)
    assert "check its cable" in error


def test_a_radio_that_is_plugged_in_again_rejoins(bench):
    radios = bench("pluto", "pluto")
    process = radios.start("run", "--duration", 12, "--set=on_failure=restart")
    await_probes(radios)
    radios.radios["bob"].antenna.is_plugged_in = False
    assert any("restarting" in line for line in process.stderr)
    radios.radios["bob"].antenna.is_plugged_in = True
    summary, _ = finish(process)
    assert_kept(radios, summary)
    assert summary["restarts"] >= 1


@pytest.mark.parametrize("victim", ["interrupt", "coordinator", "bob", "everything"])
def test_the_transmitters_end_up_off(victim, bench):
    radios = bench("pluto", "soapy")
    process = radios.start("run", "--duration", 100)
    await_probes(radios)
    assert all(radio.is_transmitting for radio in radios.radios.values())
    match victim:
        case "interrupt":
            os.killpg(process.pid, signal.SIGINT)
        case "coordinator":
            process.kill()
        case "bob":
            os.kill(members(process.pid)["plsbench-bob"], signal.SIGKILL)
        case "everything":
            os.killpg(process.pid, signal.SIGKILL)
    process.communicate(timeout=120)
    if victim == "everything":
        assert all(radio.is_transmitting for radio in radios.radios.values())
        finish(radios.start("doctor", "--off"))
    assert not any(radio.is_transmitting for radio in radios.radios.values())


def test_calibration_finds_a_gain_that_does_not_clip_and_runs_use_it(bench):
    radios = bench("pluto", "pluto")
    loud = ["--set=alice.rx_gain_db=65", "--set=bob.rx_gain_db=60"]
    reading, _ = finish(radios.start("monitor", "--duration", 3, *loud))
    assert "clips" in reading["problems"][0]
    calibration, _ = finish(radios.start("calibrate", *loud))
    assert calibration["frequency_offset_ppm"] == pytest.approx(50, abs=0.6)
    assert calibration["sample_clock_offset_ppm"] == pytest.approx(50, abs=1.5)
    assert calibration["problems"] == []
    keys_of(radios, *loud, seconds=7)
    assert radios.radios["alice"].antenna.rx_gain_db == calibration["nodes"]["alice"]["rx_gain_db"] < 45


def test_an_eve_on_a_third_pluto_raises_the_alarm_and_keys_come_from_around_it(bench):
    radios = bench("pluto", "pluto", "pluto", eve_transmits=True)
    attack = (
        "attack.on_air=true",
        "attack.power_db=-20",
        "attack.during_s=[[9, 12]]",
        "uplink.pilot_length=10",
    )
    summary = keys_of(radios, *(f"--set={setting}" for setting in attack), seconds=20)
    (alarm,) = [alarm for alarm in summary["alarms"] if alarm["kind"] == "attack" and alarm["end_s"] > 9]
    assert alarm["start_s"] <= 9.1
    assert 12 < alarm["end_s"] < 15
    keyed = [block for block in summary["blocks"] if block["secret_bits"]]
    assert {block["end_s"] < 9 for block in keyed} == {True, False}
    assert all(block["end_s"] < 9 or block["start_s"] > 12 for block in keyed)


def test_a_replay_of_real_radios_reproduces_their_measurements(bench):
    radios = bench("pluto", "soapy")
    recorded = radios.folder / keys_of(radios, "--set", "record.iq=probes")["out"]
    experiment, recording = load_replay([recorded])
    replayed = read_run(run_experiment(experiment, radios.folder / "again", recording=recording)["out"])
    for node in ("alice", "bob"):
        assert replayed.probes(node).to_pandas().equals(recording.run.probes(node).to_pandas())
