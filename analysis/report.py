"""The report: the verdict, how it was reached, and what it assumes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..traces.page import Page
from . import plots
from .entropy import Estimate, Finding
from .result import Analysis

_HOLDS = {True: "yes", False: "NO", None: "not tested"}
_BITS_TESTED = {"raw": "As the hash gets them", "median_cut": "Cut at the median"}


def verdict(analysis: Analysis) -> str:
    entropy, distilled, eves = analysis.per_probe(), analysis.keyed, analysis.ranked
    against = (
        f"{len(eves)} Eves together" if len(eves) > 1 else eves[0] if eves else "an Eve who hears nothing"
    )
    key = (
        f"After reconciliation and the margins, the whole trace gives a key of {distilled.secret_bits:,} "
        f"bits ({distilled.secret_bits / analysis.distilled.probes:.2f} a probe)."
        if distilled.secret_bits
        else f"It gives no key: {distilled.reason}."
    )
    total = analysis.series[0].components.shape[1]
    part = f"{len(analysis.series)} of the channel's {total} components hold" * (total > len(analysis.series))
    return (
        f"Against {against}, and given Alice's past, {part or 'the channel holds'} {entropy.bits:.2f} "
        f"bits of min-entropy a probe (95% interval {entropy.low_bits:.2f} to {entropy.high_bits:.2f}). "
        f"{key}"
    )


def write_report(
    analysis: Analysis, folder: Path, title: str, notes: Sequence[str], ledger: Mapping[str, int]
) -> Path:
    """`notes` tell how the trace was read, and `ledger` has the lines of the key's account."""
    page = Page(folder, f"Security analysis of {title}")
    page.verdict(verdict(analysis))
    for caution in analysis.cautions:
        page.paragraph(caution)
    _trace(page, analysis, notes)
    _assumptions(page, analysis)
    _entropy(page, analysis)
    _key(page, analysis, ledger)
    _randomness(page, analysis)
    return page.save()


def _trace(page: Page, analysis: Analysis, notes: Sequence[str]) -> None:
    series, checks, columns = analysis.series[0], analysis.checks, analysis.grid.alice.shape[1]
    page.heading("The trace")
    row = (
        f"The channel is oversampled, so a row is the filtered power of {analysis.probes_per_row:.1f} probes."
        if analysis.probes_per_row > 1
        else "A row is one probe."
    )
    levels = "the values as measured" if series.is_as_measured else "those of the key's quantizer"
    page.paragraph(
        f"{analysis.distilled.probes:,} probes have a value for Alice and for Bob. {row} The levels that "
        f"Eve must guess are {levels}; finer ones would hold more entropy, but only that of Alice's own "
        "noise."
    )
    if columns > 1:
        total, taken = series.components.shape[1], len(analysis.series)
        page.paragraph(
            f"A probe has {columns} values. The key pipeline reduces them to the {total} that the ends "
            "share and the channel's freedom allows: combinations of the columns, strongest first, or some "
            "of the columns themselves if they are few. Analysed here: "
            f"{'component 1' if taken == 1 else f'components 1 to {taken}'}. Eve is told each one's "
            "predecessors in the row, and their entropies are added. The autocorrelation and the check of "
            "reciprocity are means over single columns, as measured. The other figures and checks are those "
            "of component 1."
        )
    for note in notes:
        page.paragraph(note)
    shown = "Alice, Bob and the strongest Eve, lined up" if analysis.ranked else "Alice and Bob"
    caption = f"{shown}. The excerpt is raw key material: treat it as disclosed."
    page.figure(plots.traces(series, analysis.ranked), "traces", caption)
    figure = plots.correlations(series, analysis.ranked, checks.autocorrelation, checks.coherence_probes)
    page.figure(
        figure, "correlations", "The coherence time is where the autocorrelation crosses the dotted line."
    )


def _assumptions(page: Page, analysis: Analysis) -> None:
    page.heading("Assumptions")
    verdicts = analysis.checks.verdicts(analysis.assessments[0].order)
    page.table(("Assumption", "Found", "Holds"), [(v.assumption, v.found, _HOLDS[v.holds]) for v in verdicts])
    if any(check.holds is False for check in verdicts[:3]):
        page.paragraph(
            "Where one of the first three fails, the DBN's own figure may be off either way. A hit rate "
            "needs no model to be right, but holds only for channels like this trace."
        )
    page.paragraph(analysis.checks.advice)
    page.figure(
        plots.mixture(analysis.checks.fit),
        "mixture",
        "Alice's levels as a Gaussian mixture, fitted by bin mass.",
    )


def _entropy(page: Page, analysis: Analysis) -> None:
    first, chunk = analysis.assessments[0], analysis.settings.chunk_probes
    lowest, states = first.lowest(), [node.components for node in first.structure.values()]
    page.heading("Conditional min-entropy")
    page.paragraph(
        "Min-entropy is -log2 of the chance that Eve's best guess is exactly right. She is told all of "
        "Alice's earlier values, and has her own from before and after. Every figure is from rows that its "
        f"guesser did not learn from. The DBN has {len(states)} latent chains, Alice's with {states[0]} "
        "states; it reports both the chance that it gives its guesses and how often they were right. The "
        "mixer guesses from tables and regressions, which see finer detail. The lowest entropy counts. A "
        "better guesser would lower it further, and the intervals cover only sampling error."
    )
    page.figure(
        plots.entropies(first),
        "entropy",
        "The next row's min-entropy, with 95% intervals. The reported figure is the lowest for any subset "
        f"of these Eves, or that of a chunk of {chunk} rows divided by {chunk}, where calm stretches make "
        "that surely lower.",
    )
    page.table(
        ("Against all the Eves", "Order", "Guess right", "Next row, bits", f"Chunk of {chunk}, bits"),
        [_finding_row(finding) for finding in first.findings if finding.eves == first.ranked],
    )
    page.paragraph(
        f"Reported: {_shown(lowest.per_probe)} bits a row and {_shown(lowest.per_chunk)} a chunk, from the "
        f"{'chunk' if lowest.is_from_chunk else 'next-row'} figure of the {lowest.finding.method}, against "
        f"{', '.join(lowest.finding.eves) or 'no Eve'}. The DBN's best chunk was found exactly in "
        f"{1 - first.annealed_share:.0%} of the searches, and by annealing in any others."
    )
    if first.paper_bits:
        figures = " and ".join(
            f"{bits:.1f} bits a chunk against {size} Eve{'s' * (size > 1)}"
            for size, bits in first.paper_bits.items()
        )
        page.paragraph(
            f"For comparison, the DBN paper's estimator gives {figures}. It overstates: it sums over only "
            "the chunks that Eve happened to observe, and does not tell her Alice's past."
        )
    if first.ranked:
        sets = [(), *((name,) for name in first.ranked), first.ranked, *analysis.subsets]
        rows = [(", ".join(eves) or "none", _shown(analysis.per_probe(eves))) for eves in dict.fromkeys(sets)]
        page.table(("Eves", "Bits a probe"), rows)
    if len(analysis.series) > 1:
        page.table(
            ("Component", "Levels", "Bits a row"),
            [
                (own.place + 1, own.levels, _shown(part.lowest().per_probe))
                for own, part in zip(analysis.series, analysis.assessments, strict=True)
            ],
        )


def _key(page: Page, analysis: Analysis, ledger: Mapping[str, int]) -> None:
    distilled, first = analysis.keyed, analysis.assessments[0]
    page.heading("The key")
    if not distilled.ledger.entropy:
        page.paragraph(f"No key: {distilled.reason}.")
        return
    spending = [(name, bits) for name, bits in ledger.items() if name not in ("entropy", "key") and bits]
    page.table(
        ("Ledger", "Bits"),
        [
            ("Surprisal, given Alice's past", f"{ledger['entropy']:,}"),
            *((_line(name, bits), f"{-bits:+,}") for name, bits in spending),
            ("Key", f"{ledger['key']:,}"),
        ],
    )
    surprisal = (distilled.ledger.entropy - distilled.ledger.eve_share) / analysis.distilled.probes
    part = " of the analysed components" * (analysis.series[0].components.shape[1] > len(analysis.series))
    page.paragraph(
        f"The ledger credits {surprisal:.2f} bits a probe against its worst Eve ({distilled.worst_eve}), "
        f"where the min-entropy{part} is {analysis.per_probe().bits:.2f}. They answer different questions. "
        "Surprisal is -log2 of the chance that Eve gave to what Alice really measured. Min-entropy looks "
        "only at her likeliest guess, so on the same levels it is the smaller: "
        f"{first.lowest().per_probe.bits:.2f} bits a row against the mixer's surprisal of "
        f"{first.surprisal_bits:.2f}. Min-entropy is the measure for a few probes used as they are. A key "
        "is hashed from thousands, where all but a tiny share of strings have nearly the mean surprisal, "
        "and the finite-length margin pays for that share. The ledger also has its own quantizer, leaves "
        "out rows that would not pay, and fears a declared Eve besides the recorded ones. Neither figure "
        "is key until what Bob needs is taken off."
    )
    caption = "Each point is a whole distillation. It is flat where a recorded Eve is the worse one."
    page.figure(plots.key_lengths(analysis), "key-length", caption)


def _randomness(page: Page, analysis: Analysis) -> None:
    if not analysis.randomness:
        return
    page.heading("Randomness before hashing")
    page.paragraph(
        "The tests of NIST SP 800-22, at a significance of 0.01. Anything passes them after a hash, so "
        "these are Alice's bits before it. Failures are expected of a channel with memory, and are why the "
        "key is shorter than the bits. A pass shows no secrecy."
    )
    runs = analysis.randomness
    page.table(
        ("Test", *(f"{_BITS_TESTED[kind]}, {run['bits']:,} bits" for kind, run in runs.items())),
        [
            (
                test.replace("_", " "),
                *(_tested(run["p_values"][test], run["results"][test]) for run in runs.values()),
            )
            for test in runs["raw"]["p_values"]
        ],
    )


def _line(name: str, bits: int) -> str:
    return (
        "Shortfall"
        if name == "unused" and bits < 0
        else name.replace("eve", "Eve's").replace("_", " ").capitalize()
    )


def _tested(p_value: float | None, result: str) -> str:
    return result if p_value is None else f"{p_value:.4f}, {result}"


def _finding_row(finding: Finding) -> tuple[str, ...]:
    rate = finding.next_probe.probability if finding.next_probe else 0
    return (
        finding.method,
        str(finding.order or ""),
        f"{rate:.1%}",
        _shown(finding.next_probe),
        _shown(finding.chunk),
    )


def _shown(estimate: Estimate | None) -> str:
    return (
        f"{estimate.bits:.2f} ({estimate.low_bits:.2f} to {estimate.high_bits:.2f})"
        if estimate
        else "never right"
    )
