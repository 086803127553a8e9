import json

import pytest

from plsbench.console import main
from plsbench.studies import reproduce


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pilot-detection")
    reproduce("pilot-detection", folder, is_quick=True)
    return json.loads((folder / "summary.json").read_text())


def column(rows, name):
    return [row[name] for row in rows]


def test_the_network_and_the_svm_reach_the_optimum_and_never_pass_it(summary):
    assert summary["optimum_accuracy"] == pytest.approx(0.8572, abs=1e-4)
    assert summary["network_accuracy"] == pytest.approx(0.857, abs=0.01)
    assert summary["kmeans_accuracy"] == pytest.approx(0.804, abs=0.02)
    assert len(summary["table_3"]) == len(summary["cluster_indices"]) == 9
    for row in summary["table_3"]:
        assert all(-0.02 < row[kind] - row["optimum"] < 0.005 for kind in ("network", "svm")), row
    for row in summary["table_4"]:
        assert row["f1"]["network"] == pytest.approx(row["f1"]["optimum"], abs=0.025)


def test_the_keyed_pilot_sees_what_the_energy_test_cannot(summary):
    assert summary["keyed_detection"] >= 0.99
    assert 0.0005 < summary["keyed_false_alarm"] <= 0.002
    rows = summary["detection_by_eve_power"][1:5]  # -15 to 0 dB
    assert column(rows, "energy") == pytest.approx([0.002, 0.003, 0.02, 0.29], rel=0.25)
    assert column(rows, "pooled") == pytest.approx([0.12, 0.78, 0.999, 1], abs=0.005)
    assert all(row["energy"] < row["all_keyed"] <= row["keyed"] <= row["pooled"] + 0.001 for row in rows)
    for areas in summary["roc_areas"]:
        assert areas["network"] == pytest.approx(areas["energy"], abs=0.012)
        assert areas["keyed"] > 0.97


def test_only_the_keyed_pilot_holds_its_false_alarms_under_a_change_of_gain(summary):
    rows = {row["gain_db"]: row for row in summary["false_alarms_by_gain"]}
    assert all(0.0003 < rate < 0.002 for rate in column(rows.values(), "keyed"))
    assert rows[3]["energy"] == pytest.approx(0.29, abs=0.005)
    assert rows[3]["network"] > 0.75


def test_the_papers_gap_and_the_leak_are_shown_for_what_they_are(summary):
    assert not summary["claims"][0]["holds"]
    assert summary["unscaled_svm_gap"] > 0.15
    assert summary["running_means"]["same_runs"] > summary["running_means"]["fresh_runs"] + 0.08


def test_measured_data_is_refused_rather_than_ignored(tmp_path, capsys):
    assert main(["reproduce", "pilot-detection", "--data", ".", "--out", str(tmp_path)]) == 2
    assert "train pilot-detectors --data" in capsys.readouterr().err
