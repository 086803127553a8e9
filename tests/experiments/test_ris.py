"""Whole runs through Eve's surface, and with a feature generator."""

import re
from pathlib import Path

import numpy as np
import pytest

from plsbench.base import InputError
from plsbench.console import main
from plsbench.console.report import print_summary
from plsbench.experiments.distill import distill_trace
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.toml_files import shipped_text

from own_generators import write_generator

BOUND = np.log2((1 + 16) / 2) / 2
SMALL = "air.ris.elements=[24, 24]"
STEADY = ("air.ris.direct_path_db=0", "air.rician_k=1000", "air.taps=1")


def test_at_5_m_the_gap_gives_a_key_below_the_bound(run, capsys):
    summary = run("sim-ris", seconds=10)
    assert 0.8 <= summary["bits_per_probe"] <= BOUND
    assert summary["threat_model"]["ris"]["bound_bits_per_probe"] == pytest.approx(BOUND)
    assert summary["eves"]["eve1"]["correlation"] > 0.995
    assert summary["eves"]["eve1"]["keys_recovered"] == 0
    print_summary(summary)
    assert "its amplifier adds no noise" in capsys.readouterr().out


def test_the_logs_of_a_run_under_the_threat_give_no_key(run, tmp_path):
    folder = Path(run("sim-office", "keys.ris={}", "probing.feature=rssi", seconds=5)["out"])
    assert "only a live run" in distill_trace(folder, out=tmp_path / "again")["reason"]
    table, rssi = tmp_path / "table.csv", ["--feature", "rssi"]
    assert main(["export", str(folder), "--out", str(table), *rssi]) == 0
    assert "the recorded Eve" in distill_trace(table, out=tmp_path / "table")["reason"]


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (["air.ris.memory=1"], "the recorded Eve"),
        (["air.ris.noise_db=-12"], "the recorded Eve"),
        (["air.ris.gain_db=30"], "about as well as Bob"),
        (["air.ris.gain_db=30", "air.snr_db=28"], "the recorded Eve"),
        (["air.ris.direct_path_db=10"], "not fresh"),
        (["air.ris.gain_db=30", *STEADY], "a steady path"),
        (["air.ris.aimed_modes=1", *STEADY], "a steady path"),
        (["air.snr_db=50"], "the radios' flaws"),
    ],
)
def test_no_key_when_eve_breaks_the_limits(overrides, reason, run):
    summary = run("sim-ris", SMALL, *overrides, seconds=2)
    assert summary["secret_bits"] == 0
    assert reason in summary["reason"]


def test_alice_notices_a_link_that_eve_has_aimed(run):
    summary = run("sim-ris", "air.ris.aimed_modes=1", seconds=3)
    assert summary["threat_model"]["worst_eve"] == "declared surface"
    assert summary["bits_per_probe"] < 0.2


def test_no_key_at_25_m(run):
    assert "0.13 times his" in run("sim-ris-far", seconds=0.5)["reason"]


def test_a_surface_that_nobody_declared_gives_no_key(run):
    assert "does not declare fresh_channels" in run("sim-office", "air.ris.gain_db=40", seconds=1)["reason"]


def test_a_generator_earns_no_more_than_the_measurements(run, tmp_path):
    def bits(*overrides):
        return run("sim-office", "eves=[]", *overrides, seconds=4)["secret_bits"]

    plain = bits()
    assert 0 < bits("keys.generator=ris-adversarial") < plain
    assert 0.4 * plain < bits(f"keys.generator={write_generator(tmp_path, 'amplitude')}") < plain
    for kind in ("constant", "own symbol", "scrambled"):
        assert bits(f"keys.generator={write_generator(tmp_path, kind)}") == 0


def test_through_the_surface_the_papers_bits_are_eves_too(run):
    generator = "keys.generator=ris-adversarial"
    paper = run("sim-ris", SMALL, generator, "keys.quantizer=two-threshold", seconds=2)
    assert paper["secret_bits"] == 0
    assert paper["eves"]["eve1"]["sign_disagreement"] < 0.05
    assert 0 < run("sim-ris", SMALL, generator, seconds=6)["bits_per_probe"] < 0.8


def test_a_generator_is_found_beside_its_experiment_and_checked_at_start(tmp_path):
    write_generator(tmp_path, "amplitude")
    path = tmp_path / "mine.toml"
    path.write_text(
        shipped_text("sim-ris").replace("[keys]", '[keys]\ngenerator = ["amplitude.onnx", "ris-daae"]')
    )
    assert load_experiment(path).keys.generator == (str(tmp_path / "amplitude.onnx"), "ris-daae")
    with pytest.raises(InputError, match=re.escape("should give feature as float32 (batch, 1)")):
        load_experiment(path, [f"keys.generator={write_generator(tmp_path, 'two outputs')}"])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("eves=[]", "exactly one Eve"),
        ("probing.turnaround_s=0.0006", "share one realisation"),
        ("air.ris.elements=[2, 2]", "as many elements as paths"),
        ("air.ris.elements=[41, 40]", "elements"),
        ("attack.kind=jam", "does not go with"),
    ],
)
def test_what_cannot_be_simulated_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        load_experiment("sim-ris", [override])
