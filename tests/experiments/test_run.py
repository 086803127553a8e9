"""Whole runs, with every node in its own process, over simulated air."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from plsbench.base import InputError

NO_DECLARED_EVE = "keys.eve_correlation=0"


def steady_rate(summary):
    blocks = summary["blocks"][1:]
    return sum(block["secret_bits"] for block in blocks) / (blocks[-1]["end_s"] - blocks[0]["start_s"])


@pytest.mark.parametrize("seed", range(4))
def test_office(seed, run):
    summary = run("sim-office", seed=seed)
    first = summary["blocks"][0]
    assert first["secret_bits"] >= 128
    assert first["end_s"] <= 5
    assert 600 <= steady_rate(summary) <= 1200
    assert all(earlier["end_s"] == later["start_s"] for earlier, later in pairwise(summary["blocks"]))
    assert summary["probes"] == pytest.approx(23 * 200 * 0.99**2, rel=0.01)
    assert summary["bob"]["sign_disagreement"] < 0.03
    assert summary["eves"]["eve1"]["sign_disagreement"] == pytest.approx(0.5, abs=0.04)
    assert summary["eves"]["eve1"]["keys_recovered"] == 0


@pytest.mark.parametrize("seed", range(2))
def test_pluto(seed, run):
    assert steady_rate(run("sim-pluto", seed=seed)) >= 200


def test_vehicular(run):
    summary = run("sim-vehicular", seconds=3)
    assert 0.2 < summary["bits_per_second"] / summary["capacity_bits_per_second"] < 0.6


@pytest.mark.parametrize(
    "overrides",
    [
        ["air.doppler_hz=1"],
        ["air.doppler_hz=2"],
        ["air.doppler_hz=5"],
        ["air.doppler_hz=100"],
        *([f"air.taps={taps}"] for taps in (1, 2, 3, 4)),
        ["air.tap_delays_s=[0, 70e-9, 210e-9, 490e-9]", "air.tap_powers_db=[0, 0, 0, 0]"],
        ["probing.rate_hz=1000"],
        ["probing.feature=rssi"],
        ["probing.feature=product"],
        ["keys.quantizer=gray"],
        ["keys.quantizer=two-threshold"],
        ["air.probe_loss=0.3"],
        ["air.front_end.oscillator_ppm=50"],
    ],
    ids=lambda overrides: overrides[0],
)
def test_a_key_within_what_amplitudes_can_give(overrides, run):
    summary = run("sim-office", NO_DECLARED_EVE, "eves=[]", *overrides, seconds=24)
    assert 0 < summary["bits_per_second"] < 0.6 * summary["capacity_bits_per_second"]


@pytest.mark.parametrize("overrides", [[], ["eves=[]", "air.snr_db=50"]])
@pytest.mark.parametrize("feature", ["csi", "rssi", "product"])
def test_a_static_channel_gives_no_key_and_says_why(feature, overrides, run):
    summary = run("sim-static", f"probing.feature={feature}", NO_DECLARED_EVE, *overrides, seconds=12)
    assert summary["secret_bits"] == summary["disclosed_bits"] == 0
    assert "not changing" in summary["reason"]


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("eves.0.position_m=[5, 0]", "recorded Eve (eve1)"),
        ("eves.0.position_m=[0, 0]", "recorded Eve (eve1)"),
        ("eves.0.position_m=[900, 0]", "has no measurement"),
        ("keys.eve_correlation=1", "declared Eve"),
        ("bob.antenna_spacing_m=0.04", "one antenna"),
        ("air.probe_loss=1", "heard only 0%"),
        ("air.doppler_hz=0.5", "independent measurements"),
    ],
)
def test_no_key_comes_with_its_reason(override, reason, run):
    summary = run("sim-office", override, seconds=6)
    assert summary["secret_bits"] == 0
    assert reason in summary["reason"]


def test_eves_only_ever_lower_the_key(run):
    office, close = run("sim-office", seconds=13), run("sim-eve-close", seconds=13)
    several = run("sim-office", "eves=[{position_m=[5,0.005]}, {position_m=[0,0.005]}]", seconds=13)
    assert 0 < several["secret_bits"] < close["secret_bits"] < 0.7 * office["secret_bits"]
    assert close["threat_model"]["worst_eve"] == "eve1"
    assert close["eves"]["eve1"]["correlation"] > 0.9
    assert all(eve["correlation"] > 0.9 for eve in several["eves"].values())  # each in her own direction


def test_a_distant_eve_who_loses_many_probes_costs_little(run):
    assert steady_rate(run("sim-office", "eves.0.position_m=[25, 0]")) > 600


def test_hopping_makes_keys_but_a_still_channel_earns_nothing_by_it(run):
    hops = ("probing.hop_hz=[2.42e9, 2.46e9]", "probing.dwell_s=4", NO_DECLARED_EVE)
    moving = run("sim-office", *hops, seconds=16)
    assert [round(block["start_s"] / 4) for block in moving["blocks"]][-3:] == [1, 2, 3]
    assert 0.25 < moving["bits_per_second"] / moving["capacity_bits_per_second"] < 0.6
    assert moving["probes"] > 0.97 * moving["probes_sent"]
    assert run("sim-static", *hops, seconds=30)["secret_bits"] == 0


def test_a_seed_fixes_the_world_but_not_the_key(run):
    first, second = run("sim-office", seconds=4), run("sim-office", seconds=4)
    assert first["probes"] == second["probes"]
    assert first["secret_bits"] == pytest.approx(
        second["secret_bits"], rel=0.2
    )  # the pilots are never the same
    assert len({Path(summary["out"], "alice.key").read_bytes() for summary in (first, second)}) == 2


def test_the_ledger_adds_up_and_the_transcript_is_saved(run):
    summary = run("sim-office", seconds=4)
    entropy, *others = summary["ledger"].values()
    assert entropy == sum(others)
    header, *lines = map(json.loads, Path(summary["out"], "transcript.jsonl").read_text().splitlines())
    said = [(line["from"], line["message"]["type"]) for line in lines if line["block"] == 0]
    assert header == {"transcript_format": 1}
    assert said[:3] == [("alice", "Plan"), ("bob", "Heard"), ("alice", "Offer")]
    assert said[-3:] == [("alice", "Seal"), ("bob", "Accept"), ("alice", "Close")]
    assert json.loads(Path(summary["out"], "summary.json").read_text()) == summary


def test_a_feature_of_ones_own_plugs_in(run, tmp_path, monkeypatch):
    (tmp_path / "my_features.py").write_text(
        "def lower_half(probes): return probes.power[:, :26]\n"
        "def in_decibels(probes): return probes.rssi_dbfs[:, None]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert run("sim-office", "probing.feature=my_features:lower_half", seconds=4)["secret_bits"] > 500
    with pytest.raises(InputError, match="must return powers"):
        run("sim-office", "probing.feature=my_features:in_decibels", seconds=4)
