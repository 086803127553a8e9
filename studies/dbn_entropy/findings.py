"""Running the study, and setting its figures beside the paper's."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
from threadpoolctl import threadpool_limits

from ...analysis import plots
from ...analysis.checks import Checks, check_assumptions
from ...analysis.dbn.accuracy import Accuracy
from ...analysis.entropy import assess
from ...analysis.series import split_series
from ...analysis.settings import AnalysisSettings
from ...base import InputError
from ...keys import Distilled, reduce
from ...traces.page import Page, new_figure
from ..study import Claim, Findings, Study
from .network import EVE_COUNT, PROBES, simulate_network
from .tables import CHUNK_PROBES, Effort, Entropies, Tables

_FULL, _QUICK = Effort(folds=10, em_steps=15, searches=960), Effort(folds=2, em_steps=6, searches=192)
_PAPER_ACCURACY = {
    "HMM, 1 Eve": "14%",
    "HMM, 5 Eves": "lower",
    "DBN, 1 Eve": "up to 48%",
    "DBN, 5 Eves": "a little lower",
}
_PAPER_BITS = {
    "HMM, observed RSSI": 14.94,
    "DBN, observed RSSI": 14.39,
    "DBN, observed components": 10.72,
    "DBN, all components": 10.25,
    "DBN, all components, order 4": 8.56,
}


def reproduce(study: Study) -> Findings:
    if study.data:
        raise InputError("dbn-entropy is simulated and uses no --data; for a trace, use plsbench analyze")
    with threadpool_limits(1):
        return _reproduce(study)


def _reproduce(study: Study) -> Findings:
    rng, advance, page = np.random.default_rng(study.seed), study.advance, study.page
    advance("simulating seven nodes", 0, 1)
    trace = simulate_network(rng)
    columns = {eve: (f"{eve}_from_bob", f"{eve}_from_alice") for eve in trace.eves}
    (series,) = split_series(Distilled(reduced=reduce(trace)), columns, 1)
    checks = check_assumptions(series, trace, None)
    assessment = assess(series, AnalysisSettings(order=1 if study.is_quick else 4), advance=advance)
    tables, accuracies = Tables(series, assessment.structure, _QUICK if study.is_quick else _FULL, rng), {}
    for done, name in enumerate(_PAPER_ACCURACY):
        advance("cross-validating", done, len(_PAPER_ACCURACY))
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
    ours = {name: float(bits or 0) for name, bits in zip(_PAPER_BITS, figures, strict=True)}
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
    _accuracy_section(page, accuracies, of_components)
    _entropy_section(page, ours, hmm, by_eves)
    page.figure(
        plots.entropies(assessment), "entropy", "What plsbench analyze reports, with Eve told Alice's past."
    )
    claims = _claims(checks, accuracies, ours, by_eves)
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


def _accuracy_section(page: Page, accuracies: Mapping[str, Accuracy], of_components: float) -> None:
    page.heading("Table 1: guessing the first RSSI of a chunk")
    page.table(
        ("Model", "Validation", "Test", "The paper's test"),
        [
            (name, f"{a.validation:.1%}", f"{a.test:.1%}", _PAPER_ACCURACY[name])
            for name, a in accuracies.items()
        ],
    )
    page.paragraph(
        "Asked only for the mixture component of that RSSI, the DBN with five Eves is right "
        f"{of_components:.0%} of the time."
    )


def _entropy_section(
    page: Page, ours: Mapping[str, float], hmm: Entropies, by_eves: Mapping[int, Entropies]
) -> None:
    page.heading(f"Table 2: min-entropy of {CHUNK_PROBES} probes against one Eve")
    page.table(
        ("Model and evidence", "Ours, bits", "The paper's"),
        [(name, f"{bits:.2f}", _PAPER_BITS[name]) for name, bits in ours.items()],
    )
    page.paragraph(
        "The first three rows sum over only the chunks that Eve observed, which drops probability and "
        f"overstates the entropy. Without that bias the first two are {hmm.unbiased:.2f} and "
        f"{by_eves[1].unbiased:.2f} bits. So the fall over the first four rows shows how much of the sum "
        "each row covers, not how much Eve learns."
    )
    figure = new_figure(8, 3.2)
    axes = figure.subplots()
    axes.plot(
        list(by_eves),
        [found.observed_only or 0 for found in by_eves.values()],
        "o-",
        label="the paper's estimator",
    )
    axes.plot(list(by_eves), [found.unbiased for found in by_eves.values()], "o-", label="unbiased")
    axes.set(xlabel="Eves", ylabel="Bits a chunk", xticks=list(by_eves), ylim=(0, None))
    axes.legend(frameon=False)
    page.figure(
        figure, "estimators", "More Eves cannot know less, yet the paper's estimator rises with each."
    )


def _claims(
    checks: Checks,
    accuracies: Mapping[str, Accuracy],
    ours: Mapping[str, float],
    by_eves: Mapping[int, Entropies],
) -> list[Claim]:
    hmm, hmm_five, one, five = (accuracy.validation for accuracy in accuracies.values())
    stationary, _, markov, *_ = checks.verdicts(4)
    bits, observed = list(ours.values()), float(by_eves[1].observed_only or 0)

    def falls(claim: str, first: int) -> Claim:
        paper, found = (
            " to ".join(f"{b:.2f}" for b in own[first:][:2]) for own in ([*_PAPER_BITS.values()], bits)
        )
        return Claim(claim, paper, found, bits[first] > bits[first + 1] + 0.05)

    return [
        Claim("Every node's RSSI is stationary", "by the ADF test", stationary.found, bool(stationary.holds)),
        Claim(
            "Alice's RSSI is Markov of order 4 at most", "its order is 4", markov.found, bool(markov.holds)
        ),
        Claim(
            "The HMM's accuracy falls with more Eves",
            "from 11%",
            f"{hmm:.1%} to {hmm_five:.1%}",
            hmm_five < hmm,
        ),
        Claim(
            "With five Eves the DBN beats the HMM",
            "far ahead",
            f"{five:.1%} against {hmm_five:.1%}",
            five > hmm_five,
        ),
        Claim(
            "The DBN guesses three times as often as the HMM",
            "48% against 14%",
            f"{max(one, five):.1%} against {hmm:.1%}",
            max(one, five) > 3 * hmm,
        ),
        falls("The DBN's entropy is below the HMM's", 0),
        falls("Components as evidence lower it", 1),
        falls("Summing over all components lowers it", 2),
        falls("Order 4 lowers it", 3),
        Claim(
            "The sum over observed chunks is too high",
            "by an unknown amount",
            f"by {observed - by_eves[1].unbiased:.1f} bits",
            observed > by_eves[1].unbiased,
        ),
    ]
