"""The commands that judge a trace, or a file of bits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter, validators

from .app import Debug, Json, Overrides, report, with_option
from .trace_options import AS_NAMED, TraceOptions


def analyze(
    trace: Path,
    /,
    *others: Path,
    out: Path | None = None,
    subset: Annotated[Sequence[str], Parameter(show_default=False, json_list=False)] = (),
    chunk: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=16))] = 5,
    order: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=4))] = 4,
    components: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=24))] = 4,
    eve_correlation: float | None = None,
    overrides: Overrides = (),
    options: TraceOptions = AS_NAMED,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Find how much of a recorded channel is secret from its eavesdroppers, and write a report.

    Parameters
    ----------
    trace
        A table with the columns alice and bob, the folder of a run or an import, or Alice's own file.
    others
        Bob's file, then each Eve's.
    out
        A new folder for the report and its figures. By default one in runs/.
    subset
        Eves to assess together, such as eve1,eve3. Repeat it for more sets.
    chunk
        How many probes Eve must guess at once.
    order
        The highest Markov order to try.
    components
        How many components of CSI to analyse.
    eve_correlation
        For the key, how well an unrecorded Eve is assumed to see the channel. By default 0.6.
    """
    from ..analysis.settings import AnalysisSettings
    from ..experiments.analyze import analyze_trace
    from ..experiments.distill import load_key_settings
    from .bar import progress_bar

    with progress_bar() as advance:
        summary = analyze_trace(
            trace,
            *others,
            reading=options.settings(),
            settings=AnalysisSettings(chunk_probes=chunk, order=order, components=components),
            keys=load_key_settings(with_option(overrides, "keys.eve_correlation", eve_correlation)),
            subsets=[names.replace(",", " ").split() for names in subset],
            out=out,
            advance=advance,
        )
    report(summary, as_json, _print_analysis)


def randomness(
    file: Path,
    /,
    *,
    bits: int | None = None,
    spelling: Literal["ascii", "packed", "bytes"] | None = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Run the fifteen tests of NIST SP 800-22 on a file of bits.

    Parameters
    ----------
    file
        The digits 0 and 1, or binary with the highest bit of each byte first.
    bits
        Test only the first this many.
    spelling
        How the bits are written, if the file does not show it. With bytes, each byte is one bit.
    """
    from ..analysis.randomness import read_bits, run_tests, summarize

    sequence = read_bits(file, bits, spelling)
    report(summarize(run_tests(sequence), len(sequence)), as_json, _print_tests)


def _print_analysis(summary: dict[str, Any]) -> None:
    from .layout import plain_console, table
    from .trace_report import print_reading

    print_reading(summary["reading"])
    console = plain_console()
    console.print("", summary["verdict"], sep="\n", style="bold")
    failed = [check for check in summary["assumptions"] if check["holds"] is False]
    for caution in [*summary["cautions"], *(f"Not met: {c['assumption']}: {c['found']}." for c in failed)]:
        console.print(caution, style="yellow")
    if by_eve := summary["min_entropy_by_eve"] | summary["min_entropy_by_subset"]:
        figures = table("Min-entropy against", "bits a probe")
        together = {"all together": summary["min_entropy_per_probe"]} if len(by_eve) > 1 else {}
        for eves, bits in {"no Eve": summary["min_entropy_without_eves"], **by_eve, **together}.items():
            figures.add_row(f"  {eves}", f"{bits:.2f}")
        console.print("", figures, sep="\n")
    console.print("", summary["advice"], sep="\n")
    console.print(f"The report is {summary['report']}", soft_wrap=True)


def _print_tests(summary: dict[str, Any]) -> None:
    from rich.table import Table

    from .layout import plain_console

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


COMMANDS = (analyze, randomness)
