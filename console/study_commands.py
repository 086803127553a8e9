"""The commands that train the papers' models and reproduce their results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from .app import Debug, Json, Overrides, report

_Seed = Annotated[
    int, Parameter(help="Fixes all random draws.", validator=validators.Number(gte=0, lt=2**32))
]


def reproduce(
    study: str,
    /,
    *,
    out: Path | None = None,
    quick: bool = False,
    seed: _Seed = 0,
    data: Path | None = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Reproduce a paper in simulation, and report which of its claims hold.

    Parameters
    ----------
    study
        dbn-entropy, ris-keys, pilot-detection or rsu-spoofing.
    out
        A new folder for the report and its figures. By default one in runs/.
    quick
        Use fewer trials, and the shipped models.
    data
        For rsu-spoofing, a table of recorded vehicle tracks to test on as well. For ris-keys, a folder
        that train ris-generators wrote, in place of the shipped models.
    """
    from .. import studies
    from .bar import progress_bar

    with progress_bar() as advance:
        summary = studies.reproduce(study, out, is_quick=quick, seed=seed, data=data, advance=advance)
    report(summary, as_json, _print_claims)


def train(
    model: str,
    /,
    *,
    out: Path | None = None,
    preset: str = "quick",
    data: Annotated[Sequence[Path], Parameter(consume_multiple=True, show_default=False)] = (),
    seed: _Seed = 0,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Train a model and export it to ONNX. It needs the train extra.

    Parameters
    ----------
    model
        ris-generators, pilot-detectors, rsu-attacker or rsu-detector.
    out
        A new folder, or one in which the same command was cut short, to go on from there.
    preset
        quick takes minutes on two cores; paper has the paper's sizes.
    data
        Captured runs or tables to learn from, in place of simulated data.
    """
    from ..experiments.train import train_model
    from .bar import progress_bar

    with progress_bar() as advance:
        summary = train_model(
            model, out, preset=preset, seed=seed, data=data, overrides=overrides, advance=advance
        )
    report(summary, as_json, _print_figures)


def _print_claims(summary: dict[str, Any]) -> None:
    from rich.table import Table

    from .layout import plain_console

    claims = Table("Claim", "Paper", "Ours", "Holds", box=None, pad_edge=False)
    for claim in summary["claims"]:
        claims.add_row(claim["claim"], claim["paper"], claim["ours"], "yes" if claim["holds"] else "no")
    console = plain_console()
    console.print(summary["verdict"], "", claims, "", sep="\n")
    console.print(f"The report is {summary['report']}", soft_wrap=True)


def _print_figures(summary: dict[str, Any]) -> None:
    def lines(figures: dict[str, Any], prefix: str) -> list[str]:
        printed = []
        for name, value in figures.items():
            if isinstance(value, dict):
                printed += lines(value, f"{prefix}{name}.")
            else:
                printed.append(f"{prefix}{name}: {_spell(value)}")
        return printed

    unprinted = ("summary_format", "settings", "data", "out")
    figures = {name: value for name, value in summary.items() if name not in unprinted}
    print(*lines(figures, ""), f"The models are in {summary['out']}", sep="\n")


def _spell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_spell, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


COMMANDS = (train, reproduce)
