"""Calibration and the monitor, on simulated radios whose flaws are known."""

import json
from pathlib import Path

import numpy as np
import pytest

from plsbench.air import World
from plsbench.base import InputError
from plsbench.calibration import load_calibration
from plsbench.experiments.calibrate import calibrate
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.monitor import monitor
from plsbench.experiments.run import run_experiment
from plsbench.radio import SUBCARRIERS
from plsbench.traces.run import read_run

from simulation import IDEAL

SEED = 5
FLAWED = [
    "eves=[]",
    *(f"air.front_end.{flaw}" for flaw in ("filter_ripple_db=4", "iq_image_db=-25", "dc_dbfs=-30")),
]


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    path = tmp_path_factory.mktemp("calibration") / "lab.json"
    return calibrate(
        load_experiment("sim-office", [*FLAWED, "alice.rx_gain_db=62"]), path, seed=SEED, received_dbm=-60
    )


def test_it_measures_the_flaws_that_the_air_put_in(calibrated):
    front_ends = World(load_experiment("sim-office", FLAWED).scene(SEED)).front_ends
    alice, bob, frequencies = front_ends["alice"], front_ends["bob"], SUBCARRIERS / 64
    ppm = 1e6 * (alice.crystal.rate_error(3.5) - bob.crystal.rate_error(3.5))
    assert calibrated["frequency_offset_ppm"] == pytest.approx(ppm, abs=0.1)
    assert calibrated["sample_clock_offset_ppm"] == pytest.approx(ppm, abs=0.1)
    ratio = bob.send_response(frequencies) * alice.receive_response(frequencies)
    ratio_db = 20 * np.log10(
        np.abs(ratio / alice.send_response(frequencies) / bob.receive_response(frequencies))
    )
    # What is left is each transmitter's IQ image, which lifts some subcarriers and lowers others.
    assert (
        np.std(2 * np.array(calibrated["nodes"]["alice"]["response_db"]) - ratio_db)
        < 0.6
        < 1.2
        < np.std(ratio_db)
    )
    assert calibrated["filter_mismatch_db"]["after"] < 0.25 < 1 < calibrated["filter_mismatch_db"]["before"]
    for name, node in calibrated["nodes"].items():
        assert 20 * np.log10(np.hypot(*node["dc"])) == pytest.approx(-30, abs=0.3)
        assert 20 * np.log10(np.hypot(*node["iq_image"])) == pytest.approx(-25, abs=1)
        snr_db = -60 - node["full_scale_dbm"] - node["noise_floor_dbfs"] + 10 * np.log10(2 * 64 / 52)
        assert snr_db == pytest.approx(25, abs=1.5), name
        assert 30 < node["rx_gain_db"] < 44


def test_calibration_brings_the_yield_near_that_of_ideal_radios(calibrated, tmp_path):
    def rate(name, *overrides):
        experiment = load_experiment("sim-office", ["duration_s=43", *overrides])
        return run_experiment(experiment, tmp_path / name, seed=SEED)["bits_per_second"]

    ideal = rate("ideal", "eves=[]", *(f"air.front_end.{key}={value}" for key, value in IDEAL))
    assert rate("calibrated", *FLAWED, f"calibration={calibrated['out']}") > 0.9 * ideal


def test_flattening_steep_filters_springs_no_trap_and_reaches_the_keyed_power(tmp_path):
    calibration = calibrate(load_experiment("sim-office", FLAWED), tmp_path / "steep.json", seed=3)
    assert calibration["filter_mismatch_db"]["before"] > 3
    experiment = load_experiment("sim-office", [*FLAWED, "duration_s=4", f"calibration={calibration['out']}"])
    assert run_experiment(experiment, tmp_path / "run")["alarms"] == []
    trace = read_run(tmp_path / "run").two_way()
    alice, bob = (end[trace.is_paired].mean(axis=0) for end in (trace.alice, trace.bob))
    assert np.std(10 * np.log10(alice / bob)) < 0.5


def test_an_image_is_not_invented_where_the_phase_never_turns(tmp_path):
    locked = ["air.front_end.oscillator_ppm=0", "air.front_end.oscillator_drift_ppm=0"]
    summary = calibrate(load_experiment("sim-static", locked), tmp_path / "still.json", seed=SEED)
    assert [node["iq_image"] for node in summary["nodes"].values()] == [(0, 0), (0, 0)]


def test_a_calibration_is_tied_to_its_radios_and_settings(calibrated, tmp_path):
    using = ["duration_s=1", f"calibration={calibrated['out']}"]
    with pytest.raises(InputError, match=r"measured with radio.frequency_hz = 2400000000.0, not 915"):
        run_experiment(load_experiment("sim-office", [*using, "radio.frequency_hz=915e6"]), tmp_path / "a")
    with pytest.raises(InputError, match="calibrated on simulated radio of seed 5"):
        run_experiment(load_experiment("sim-office", using), tmp_path / "b", seed=6)


@pytest.mark.parametrize(
    ("change", "message"), [({"calibration_format": 2}, "upgrade"), ({"nodes": 3}, "not a calibration")]
)
def test_a_foreign_file_is_refused(change, message, calibrated, tmp_path):
    (tmp_path / "other.json").write_text(json.dumps(json.loads(Path(calibrated["out"]).read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_calibration(tmp_path / "other.json")


def test_it_never_overwrites_another_kind_of_file(tmp_path):
    (tmp_path / "notes.json").write_text("mine")
    with pytest.raises(InputError, match="is not a calibration"):
        calibrate(load_experiment("sim-office"), tmp_path / "notes.json")


@pytest.mark.parametrize(
    ("override", "problem"),
    [
        ("air.doppler_hz=10", None),
        ("probing.turnaround_s=0.01", None),
        ("air.doppler_hz=0", "not changing"),
        ("air.doppler_hz=150", "faster than it is probed"),
        ("bob.antenna_spacing_m=0.02", "separate transmit and receive antennas"),
        ("alice.rx_gain_db=58", "Alice's receiver clips"),
        ("air.snr_db=9", "weak"),
        ("air.probe_loss=0.5", "loses many probes"),
        ("air.probe_loss=1", "hears nothing"),
    ],
)
def test_the_monitor_says_what_is_wrong(override, problem):
    reading = monitor(load_experiment("sim-office", [override]), 3, seed=1)
    if problem:
        assert problem in reading["problems"][0]
    else:
        assert (reading["problems"], reading["bob"]["clipped"]) == ([], 0)
        assert reading["bob"]["snr_db"] == pytest.approx(25, abs=2.5)
        assert reading["reciprocity"] > 0.97
