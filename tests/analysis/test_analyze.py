import json
import re
from pathlib import Path

import numpy as np
import pytest

from plsbench.analysis import plots
from plsbench.analysis.entropy import MODEL
from plsbench.analysis.report import verdict
from plsbench.analysis.settings import AnalysisSettings
from plsbench.analysis.whole import analyze
from plsbench.base import InputError
from plsbench.console import main
from plsbench.keys import KeySettings, distill

from sources import amplitudes, autoregressive, clarke, noisy

QUICK = AnalysisSettings(order=1)


def command(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_the_command_writes_a_private_report_without_a_key(rng, tmp_path, capsys):
    channel = 5 * autoregressive(rng, 3000, 0.7)
    columns = np.rint([channel + noise * rng.normal(size=3000) for noise in (0.2, 0.2, 8, 8, 30)])
    table, out = tmp_path / "<i>.csv", tmp_path / "out"
    header = r"alice,bob,eve1_from_alice,eve1_from_bob,eve<b>$\x$"
    np.savetxt(table, columns.T, "%d", ",", header=header, comments="")
    summary = command(capsys, "analyze", table, "--out", out, "--order", "2", "--subset", "eve1")
    low, high = summary["min_entropy_per_probe_interval"]
    assert 0 < low < summary["min_entropy_per_probe"] < min(high, summary["min_entropy_without_eves"])
    assert summary["min_entropy_by_subset"]["eve1"] >= summary["min_entropy_per_probe"]
    (component,) = summary["components"]
    assert component["surprisal_per_row"] > summary["min_entropy_per_probe"]
    assert (
        component["paper_estimator_overstates"][-1]["bits_per_chunk"] > 2 * summary["min_entropy_per_chunk"]
    )
    lengths = {point["eve_correlation"]: point["secret_bits"] for point in summary["key_by_eve_correlation"]}
    assert (
        lengths[0.6] == summary["secret_bits"] == summary["ledger"]["key"] > lengths[0.8] > lengths[0.99] == 0
    )
    eves = {"eve1": columns[2:4].T, "eve2": columns[4]}
    again = distill(*columns[:2], eves, settings=KeySettings(eve_correlation=0.8))
    assert lengths[0.8] == pytest.approx(again.secret_bits, abs=150)
    assert "serial" in summary["randomness"]["raw"]["failed"]

    figures = {f"{name}.pdf" for name in ("traces", "correlations", "mixture", "entropy", "key-length")}
    assert {path.name for path in out.iterdir()} == {"report.html", "summary.json", *figures}
    assert out.stat().st_mode & 0o077 == 0
    page = (out / "report.html").read_text()
    assert page.index('class="verdict"') < page.index("<h2>")
    assert not re.search(r"<[bi]>|src=\"(?!data:)", page)
    assert main(["analyze", str(table), "--out", str(out)]) == 2


def test_a_constant_trace_has_no_entropy_and_still_gets_its_report(tmp_path, capsys):
    (tmp_path / "still.csv").write_text("alice,bob,eve\n" + "-60,-61,-70\n" * 500)
    assert main(["analyze", str(tmp_path / "still.csv"), "--out", str(tmp_path / "out")]) == 0
    assert "0.00 bits" in " ".join(capsys.readouterr().out.split())
    summary = json.loads((tmp_path / "out/summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["min_entropy_per_probe"] == summary["secret_bits"] == 0
    assert "not changing" in summary["reason"]
    assert not re.search(r"\bnan\b", re.sub('src=".*?"', "", (tmp_path / "out/report.html").read_text()))


@pytest.mark.parametrize(
    "kind",
    [
        "shortest",
        "no Eve",
        "constant Bob",
        "constant Eve",
        "constant vectors",
        "tiny",
        "huge",
        "sparse",
        "disjoint Eves",
    ],
)
def test_odd_traces_give_finite_figures(rng, kind):
    alice, bob, eve = (noisy(rng, autoregressive(np.random.default_rng(1), 400, 0.5), 20) for _ in range(3))
    is_even = np.arange(400) % 2 == 0
    arrays = {
        "shortest": (alice[:64], bob[:64], eve[:64]),
        "no Eve": (alice, bob),
        "constant Bob": (alice, 0 * bob, eve),
        "constant Eve": (alice, bob, 0 * eve),
        "constant vectors": (np.ones((400, 3)), np.ones((400, 3))),
        "tiny": (1e-200 * alice, 1e-200 * bob, 1e-200 * eve),
        "huge": (1e200 * alice, 1e200 * bob, 1e200 * eve),
        "sparse": (np.where(rng.random(400) < 0.6, np.nan, alice), bob, eve),
        "disjoint Eves": (
            alice,
            bob,
            {"a": np.where(is_even, eve, np.nan), "b": np.where(is_even, np.nan, eve)},
        ),
    }[kind]
    analysis = analyze(*arrays, settings=AnalysisSettings(order=2, chunk_probes=16))
    summary = json.loads(json.dumps(analysis.summary(), allow_nan=False))
    assert 0 <= summary["min_entropy_per_probe"] <= 6
    assert ("No Eve" in " ".join(summary["cautions"])) == (len(arrays) == 2)
    excerpt = plots.traces(analysis.series[0], analysis.ranked).axes[0].lines[0].get_xdata()
    assert len(excerpt) <= len(arrays[0]) / 10


def test_what_cannot_be_analysed_is_named(rng):
    alice = rng.integers(0, 8, 1000).astype(float)
    with pytest.raises(InputError, match="too few rows"):
        analyze(alice[:20], alice[:20])
    with pytest.raises(InputError, match=r"eve has a value for only \d+ of"):
        analyze(alice, alice, np.where(np.arange(1000) < 10, alice, np.nan))
    with pytest.raises(InputError, match="no Eve named eve9"):
        analyze(alice, alice, alice, subsets=[["eve9"]])
    with pytest.raises(InputError, match="the limit is 32"):
        analyze(alice, alice, {f"eve{number}": alice for number in range(33)})


def test_an_oversampled_channel_earns_nothing_from_more_probes(rng):
    channel = clarke(rng, 24_000, 0.005)
    dense, sparse = (analyze(*amplitudes(rng, own, 30), settings=QUICK) for own in (channel, channel[::4]))
    assert dense.probes_per_row == pytest.approx(100, rel=0.25)
    assert 4 * dense.per_probe().bits < 1.5 * sparse.per_probe().bits


def test_a_chain_of_order_three_needs_three_lags_and_is_not_filtered(rng):
    alice = rng.random(12_000) < 0.1
    for phase in range(3):
        alice[phase::3] = np.logical_xor.accumulate(alice[phase::3])
    analysis = analyze(alice, alice ^ (rng.random(12_000) < 0.01), settings=AnalysisSettings(order=3))
    bits = {f.order: f.next_probe.bits for f in analysis.assessments[0].findings if f.method == MODEL}
    assert [analysis.per_probe().bits, bits[3]] == pytest.approx([-np.log2(0.9)] * 2, abs=0.03)
    assert bits[1] > 0.8


def test_components_are_added_and_named(rng):
    channel = rng.normal(size=(3000, 3))
    alice, bob = (noisy(rng, channel, 15) for _ in range(2))
    analysis = analyze(alice, bob, alice[:, 0], settings=AnalysisSettings(order=1, components=2))
    seen, unseen = (part.lowest().per_probe.bits for part in analysis.assessments)
    assert seen < 0.5 < 3 < unseen
    assert analysis.per_probe().bits == pytest.approx(seen + unseen)
    assert "2 of the channel's 3 components" in verdict(analysis)


@pytest.mark.measured
def test_the_measured_eve_guesses_better_than_none(measured):
    _, alice, bob, *eve = np.genfromtxt(
        measured / "skyglow/outdoor-strong-eve.csv", delimiter=",", skip_header=1
    )[:8000].T
    (assessment,) = analyze(alice, bob, np.transpose(eve), settings=QUICK).assessments
    alone, heard = (
        min(f.next_probe.bits for f in assessment.findings if f.eves == eves) for eves in ((), ("eve",))
    )
    assert heard < alone - 0.05
    assert heard < -np.log2(np.mean(alice[1:] == alice[:-1]))


def test_the_manuals_examples_run():
    names = {}
    page = (Path(__file__).parents[2] / "docs/analysis.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["analysis"].per_probe().bits == pytest.approx(-np.log2(0.5 + 0.5 / 4), abs=0.05)
    assert names["guess"].is_exact


def test_a_runs_folder_gets_the_ledger_that_distill_gives(tmp_path, capsys):
    run = command(capsys, "run", "sim-office", "--duration", "5", "--seed", "1", "--out", tmp_path / "run")
    distilled = command(capsys, "distill", run["out"], "--out", tmp_path / "key")
    summary = command(
        capsys, "analyze", run["out"], "--out", tmp_path / "out", "--order", "1", "--components", "2"
    )
    assert summary["secret_bits"] == pytest.approx(distilled["secret_bits"], rel=0.05)
    assert 0 < summary["min_entropy_per_probe"] < summary["ledger"]["entropy"] / summary["probes"]
    assert "components 1 to 2" in (tmp_path / "out/report.html").read_text()
    assert "oversampled" in summary["advice"]


def test_a_replay_with_fresh_noise_is_granted_to_eve(rng):
    channel = np.tile(rng.normal(0, 6, 3000), 2)
    alice, bob = np.rint(channel + rng.normal(0, 1, (2, 6000)))
    assert analyze(alice, bob, {}).per_probe().bits < 1.05
