"""The study's tables and claims, beside the paper's."""

from collections.abc import Mapping

from ...analysis.checks import Checks
from ...analysis.dbn.accuracy import Accuracy
from ...traces.page import Page, new_figure
from ..study import Claim
from .tables import CHUNK_PROBES, Entropies

PAPER_ACCURACY = {
    "HMM, 1 Eve": "14%",
    "HMM, 5 Eves": "lower",
    "DBN, 1 Eve": "up to 48%",
    "DBN, 5 Eves": "a little lower",
}
PAPER_BITS = {
    "HMM, observed RSSI": 14.94,
    "DBN, observed RSSI": 14.39,
    "DBN, observed components": 10.72,
    "DBN, all components": 10.25,
    "DBN, all components, order 4": 8.56,
}


def table_1(page: Page, accuracies: Mapping[str, Accuracy], of_components: float) -> None:
    page.heading("Table 1: guessing the first RSSI of a chunk")
    page.table(
        ("Model", "Validation", "Test", "The paper's test"),
        [
            (name, f"{a.validation:.1%}", f"{a.test:.1%}", PAPER_ACCURACY[name])
            for name, a in accuracies.items()
        ],
    )
    page.paragraph(
        "Asked only for the mixture component of that RSSI, the DBN with five Eves is right "
        f"{of_components:.0%} of the time."
    )


def table_2(page: Page, ours: Mapping[str, float], hmm: Entropies, by_eves: Mapping[int, Entropies]) -> None:
    page.heading(f"Table 2: min-entropy of {CHUNK_PROBES} probes against one Eve")
    page.table(
        ("Model and evidence", "Ours, bits", "The paper's"),
        [(name, f"{bits:.2f}", PAPER_BITS[name]) for name, bits in ours.items()],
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


def claims(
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
            " to ".join(f"{b:.2f}" for b in own[first:][:2]) for own in ([*PAPER_BITS.values()], bits)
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
