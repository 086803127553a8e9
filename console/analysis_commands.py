"""The commands that judge a trace, or a file of bits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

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
    from .analysis_report import print_analysis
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
    report(summary, as_json, print_analysis)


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
    from .analysis_report import print_tests

    sequence = read_bits(file, bits, spelling)
    report(summarize(run_tests(sequence), len(sequence)), as_json, print_tests)


COMMANDS = (analyze, randomness)
