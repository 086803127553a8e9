"""The paper's own results: Tables 3 and 4, the cluster indices, and what inflates its figures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from ...air.uplink import UplinkModel
from ...training.classifiers import Detector
from ...training.pilot_windows import Windows
from ..study import Claim, Section, Study
from . import plots
from .trials import NAMES, Trial, running_means_leak

COUNTS, LOOKS = (200, 2000, 4000), (10, 20, 50)
SNRS_DB = (-15, -10, -5, 0, 5, 10)
_PAPER_GAP, _PAPER_SNR_DB = 0.1958, 10
_FIGURES = ("precision", "f1")
_LEAKY_LOOKS = 50


def accuracy_trials(study: Study, rng: np.random.Generator) -> dict[tuple[int, int], Trial]:
    """By the windows of each class, and the looks in a window."""
    trials: dict[tuple[int, int], Trial] = {}
    for looks in LOOKS:
        uplink = UplinkModel(looks=looks)
        fresh = Windows.simulate(uplink, 30 * _fresh_count(study) // looks, rng)
        for count in COUNTS:
            study.advance("Table 3", len(trials), len(COUNTS) * len(LOOKS))
            trials[count, looks] = Trial.run(uplink, count, fresh, rng)
    return dict(sorted(trials.items()))


def table_3(study: Study, trials: dict[tuple[int, int], Trial]) -> Section:
    rows = {sizes: trial.accuracies() for sizes, trial in trials.items()}
    study.page.heading("Table 3: accuracy")
    study.page.paragraph(
        "Four users, pilots of length 10, Rayleigh fading at each look, and Eve as strong as a user, at 5 "
        "times the noise. Each detector is fitted on 70% of n windows a class, and scored on "
        f"{30 * _fresh_count(study):,} / T fresh ones a class. The optimum is one threshold on MEAN, in "
        "closed form: a figure above it is sampling noise."
    )
    study.page.table(
        ("n", "T", *NAMES.values()), [(*sizes, *_percents(row.values())) for sizes, row in rows.items()]
    )
    study.page.figure(
        plots.decision_regions(trials[200, 10]),
        "decision-regions",
        "Figure 7: where each detector says attack (shaded), for n = 200 and T = 10, with the windows that "
        "it was fitted on. RATIO is MEAN over a noisy estimate of a constant, so it adds nothing.",
    )
    gap = max(row["network"] - row["svm"] for row in rows.values())
    shortfall = min(row["network"] - row["kmeans"] for row in rows.values())
    rising = np.array([[rows[count, looks]["network"] for looks in LOOKS] for count in COUNTS])
    claims = [
        Claim("The network beats the SVM", "by up to 19.58%", f"by up to {gap:.2%}", gap > _PAPER_GAP / 2),
        Claim(
            "Accuracy rises with T",
            "yes",
            ", ".join(f"{accuracy:.1%}" for accuracy in rising[1]) + " at T = 10, 20, 50",
            bool(np.all(np.diff(rising) > 0)),
        ),
        Claim("k-means++ does worst", "yes", f"{shortfall:.1%} or more below the network", shortfall > 0),
    ]
    listed = [{"n": count, "looks": looks, **row} for (count, looks), row in rows.items()]
    headline = {f"{kind}_accuracy": accuracy for kind, accuracy in rows[2000, 10].items()}
    return Section(claims, headline | {"table_3": listed})


def cluster_indices(study: Study, trials: dict[tuple[int, int], Trial]) -> Section:
    rows: list[dict[str, float]] = []
    for (count, looks), trial in trials.items():
        study.advance("Cluster indices", len(rows), len(trials))
        kmeans = trial.detectors["kmeans"]
        assert isinstance(kmeans, Detector)
        scaled, cluster = kmeans.scaling(trial.data.features), kmeans(trial.data.features) > 0
        with config_context(working_memory=64):  # MiB
            sample_size = 2000 if study.is_quick else None
            silhouette = silhouette_score(scaled, cluster, sample_size=sample_size, random_state=0)
        parts = scaled[cluster], scaled[~cluster]
        rows.append(
            {
                "n": count,
                "looks": looks,
                "sse": sum(float(np.var(part, axis=0).sum() * len(part)) for part in parts),
                "silhouette": float(silhouette),
                "calinski_harabasz": float(calinski_harabasz_score(scaled, cluster)),
            }
        )
    study.page.heading("Cluster indices")
    study.page.figure(
        plots.cluster_indices(rows),
        "cluster-indices",
        "Figure 6: the two k-means++ clusters of each data set, on scaled features. SSE and the "
        "Calinski-Harabasz index are sums over windows, so they grow with n whatever the clusters are like.",
    )
    silhouettes = np.reshape([row["silhouette"] for row in rows], (len(COUNTS), len(LOOKS))).mean(axis=0)
    ours = ", ".join(f"{silhouette:.2f}" for silhouette in silhouettes) + " at T = 10, 20, 50"
    claim = Claim("The silhouette falls as T grows", "yes", ours, bool(silhouettes[-1] < silhouettes[0]))
    return Section([claim], {"cluster_indices": rows})


def table_4(study: Study, rng: np.random.Generator) -> Section:
    rows: list[dict[str, Any]] = []
    for snr_db in SNRS_DB:
        study.advance("Table 4", len(rows), len(SNRS_DB))
        uplink = UplinkModel(snr_db=snr_db)
        trial = Trial.run(uplink, 2000, Windows.simulate(uplink, _fresh_count(study), rng), rng)
        rows.append({"snr_db": snr_db, **{figure: trial.measured(figure) for figure in _FIGURES}})
    columns = [(figure, kind) for figure in _FIGURES for kind in ("network", "svm", "optimum")]
    study.page.heading("Table 4: precision and F1")
    study.page.paragraph(
        "For n = 2,000 and T = 10, with Eve as strong as a user. As in the paper, the positive class is no "
        "attack."
    )
    study.page.table(
        ("SNR, dB", *(f"{figure.capitalize()}, {NAMES[kind]}" for figure, kind in columns)),
        [(row["snr_db"], *_percents(row[figure][kind] for figure, kind in columns)) for row in rows],
    )
    leads = np.array([[row[name]["network"] - row[name]["svm"] for name in _FIGURES] for row in rows])
    precision, f1 = np.sum(leads > 0, axis=0)
    claim = Claim(
        "The network leads in precision and F1",
        "at almost every SNR",
        f"in precision at {precision} of {len(rows)} SNRs and in F1 at {f1}, by {leads.max():.1%} at most",
        bool(min(precision, f1) >= len(rows) - 1),
    )
    return Section([claim], {"table_4": rows})


def pitfalls(study: Study, rng: np.random.Generator) -> Section:
    study.advance("Pitfalls", 0, 1)
    uplink, repeats = UplinkModel(snr_db=_PAPER_SNR_DB), 10 if study.is_quick else 50
    fresh = Windows.simulate(uplink, _fresh_count(study) // 4, rng)
    trials = [Trial.run(uplink, 200, fresh, rng) for _ in range(repeats)]
    network, svm = (float(np.mean([t.accuracies()[kind] for t in trials])) for kind in ("network", "svm"))
    unscaled = float(np.mean([trial.unscaled_svm_accuracy() for trial in trials]))
    leak = running_means_leak(_LEAKY_LOOKS, 4 * repeats, rng)
    study.page.heading("What inflates the figures")
    study.page.paragraph(
        "A gap like the paper's appears when only the network gets scaled features. At its SNR of "
        f"{_PAPER_SNR_DB} dB, with n = 200 and T = 10, the network scores {network:.1%}, the SVM {svm:.1%}, "
        f"and the SVM on unscaled features {unscaled:.1%}, as means of {repeats} data sets."
    )
    study.page.paragraph(
        f"The paper's rows are the running means of one run a class. With runs of {_LEAKY_LOOKS} pilots, the "
        f"network then scores {leak['same_runs']:.1%} on the 30% of rows that were held out, and "
        f"{leak['fresh_runs']:.1%} on fresh runs. Everywhere else here, a window gives one row."
    )
    return Section([], {"unscaled_svm_gap": network - unscaled, "running_means": leak})


def _fresh_count(study: Study) -> int:
    return 10_000 if study.is_quick else 50_000


def _percents(shares: Iterable[float]) -> list[str]:
    return [f"{share:.2%}" for share in shares]
