"""Running a study, and writing its report: each claim of the paper beside our figure, then the plots."""

import importlib
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ..base import Advance, InputError, ignore_progress
from ..experiments.summary import FORMAT, Summary
from ..traces import RunFolder
from ..traces.page import Page

STUDIES = ("dbn-entropy", "ris-keys", "pilot-detection", "rsu-spoofing")


@dataclass(frozen=True)
class Study:
    page: Page
    is_quick: bool
    seed: int
    data: Path | None
    """Measured data, for a study that can use some."""
    advance: Advance


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    ours: str
    holds: bool
    """Worked out from our figure, in this run."""


@dataclass(frozen=True)
class Section:
    """What one part of a report adds to the findings."""

    claims: list[Claim]
    figures: dict[str, Any]


@dataclass(frozen=True)
class Findings:
    verdict: str
    claims: Sequence[Claim]
    figures: dict[str, Any]
    """Plain data, for the summary."""


def reproduce(
    name: str,
    out: Path | None = None,
    *,
    is_quick: bool = False,
    seed: int = 0,
    data: Path | None = None,
    advance: Advance = ignore_progress,
) -> Summary:
    """Write `report.html`, its figures and the summary to a new folder, and return the summary."""
    if name not in STUDIES:
        raise InputError(f"there is no study named {name}; they are {', '.join(STUDIES)}")
    if data and not data.exists():
        raise InputError(f"there is no file or folder {data} to test on")
    started = time.monotonic()
    paper = importlib.import_module(f".{name.replace('-', '_')}", __package__)
    folder = RunFolder.create(out, name, owners=())
    page, body = Page(folder.path, paper.TITLE), Page(folder.path, paper.TITLE)
    with threadpool_limits(1, "blas"):  # the matrices are small, and numpy's threads would fight scipy's
        findings: Findings = paper.reproduce(Study(body, is_quick, seed, data, advance))
    page.verdict(findings.verdict)
    page.table(
        ("Claim", "Paper", "Ours", "Holds"),
        [(claim.claim, claim.paper, claim.ours, "yes" if claim.holds else "no") for claim in findings.claims],
    )
    page.extend(body)
    summary = {
        "summary_format": FORMAT,
        "study": name,
        "quick": is_quick,
        "seed": seed,
        "verdict": findings.verdict,
        **findings.figures,
        "claims": [asdict(claim) for claim in findings.claims],
        "report": str(page.save()),
        "wall_seconds": time.monotonic() - started,
        "out": str(folder.path),
    }
    folder.write_json("summary.json", summary)
    return summary
