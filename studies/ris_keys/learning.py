"""Figs. 3-8, 13 and 14: what was learned, from the record that training left."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...base import Floats
from ...models.ris.scores import correlation
from ...traces.page import Page, new_figure
from ..legends import legend_below
from ..study import Claim

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LABELS = {
    "adversarial": "Adversarial networks",
    "formula": "Their explicit formula",
    "appendix-d": "Appendix D's formula",
    "non-adversarial": "Non-adversarial networks",
    "daae": "DAAE",
}
_LAST_POINTS = 10

Record = dict[str, Any]


def report(page: Page, record: Record) -> list[Claim]:
    recipe = record["recipe"]
    page.heading("Training")
    page.paragraph(
        f"The generators were fitted to the textbook product for {recipe['start_steps']:,} steps. They then "
        f"had {recipe['steps']:,} steps of {recipe['batch']} {record['data']} exchanges, against a Mallory "
        f"with layers of {_layers(recipe['mallory_widths'])}{_surface(record)}. {describe_eve(record)} "
        "The paper trains for 200,000 and 1,500,000 steps on a 40 x 40 surface."
    )
    claims = [_convergence(page, record), _neural_eve(page, record), *_ablations(page, record)]
    page.heading("Explanation")
    explanation = record["explanation"]
    page.paragraph(
        f"The explicit formula correlates with the networks at {explanation['correlation_with_network']:.2f}:"
    )
    page.code(explanation["formula"])
    return [*claims, _terms(page, explanation), _periodicity(page, record)]


def describe_eve(record: Record) -> str:
    eve = record["recipe"]["eve"]
    layers = _layers(eve["widths"])
    return f"The neural Eve has layers of {layers}, and had {eve['steps']:,} steps{_surface(record)}."


def _layers(widths: list[int]) -> str:
    return "-".join(map(str, widths))


def _surface(record: Record) -> str:
    if record["data"] != "simulated":
        return ""
    return " on a {} x {} surface".format(*record["recipe"]["surface"]["elements"])


def _final(curves: dict[str, list[float]], name: str) -> float:
    return float(np.mean(curves[name][-_LAST_POINTS:]))


def _draw(axes: "Axes", curves: dict[str, list[float]], name: str, label: str) -> None:
    axes.plot(curves["step"], curves[name], label=label)
    axes.set(xlabel="Step")


def _convergence(page: Page, record: Record) -> Claim:
    figure, curves = new_figure(9, 3.2), record["training"]["adversarial"]
    losses, correlations = figure.subplots(1, 2)
    _draw(losses, curves, "generator_loss", "Alice and Bob")
    _draw(losses, curves, "mallory_loss", "Mallory")
    _draw(correlations, curves, "bob_correlation", "Bob")
    _draw(correlations, curves, "mallory_correlation", "Mallory")
    losses.set(ylabel="Loss")
    correlations.set(ylabel="Correlation with Alice", ylim=(0, 1.02))
    for axes in (losses, correlations):
        axes.legend(frameon=False)
    page.figure(figure, "fig05-06", "Figs. 5 and 6. The adversarial training.")
    bob, mallory = _final(curves, "bob_correlation"), _final(curves, "mallory_correlation")
    ours = f"Bob {bob:.2f}, Mallory {mallory:.2f}, at {record['recipe']['training_snr_db']:g} dB"
    return Claim(
        "Training keeps Bob and loses Mallory (Figs. 5, 6)", "1 and 0", ours, bob > 0.9 and mallory < 0.15
    )


def _neural_eve(page: Page, record: Record) -> Claim:
    figure = new_figure(9, 3.8)
    losses, correlations = figure.subplots(1, 2)
    for scheme, curves in record["eve_training"].items():
        label = LABELS.get(scheme, "Appendix D's formula, 40 x 40")
        _draw(losses, curves, "loss", label)
        _draw(correlations, curves, "correlation", label)
    losses.set(ylabel="Eve's loss")
    correlations.set(ylabel="Correlation with Alice")
    legend_below(losses, 3)
    page.figure(figure, "fig07-08", "Figs. 7 and 8. A fresh neural Eve is trained against each scheme.")
    networks, formula, plain = (
        record["scores"][scheme]["eve_correlation"]
        for scheme in ("adversarial", "formula", "non-adversarial")
    )
    return Claim(
        "The neural Eve learns neither the networks nor their formula (Figs. 7, 8)",
        "at most 0.1",
        f"{networks:.2f} and {formula:.2f}; {plain:.2f} without Mallory",
        max(networks, formula) <= 0.1,
    )


def _ablations(page: Page, record: Record) -> list[Claim]:
    runs = {
        float(name.removeprefix("lambda-")): c for name, c in record["training"].items() if "lambda" in name
    }
    runs[record["recipe"]["trade_off"]] = record["training"]["adversarial"]
    figure = new_figure(9, 3.4)
    bobs, mallorys = figure.subplots(1, 2, sharey=True)
    for trade_off, curves in sorted(runs.items()):
        _draw(bobs, curves, "bob_correlation", f"λ = {trade_off:g}")
        _draw(mallorys, curves, "mallory_correlation", "")
    bobs.set(title="Bob", ylabel="Correlation with Alice")
    mallorys.set(title="Mallory")
    legend_below(bobs)
    page.figure(figure, "fig13", "Fig. 13. Other trade-offs.")

    features = np.sin(record["samples"]["mse"])
    figure = new_figure(9, 2.6)
    axes = figure.subplots()
    axes.plot(features[:, :100].T, label=["Alice", "Bob"])
    axes.set(xlabel="Probe", ylabel="Feature")
    legend_below(axes)
    page.figure(figure, "fig14", "Fig. 14. The features that the MSE loss gives.")

    mse = abs(correlation(*features))
    claims = [
        Claim("The MSE loss gives no usable feature (Fig. 14)", "correlation 0.04", f"{mse:.2f}", mse < 0.5)
    ]
    if 0.2 in runs:
        mallory = _final(runs[0.2], "mallory_correlation")
        claims.append(
            Claim("A lambda of 0.2 lets Mallory learn (Fig. 13)", "0.9", f"{mallory:.2f}", mallory > 0.5)
        )
    if 1.0 in runs:
        bob = _final(runs[1.0], "bob_correlation")
        claims.append(Claim("A lambda of 1 costs agreement (Fig. 13)", "under 0.9", f"{bob:.2f}", bob < 0.9))
    return claims


def _terms(page: Page, explanation: Record) -> Claim:
    figure, total = new_figure(9, 3), sum(explanation["terms"].values())
    axes, places = figure.subplots(), np.arange(len(explanation["terms"]))
    for shift, name, label in (
        (-0.2, "terms", "fitted"),
        (0.2, "terms_before_fitting", "at their random start"),
    ):
        axes.bar(places + shift, np.array(list(explanation[name].values())) / total, 0.4, label=label)
    axes.set_xticks(places, explanation["terms"])
    axes.set(ylabel="Share of the terms")
    axes.legend(frameon=False)
    caption = (
        "Fig. 3. The special function nearest to each inner Meijer G function, over "
        f"{explanation['active_neurons']} active neurons. The median metamodel explains "
        f"{explanation['median_variance_explained']:.0%} of its neuron's variance."
    )
    page.figure(figure, "fig03", caption)
    named = {term: count for term, count in explanation["terms"].items() if term != "other"}
    share, before = named["polynomial"] / total, explanation["terms_before_fitting"]["polynomial"] / total
    return Claim(
        "Polynomials lead the neurons' special terms (Fig. 3)",
        "the most frequent",
        f"{share:.0%} of all terms, and {before:.0%} before fitting",
        named["polynomial"] == max(named.values()),
    )


def _periodicity(page: Page, record: Record) -> Claim:
    figure, periods = new_figure(9, 2.8), []
    for axes, scheme in zip(
        figure.subplots(1, 2, sharey=True), ("adversarial", "non-adversarial"), strict=True
    ):
        phases: Floats = np.array(record["samples"][scheme])
        for own, style, label in zip(phases, "o+", ("Alice", "Bob"), strict=True):
            axes.plot(own, np.sin(own), style, fillstyle="none", label=label)
        axes.set(title=LABELS[scheme], xlabel="Input of the last neuron")
        periods.append(float(np.ptp(phases)) / (2 * np.pi))
    figure.axes[0].set(ylabel="Feature")
    figure.axes[1].legend(frameon=False)
    page.figure(figure, "fig04", "Fig. 4. Mallory drives the feature over several periods of the sine.")
    ours = "{:.1f} periods, and {:.1f} without Mallory".format(*periods)
    return Claim(
        "The features that resist her are periodic (Fig. 4)",
        "several periods",
        ours,
        periods[0] > 2 > periods[1],
    )
