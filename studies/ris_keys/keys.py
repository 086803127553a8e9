"""Figs. 9-12: how well Bob and each Eve agree with Alice."""

from typing import Any

from scipy import stats

from ...keys import TwoThreshold
from ...models.ris.record import SWEPT_SNRS_DB
from ...traces.page import COLOURS, Page, new_figure
from ..legends import legend_below
from ..study import Claim
from .attacks import EVES, NOISES_DBW, Attacks, Trials
from .learning import LABELS, describe_eve

_NOISE_AXIS = "Noise, dBW"
_SHOWN_PROBES = 40


def report(page: Page, attacks: Attacks, record: dict[str, Any]) -> list[Claim]:
    page.heading("Who reads the bits")
    page.paragraph(
        "The share of sign bits that agree with Alice's, with Appendix D's formula on a 40 x 40 surface. The "
        "algebraic Eve computes eq. 8 and applies the public formula. The others first clean each snapshot: "
        "by the rank of its patches, by fitting plane waves, or knowing the angles. In brackets is each "
        "Eve's noise over Alice's. The symbols have unit modulus, and what is received has an rms of 1/3."
    )
    page.table(
        ("Distance", "Noise", "Trials", "Bob", "Neural", *(_name(eve).capitalize() for eve in EVES)),
        [_row(trials) for trials in (*attacks.by_noise, *attacks.nearer)],
    )
    _plot_sweep(page, attacks, "correlation", "fig09", "Fig. 9. Correlation with Alice's feature.")
    _plot_thresholds(page, attacks.headline)
    _plot_sweep(
        page, attacks, "agreement", "fig11", "Fig. 11. Agreement with Alice's bits, after two thresholds."
    )
    _plot_key_rates(page, attacks, record)
    return [*_headline_claims(attacks), *_baseline_claims(record)]


def _name(eve: str) -> str:
    return eve.replace("_", " ")


def _row(trials: Trials) -> list[object]:
    shares = {name: f"{trials.sign_agreement('appendix-d', name):.2f}" for name in ("bob", "neural", *EVES)}
    eves = [f"{shares[eve]} ({trials.noise_db[eve]:+.0f} dB)" for eve in EVES]
    setting = f"{trials.model.distance_m:g} m", f"{trials.model.noise_dbw:g} dBW", trials.trials
    return [*setting, shares["bob"], shares["neural"], *eves]


def _plot_sweep(page: Page, attacks: Attacks, figure_of_merit: str, name: str, caption: str) -> None:
    figure = new_figure(9, 3.6)
    panels = figure.subplots(1, 3, sharey=True)
    for axes, scheme in zip(panels, ("adversarial", "formula", "appendix-d"), strict=True):
        eves = ["algebraic", "subspace", "plane_wave", *(["neural"] if scheme == "appendix-d" else [])]
        scores = {eve: [dict(trials.scores(scheme, eve)) for trials in attacks.by_noise] for eve in eves}
        axes.plot(NOISES_DBW, [s[f"bob_{figure_of_merit}"] for s in scores["algebraic"]], "k-o", label="Bob")
        for eve in eves:
            curve = [s[f"eve_{figure_of_merit}"] for s in scores[eve]]
            axes.plot(NOISES_DBW, curve, ".--", label=f"{_name(eve)} Eve")
        axes.set(title=LABELS[scheme], xlabel=_NOISE_AXIS)
    panels[0].set(ylabel=figure_of_merit.capitalize())
    legend_below(panels[-1])
    page.figure(figure, name, f"{caption} The surface is 40 x 40, at 25 m.")


def _plot_thresholds(page: Page, trials: Trials) -> None:
    figure, features = new_figure(9, 3.2), trials.features["appendix-d"]
    axes, alice = figure.subplots(), features["alice"]
    guard = TwoThreshold().guard * alice.std()
    axes.axhspan(alice.mean() - guard, alice.mean() + guard, color="0.85", label="dropped")
    axes.plot(alice[:_SHOWN_PROBES], "k-", linewidth=1, label="Alice")
    axes.plot(features["bob"][:_SHOWN_PROBES], "o", fillstyle="none", label="Bob")
    axes.plot(features["subspace"][:_SHOWN_PROBES], "+", label="subspace Eve")
    axes.plot(alice.std() * stats.zscore(features["neural"])[:_SHOWN_PROBES], ".", label="neural Eve")
    axes.set(xlabel="Probe", ylabel="Feature")
    legend_below(axes)
    page.figure(figure, "fig10", "Fig. 10. Two thresholds, a tenth of a standard deviation from the mean.")


def _plot_key_rates(page: Page, attacks: Attacks, record: dict[str, Any]) -> None:
    figure = new_figure(9, 3.8)
    neural, computing = figure.subplots(1, 2, sharey=True)
    for colour, (scheme, label) in zip(COLOURS, LABELS.items(), strict=False):
        if sweep := record["sweeps"].get(scheme):
            neural.plot(SWEPT_SNRS_DB, [scores["available_key_rate"] for scores in sweep], ".-", color=colour)
        rates = [trials.scores(scheme, "plane_wave")["available_key_rate"] for trials in attacks.by_noise]
        computing.plot(NOISES_DBW, rates, ".-", color=colour, label=label)
    blind = [trials.scores("product", "algebraic")["bob_agreement"] / 2 for trials in attacks.by_noise]
    computing.plot(NOISES_DBW, blind, "k:", label="Product, if Eve were blind")
    neural.set(title="Against the neural Eve", xlabel="SNR, dB", ylabel="Bob agrees and Eve does not")
    computing.set(title="Against the plane-wave Eve, 40 x 40", xlabel=_NOISE_AXIS)
    legend_below(computing, 3)
    caption = "Fig. 12. The available key rate. A quarter is also what comes of Bob and Eve both guessing."
    page.figure(figure, "fig12", f"{caption} {describe_eve(record)}")


def _headline_claims(attacks: Attacks) -> list[Claim]:
    headline = attacks.headline
    textbook = [headline.sign_agreement(scheme, "algebraic") for scheme in ("csi", "product")]
    eve, bob = (headline.sign_agreement("appendix-d", name) for name in ("plane_wave", "bob"))
    quiet, noisy = (attacks.by_noise[end].scores("appendix-d", "neural") for end in (0, -1))
    neural = headline.scores("appendix-d", "neural")
    return [
        Claim(
            "The RIS reads keys made from CSI or the two-way product (eqs. 6, 8)",
            "0.9",
            "{:.2f} and {:.2f}".format(*textbook),
            min(textbook) >= 0.9,
        ),
        Claim(
            "An Eve who knows the formula cannot reconstruct the bits",
            "0.5",
            f"{eve:.2f} for the plane-wave Eve, {bob:.2f} for Bob",
            eve < 0.6,
        ),
        Claim(
            "The neural Eve only guesses (Fig. 11)",
            "0.5",
            f"{neural['eve_agreement']:.2f}",
            abs(neural["eve_agreement"] - 0.5) < 3 * 0.5 / headline.trials**0.5,
        ),
        Claim(
            "Alice and Bob stay correlated from -115 to -90 dBW (Fig. 9)",
            "1 to 0.5",
            f"{quiet['bob_correlation']:.2f} to {noisy['bob_correlation']:.2f}",
            quiet["bob_correlation"] > 0.95 and noisy["bob_correlation"] >= 0.5,
        ),
    ]


def _baseline_claims(record: dict[str, Any]) -> list[Claim]:
    rates = {scheme: scores["available_key_rate"] for scheme, scores in record["scores"].items()}
    ours, plain, daae = rates["adversarial"], rates["non-adversarial"], rates["daae"]
    claims = [
        Claim(
            "Against the neural Eve, the available key rate nears a half (Fig. 12)",
            "0.5",
            f"{ours:.2f}",
            ours > 0.4,
        ),
        Claim(
            "She breaks the non-adversarial generators (Fig. 12)", "under 0.1", f"{plain:.2f}", plain < 0.1
        ),
        Claim("DAAE does no better than chance (Fig. 12)", "0.25", f"{daae:.2f}", daae < 0.3),
    ]
    if sweep := record["sweeps"].get("adversarial"):
        shares = {
            snr_db: scores["bob_agreement"] for snr_db, scores in zip(SWEPT_SNRS_DB, sweep, strict=True)
        }
        measured = f"{shares[15]:.2f} at 15 dB, {shares[20]:.2f} at 20 dB, {shares[30]:.2f} at 30 dB"
        claims.append(
            Claim("Alice and Bob agree from an SNR of 15 dB", "over 0.9", measured, shares[15] > 0.9)
        )
    return claims
