"""What all studies share, with a stand-in for one."""

import json
import sys
from types import SimpleNamespace

import pytest

from plsbench.base import InputError
from plsbench.console import main
from plsbench.studies import Claim, Findings


@pytest.fixture(autouse=True)
def _paper(monkeypatch, tmp_path):
    def reproduce(study):
        if study.data:
            raise InputError("the table has no tracks")
        study.page.paragraph("The <details>")
        claims = [Claim("It [works]", "99%", "51%", holds=False)]
        return Findings(
            "It does not hold.", claims, {"trials": 1 if study.is_quick else 9, "drawn": study.seed}
        )

    monkeypatch.chdir(tmp_path)
    paper = SimpleNamespace(TITLE="A paper", reproduce=reproduce)
    for name in ("rsu_spoofing", "pilot_detection"):
        monkeypatch.setitem(sys.modules, f"plsbench.studies.{name}", paper)


def test_the_report_leads_with_the_verdict_and_the_claims(tmp_path, capsys):
    assert main(["reproduce", "pilot-detection", "--quick", "--seed", "5", "--out", "out", "--json"]) == 0
    summary, report = json.loads(capsys.readouterr().out), (tmp_path / "out/report.html").read_text()
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["trials"], summary["drawn"], summary["claims"][0]["holds"]) == (1, 5, False)
    assert (
        report.index("It does not hold.") < report.index("<td>no</td>") < report.index("The &lt;details&gt;")
    )


def test_the_terminal_gets_the_claims_and_the_reports_path(capsys):
    assert main(["reproduce", "pilot-detection"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "It [works] 99% 51% no The report is runs/pilot-detection-" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pilots"], "they are dbn-entropy"),
        (["rsu-spoofing", "--data", "absent.csv"], "no file or folder absent.csv"),
        (["dbn-entropy", "--data", ".", "--out", "out"], "uses no --data"),
        (["rsu-spoofing", "--data", ".", "--out", "out"], "no tracks"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(arguments, message, tmp_path, capsys):
    assert main(["reproduce", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
