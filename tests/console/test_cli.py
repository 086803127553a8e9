import json

import numpy as np
import pytest

from plsbench.console import main

from sources import gaussian_pair


@pytest.fixture
def trace(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    alice, bob = gaussian_pair(rng, 2000, 20)
    alice[:7] = np.nan
    table = np.column_stack([np.arange(2000) / 10, alice, bob, rng.normal(size=2000)])
    np.savetxt("[bold]trace.csv", table, delimiter=",", header="time,alice,bob,eve", comments="")
    return "[bold]trace.csv"


def test_distill_prints_one_json_object_and_writes_the_keys(trace, tmp_path, capsys):
    assert main(["distill", trace, "--out", "out", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    key = (tmp_path / "out" / "alice.key").read_bytes()
    assert (summary["probes"], summary["dropped_rows"], summary["keys_match"]) == (1993, 7, True)
    assert 8 * len(key) == summary["secret_bits"] > 3500
    assert key == (tmp_path / "out" / "bob.key").read_bytes()
    assert summary["bits_per_second"] == pytest.approx(summary["secret_bits"] / 199.9)


def test_the_report_has_the_ledger_and_the_threat_model(trace, capsys):
    assert main(["distill", trace, "--set", "keys.quantizer=gray"]) == 0
    report = " ".join(capsys.readouterr().out.split())
    for text in (
        "hold the same",
        "Not for use",
        "Dropped 7 rows",
        "= key",
        "correlation 0.6",
        "runs/[bold]trace",
    ):
        assert text in report


def test_no_key_is_a_result_not_an_error(trace, capsys):
    assert main(["distill", trace, "--eve-correlation", "0.999"]) == 0
    assert "No key: the declared Eve" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["distill", "absent.csv"], "No such file"),
        (["distill", "."], "neither a run nor"),
        (["distill", "[bold]trace.csv", "--eve-correlation", "2"], "eve_correlation = 2.0"),
        (["distill", "[bold]trace.csv", "--eve-correlation", "nan"], "finite"),
        (["distill", "[bold]trace.csv", "--out", "."], "already in use"),
        (["run", "sim-office", "--out", "."], "already in use"),
        (["run", "sim-office", "--duration", "-3"], "greater than 0"),
        (["run", "sim-office", "--seed", "-3"], "seed"),
        (["run", "sim-office", "--set", "air.snr=3"], "did you mean air.snr_db"),
        (["run", "sim-office", "--sed", "3"], "--sed"),
        (["run", "sim-offce"], "sim-office"),
        (["run"], "EXPERIMENT"),
        (["fly"], "fly"),
    ],
)
def test_bad_input_is_one_line_and_status_two(arguments, message, trace, tmp_path, capsys):
    assert main([*arguments, "--json"]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert not (tmp_path / "runs").exists()
