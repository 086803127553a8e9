"""What `analyze` and `randomness` found, laid out for the terminal."""

from typing import Any

from rich.table import Table

from .layout import plain_console, table
from .trace_report import print_reading


def print_analysis(summary: dict[str, Any]) -> None:
    print_reading(summary["reading"])
    console = plain_console()
    console.print("", summary["verdict"], sep="\n", style="bold")
    for caution in summary["cautions"]:
        console.print(caution, style="yellow")
    if by_eve := summary["min_entropy_by_eve"] | summary["min_entropy_by_subset"]:
        figures = table("Min-entropy against", "bits a probe")
        together = {"all together": summary["min_entropy_per_probe"]} if len(by_eve) > 1 else {}
        for eves, bits in {"no Eve": summary["min_entropy_without_eves"], **by_eve, **together}.items():
            figures.add_row(f"  {eves}", f"{bits:.2f}")
        console.print("", figures, sep="\n")
    console.print("", summary["advice"], sep="\n")
    console.print(f"The report is {summary['report']}", soft_wrap=True)


def print_tests(summary: dict[str, Any]) -> None:
    tests = Table("Test", "p-value", "Result", box=None, pad_edge=False)
    for name, p_value in summary["p_values"].items():
        label = name.replace("_", " ") + (f" ({own})" if (own := summary["parameters"].get(name)) else "")
        style = "red" if name in summary["failed"] else "dim" if p_value is None else None
        tests.add_row(
            label, "" if p_value is None else f"{p_value:.6f}", summary["results"][name], style=style
        )
    failed, lacking = len(summary["failed"]), len(summary["not_run"])
    plain_console().print(
        tests,
        f"{summary['bits']:,} bits, at a significance of {summary['significance']}: "
        f"{len(summary['p_values']) - failed - lacking} passed, {failed} failed, {lacking} lacked the data.",
        "A pass shows no secrecy: anything passes after a hash.",
        sep="\n",
    )
