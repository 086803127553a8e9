"""Whole runs with an Eve who transmits, over simulated air with all of its impairments."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from plsbench.base import InputError
from plsbench.experiments.distill import distill_trace
from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.playback import recorded_snapshots
from plsbench.experiments.stage import Request
from plsbench.nodes.guard.attacker import Forger
from plsbench.radio.waveform import TRAINING, modulate
from plsbench.traces.run import read_run

STILL_AND_INJECTED = (
    "attack.kind=inject",
    "attack.during_s=[[0, 99]]",
    "eves.0.position_m=[2.5, 0.5]",
    "alice.rx_gain_db=10",
    "bob.rx_gain_db=10",
)


def assert_caught(summary, kind="attack"):
    (attack,), (alarm,) = summary["attacks"], summary["alarms"]
    assert alarm["kind"] == kind
    assert alarm["struck_from_s"] < attack["start_s"] - 0.2
    assert 0 < alarm["start_s"] - attack["start_s"] <= 0.1
    assert 0 < alarm["end_s"] - attack["end_s"] < 0.7
    keyed = [block for block in summary["blocks"] if block["secret_bits"]]
    before = [block for block in keyed if block["end_s"] <= alarm["struck_from_s"]]
    after = [block for block in keyed if block["start_s"] >= alarm["end_s"]]
    assert before
    assert after
    assert len(before) + len(after) == len(keyed)


def test_the_shipped_attack_stops_the_keys_and_they_resume(run):
    summary = run("sim-pilot-attack", seconds=15)
    assert [(attack["start_s"], attack["end_s"]) for attack in summary["attacks"]] == [(5, 10)]
    assert_caught(summary)
    assert summary["spent_bits"] == summary["ledger"]["spent"] == 128
    assert set(summary["detectors"]) == {
        "keyed probes",
        "noise floor",
        "keyed uplink",
        "energy",
        "pilot-network",
    }
    logged = read_run(summary["out"])
    assert logged.stretches("alarm")[0]["evidence"] == summary["alarms"][0]["evidence"]
    assert set(logged.table("alice", "uplink")["user"].to_pylist()) == {"bob", "user2", "user3", "user4"}
    trace = logged.two_way("rssi")
    is_attacked = (trace.time_s >= 4.8) & (trace.time_s < 10)
    assert (trace.alice[is_attacked] != trace.alice[is_attacked]).all()


@pytest.mark.parametrize(
    ("overrides", "kind"),
    [
        (["attack.kind=spoof", "attack.power_db=-8"], "attack"),
        (["attack.kind=spoof", "attack.power_db=20"], "attack"),
        (["attack.kind=spoof", "probing.feature=product"], "attack"),
        (["attack.kind=replay"], "attack"),
        (["attack.kind=inject"], "attack"),
        (["attack.kind=jam", "attack.power_db=-5"], "interference"),
        (["attack.kind=jam", "attack.power_db=20"], "interference"),
        (["attack.software=true", "eves=[]"], "attack"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else value,
)
def test_the_probes_guard_themselves_without_an_uplink(overrides, kind, run):
    placed = ("eves.0.position_m=[3, 4]", "attack.during_s=[[4.013, 6]]")
    assert_caught(run("sim-office", *placed, *overrides, seconds=11), kind)


def test_the_uplink_sees_an_eve_who_is_too_weak_for_the_probes(run):
    summary = run("sim-pilot-attack", "attack.power_db=-24", seconds=6)
    scores = summary["detectors"]
    assert scores["keyed probes"]["detected"] < 5 < scores["keyed uplink"]["detected"]


def test_a_paper_detector_can_raise_the_alarm_on_public_pilots(run):
    alone = ("guard.detectors=['energy']", "guard.compare=[]", "users=[]", "attack.power_db=12")
    summary = run("sim-pilot-attack", *alone, seconds=15)
    assert summary["alarms"][0]["evidence"].startswith("energy at alice")
    assert summary["spent_bits"] == 0
    assert not any(b["secret_bits"] and b["start_s"] < 10 and b["end_s"] > 5 for b in summary["blocks"])


@pytest.mark.parametrize(
    ("guard", "is_fooled"), [("guard.compare=[]", True), ("guard.compare=['keyed']", False)]
)
def test_only_keyed_probes_keep_an_injected_signal_from_passing_for_a_key(guard, is_fooled, run):
    drowned = ("attack.power_db=20", "air.snr_db=-3", "air.path_loss_exponent=6", "guard.detectors=[]")
    assert (
        bool(run("sim-static", *STILL_AND_INJECTED, *drowned, guard, seconds=12)["secret_bits"]) == is_fooled
    )


@pytest.mark.parametrize("power_db", [-35, -25, -10, 20])
@pytest.mark.parametrize(
    "guard", [[], ["guard.detectors=[]", "guard.compare=['keyed']"]], ids=["alarms", "deaf"]
)
def test_an_injected_signal_gives_no_key_whether_or_not_it_is_noticed(power_db, guard, run):
    overrides = (*STILL_AND_INJECTED, *guard, f"attack.power_db={power_db}", "keys.eve_correlation=0")
    assert run("sim-static", *overrides, seconds=12)["secret_bits"] == 0


@pytest.mark.parametrize(
    ("feature", "symbols", "every", "power_db"),
    [("csi", (3, 4), 3, 20), ("csi", (3, 4), 1, -22), ("product", (5,), 1, 15)],
)
def test_an_eve_who_aims_past_the_detectors_still_plants_no_key(
    feature, symbols, every, power_db, run, monkeypatch
):
    def probes(forger, sender, frame):
        bursts = np.zeros((frame.count, 400 + 80 * (feature == "product")), np.complex64)
        planted = forger._fake_fading(frame) * (TRAINING if feature == "csi" else frame.symbols(sender))
        for symbol in symbols:
            bursts[:, 80 * symbol : 80 * (symbol + 1)] = modulate(planted[:, None])
        bursts[np.array(frame.sequence) % every > 0] = 0
        return forger._at_power(bursts, frame)

    monkeypatch.setattr(Forger, "probes", probes)
    staged = ("attack.software=true", "attack.during_s=[[0.5, 99]]", f"attack.power_db={power_db}", "eves=[]")
    unheeded = (
        "guard.detectors=[]",
        "guard.compare=['keyed']",
        "keys.eve_correlation=0",
        "probing.rate_hz=1000",
    )
    summary = run("sim-static", *staged, *unheeded, f"probing.feature={feature}", seconds=10)
    assert summary["secret_bits"] == 0
    folder = Path(summary["out"])
    assert distill_trace(folder, out=folder / "again")["secret_bits"] == 0


def test_a_hop_does_not_end_an_alarm_and_a_software_eve_needs_no_head_start(run):
    hops, staged = (
        ("probing.hop_hz=[2.45e9]", "probing.dwell_s=2", "eves=[]"),
        ("attack.software=true", "attack.during_s=[[1, 9]]"),
    )
    (alarm,) = run("sim-office", *hops, *staged, "attack.kind=jam", "attack.power_db=-8", seconds=5)["alarms"]
    assert alarm["end_s"] == 5
    assert run("sim-office", *staged, "attack.during_s=[[0, 9]]", seconds=1)["alarms"][0]["start_s"] == 0.04


@pytest.mark.parametrize(
    ("overrides", "seconds"),
    [
        (["probing.rate_hz=20", "air.doppler_hz=1"], 120),
        (["probing.rate_hz=20", "air.doppler_hz=1", "air.snr_db=10"], 120),
        (["probing.rate_hz=50", "air.doppler_hz=2", "air.snr_db=12"], 120),
        (["air.delay_spread_s=135e-9"], 30),
        (["air.tap_delays_s=[0, 0.7e-6]", "air.tap_powers_db=[0, 0]"], 20),
        (["air.snr_db=50", "bob.rx_gain_db=55"], 20),
    ],
    ids=str,
)
def test_hard_honest_channels_raise_no_alarm(overrides, seconds, run):
    assert run("sim-office", "eves=[]", "record.probes=false", *overrides, seconds=seconds)["alarms"] == []


@pytest.mark.parametrize("per_hour", [360, 3600])
def test_false_alarms_keep_to_their_rate_under_wander_and_distortion(per_hour, run):
    flaws = ("air.front_end.power_wander_db=10", "air.front_end.distortion_db=-25", "air.snr_db=35")
    quiet = ("attack.during_s=[]", "guard.compare=[]", "record.probes=false", "air.doppler_hz=0.3")
    summary = run("sim-pilot-attack", *flaws, *quiet, f"guard.false_alarms_per_hour={per_hour}", seconds=60)
    flagged = sum(score["false_alarms"] for score in summary["detectors"].values())
    assert stats.poisson.ppf(1e-5, per_hour / 60 / 2) <= flagged <= stats.poisson.isf(1e-5, per_hour / 60)


def test_the_pilots_key_is_renewed_again_and_again_without_an_alarm(run):
    summary = run("sim-office", "probing.block_s=2", "guard.renew_s=1", seconds=12)
    assert 512 <= summary["spent_bits"] <= 128 * len(summary["blocks"])
    assert summary["alarms"] == []


class Audience:
    """It switches Eve on once it has seen a second, and moves her."""

    def __init__(self):
        self.seen = []
        self._wishes = [Request(attack=True, eve_power_db=3, eve_position_m=(1, 4))]

    def show(self, snapshot):
        self.seen.append(snapshot)

    def requests(self):
        return [self._wishes.pop()] if self._wishes and self.seen and self.seen[-1]["air_s"] > 1 else []


def test_an_audience_throws_the_switch_and_the_run_plays_back_alike(run):
    audience = Audience()
    summary = run("sim-pilot-attack", "attack.during_s=[]", "users=[]", seconds=4, stage=audience)
    (attack,), (alarm,) = summary["attacks"], summary["alarms"]
    assert 0 < alarm["start_s"] - attack["start_s"] <= 0.1
    assert "dashboard" in summary["not_for_use"]
    played = list(recorded_snapshots(read_run(summary["out"]).folders[0]))
    for snapshots in (audience.seen, played):
        last = snapshots[-1]
        assert (last["state"], last["attacker"]["power_db"], len(last["alarms"])) == ("finished", 3, 1)
        assert tuple(last["nodes"]["eve1"]["position_m"]) == (1, 4)
        assert sum(len(snapshot["channels"]["bob"]["times_s"]) for snapshot in snapshots) == 400
        margins = [
            m
            for s in snapshots
            for d in s["detectors"]
            if d["name"] == "keyed uplink"
            for m in d["margin_db"]
        ]
        assert len(margins) == 100


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("sim-office", ["guard.compare=['energy']"], "add an .uplink. section"),
        ("sim-office", ["guard.detectors=['svm']"], "pilot-svm"),
        ("sim-office", ["attack.kind=jam", "eves=[]"], "attack.software"),
        ("sim-pluto", ["attack.kind=jam"], "each reply before the next probe"),
        ("sim-pilot-attack", ["uplink.pilot_length=8"], "above 8 for 4 users"),
        ("sim-pilot-attack", ["probing.rate_hz=4000"], "no room for the uplink"),
        ("sim-pilot-attack", ["attack.during_s=[[5, 2]]"], "start first"),
        (
            "pluto-pilot-attack",
            [f"{n}.device=pluto:serial={i}" for i, n in enumerate(("alice", "bob", "eves.0"))],
            "on_air",
        ),
    ],
)
def test_an_attack_that_cannot_be_staged_is_refused(name, overrides, message):
    with pytest.raises(InputError, match=message):
        load_experiment(name, overrides)
