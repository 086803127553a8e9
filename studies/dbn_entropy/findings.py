"""Running each part of the study, and gathering its claims and figures."""

from dataclasses import asdict

import numpy as np

from ...analysis import plots
from ...analysis.checks import check_assumptions
from ...analysis.entropy import assess
from ...analysis.series import split_series
from ...analysis.settings import AnalysisSettings
from ...base import InputError
from ...keys import Distilled, reduce
from ..study import Findings, Study
from . import report
from .network import EVE_COUNT, PROBES, simulate_network
from .tables import Effort, Tables

_FULL, _QUICK = Effort(folds=10, em_steps=15, searches=960), Effort(folds=2, em_steps=6, searches=192)


def reproduce(study: Study) -> Findings:
    if study.data:
        raise InputError("dbn-entropy is simulated and uses no --data; for a trace, use plsbench analyze")
    rng, advance, page = np.random.default_rng(study.seed), study.advance, study.page
    advance("simulating seven nodes", 0, 1)
    trace = simulate_network(rng)
    columns = {eve: (f"{eve}_from_bob", f"{eve}_from_alice") for eve in trace.eves}
    (series,) = split_series(Distilled(reduced=reduce(trace)), columns, 1)
    checks = check_assumptions(series, trace, None)
    assessment = assess(series, AnalysisSettings(order=1 if study.is_quick else 4), advance=advance)
    tables, accuracies = Tables(series, assessment.structure, _QUICK if study.is_quick else _FULL, rng), {}
    for done, name in enumerate(report.PAPER_ACCURACY):
        advance("cross-validating", done, len(report.PAPER_ACCURACY))
        measure = tables.hmm_accuracy if name.startswith("HMM") else tables.dbn_accuracy
        accuracies[name] = measure(1 if "1 Eve" in name else EVE_COUNT)
    advance("searching for Eve's best guesses", 0, 1)
    by_eves = {eves: tables.dbn_entropies(eves) for eves in (1, 2, 3, EVE_COUNT)}
    hmm, shallow, deep = tables.hmm_entropies(), tables.component_entropies(1), tables.component_entropies(4)
    figures = (
        hmm.observed_only,
        by_eves[1].observed_only,
        shallow.observed_only,
        shallow.unbiased,
        deep.unbiased,
    )
    ours = {name: float(bits or 0) for name, bits in zip(report.PAPER_BITS, figures, strict=True)}
    of_components, sound = tables.component_accuracy(), assessment.lowest().per_chunk.bits

    page.paragraph(
        f"The paper's data is not public. This is a simulated network of its size: {PROBES:,} probes of "
        "integer RSSI from Rician fading, at Alice, Bob and five Eves. Its figures cannot be ours, but "
        "their order can."
    )
    page.figure(
        plots.correlations(series, assessment.ranked, checks.autocorrelation, checks.coherence_probes),
        "correlations",
        "The simulated nodes, as in the paper's Fig. 9.",
    )
    page.figure(plots.mixture(checks.fit), "mixture", "Alice's RSSI as a mixture, as in the paper's Fig. 10.")
    report.table_1(page, accuracies, of_components)
    report.table_2(page, ours, hmm, by_eves)
    page.figure(
        plots.entropies(assessment), "entropy", "What plsbench analyze reports, with Eve told Alice's past."
    )
    claims = report.claims(checks, accuracies, ours, by_eves)
    return Findings(
        f"On simulated data, {sum(claim.holds for claim in claims)} of {len(claims)} claims hold. The "
        f"paper's estimator gives {ours['DBN, observed RSSI']:.1f} bits a chunk against one Eve, where the "
        f"unbiased one gives {by_eves[1].unbiased:.1f}. Five Eves who are told Alice's past leave "
        f"{sound:.1f}.",
        claims,
        {
            "probes": PROBES,
            "table_1": {name: asdict(accuracy) for name, accuracy in accuracies.items()},
            "component_accuracy": of_components,
            "table_2": ours,
            "by_eves": [{"eves": eves, **asdict(found)} for eves, found in by_eves.items()],
            "min_entropy_per_chunk": sound,
        },
    )
