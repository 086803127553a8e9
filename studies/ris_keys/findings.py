"""Running each part of the study, and gathering its claims and figures."""

from ...models.ris.record import read_record
from ...models.runtime import shipped_path
from ..study import Findings, Study
from . import gap, keys, learning
from .attacks import EVES, run_attacks


def reproduce(study: Study) -> Findings:
    """`study.data` is a folder from `plsbench train ris-generators`, in place of the shipped models."""
    folder = study.data or shipped_path("")
    record = read_record(folder)
    attacks = run_attacks(folder, study)
    claims = [
        *keys.report(study.page, attacks, record),
        *gap.report(study),
        *learning.report(study.page, record),
    ]
    headline = attacks.headline
    agreements = {eve: headline.sign_agreement("appendix-d", eve) for eve in ("bob", "neural", *EVES)}
    best = max(agreements[eve] for eve in ("algebraic", "subspace", "plane_wave"))
    verdict = (
        f"Simulated at 25 m and -100 dBW: Bob agrees with {agreements['bob']:.0%} of Alice's bits, and the "
        f"paper's neural Eve with {agreements['neural']:.0%}. An Eve who computes the product and applies "
        f"the public formula agrees with {best:.0%}."
    )
    figures = {
        "trials": headline.trials,
        "bob_agreement": agreements.pop("bob"),
        **{f"{eve}_eve_agreement": share for eve, share in agreements.items()},
        "eve_noise_db": headline.noise_db,
        "trained": record["scores"],
        "formula": record["explanation"]["formula"],
    }
    return Findings(verdict, claims, figures)
