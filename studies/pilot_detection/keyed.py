"""The keyed pilot beside the paper's detectors, in the paper's model and with the code that a run uses."""

import numpy as np
from scipy import stats
from sklearn.metrics import auc, roc_curve

from ...air.uplink import UplinkModel
from ...base import Floats
from ...models.pilots import EnergyTest, PaperDetector
from ...models.pilots.keyed import evidence_threshold, keyed_evidence, keyed_pilots
from ...training.classifiers import CLASSIFIERS
from ...training.pilot_windows import Windows, batches
from ..study import Claim, Section, Study
from . import plots

FALSE_ALARM = 0.001
EVE_POWERS_DB = (-20, -15, -10, -5, 0, 5)
GAINS_DB = (-10, -3, 0, 3, 10, 30)
_HEADLINE_EVE_DB, _LOUDER_DB = -5, 3
_ROC_POWERS_DB = (0.0, -5.0, -10.0)
_PAPER = UplinkModel()
_THRESHOLD = evidence_threshold(_PAPER.looks, FALSE_ALARM)
_ENERGY_TEST = EnergyTest.at_false_alarm(_PAPER.honest_mean, _PAPER.looks, FALSE_ALARM)


def simulate_evidence(
    uplink: UplinkModel, count: int, rng: np.random.Generator, *, is_attacked: bool, keyed: int = 1
) -> Floats:
    """Of the first user in `count` windows, when the first `keyed` users have keys."""
    evidence = []
    for part in np.array_split(np.full(count, is_attacked), batches(uplink, count)):
        shape = (len(part), uplink.looks)
        secrets = rng.normal(size=(*shape, keyed, 2 * (uplink.pilot_length - uplink.users))).view(complex)
        secrets /= np.linalg.norm(secrets, axis=-1, keepdims=True)
        sent = np.tile(uplink.pilots, (*shape, 1, 1))
        sent[..., :keyed, :] = keyed_pilots(uplink.basis, secrets, uplink.users)
        evidence.append(keyed_evidence(uplink.receive(part, rng, sent=sent), uplink.basis, secrets)[:, 0])
    return np.concatenate(evidence)


def pooled_detection(uplink: UplinkModel) -> float:
    """In closed form, for an F test that pools all looks' noise. The trap holds half of Eve's energy."""
    freedom = 2 * uplink.looks, 2 * uplink.looks * (uplink.pilot_length - uplink.users - 1)
    return float(stats.f.sf(stats.f.isf(FALSE_ALARM, *freedom) / (1 + uplink.eve_energy / 2), *freedom))


def compare(study: Study, rng: np.random.Generator) -> Section:
    count = 10_000 if study.is_quick else 100_000
    study.advance("The keyed pilot", 0, 1)
    honest = simulate_evidence(_PAPER, 5 * count, rng, is_attacked=False)
    curves = {eve_db: _roc(UplinkModel(eve_db=eve_db), honest, count, rng) for eve_db in _ROC_POWERS_DB}
    areas = [
        {"eve_db": eve_db, **{kind: float(auc(*curve)) for kind, curve in by_kind.items()}}
        for eve_db, by_kind in curves.items()
    ]
    study.page.heading("ROC curves")
    study.page.figure(
        plots.roc_curves(curves),
        "roc",
        "Figure 8, for T = 10 and the shipped models. The energy test is the optimum for public pilots, in "
        "closed form. The keyed pilot passes it because it changes what is sent.",
    )
    _table(study, ("Eve, dB", "AUC, network", "SVM", "k-means++", "Energy test", "Keyed pilot"), areas, 3)
    detection = [_detection(UplinkModel(eve_db=eve_db), count // 2, rng) for eve_db in EVE_POWERS_DB]
    drift = []
    for done, gain_db in enumerate(GAINS_DB):
        study.advance("A change of gain", done, len(GAINS_DB))
        drift.append(_false_alarms(gain_db, 2 * count, rng))
    _report(study, detection, drift)
    headline, louder = detection[EVE_POWERS_DB.index(_HEADLINE_EVE_DB)], drift[GAINS_DB.index(_LOUDER_DB)]
    claim = Claim(
        f"The network copes with users {_LOUDER_DB} dB louder",
        "not tried",
        f"it flags {louder['network']:.0%} of honest windows, and the keyed pilot {louder['keyed']:.2%}",
        louder["network"] < 2 * drift[GAINS_DB.index(0)]["network"],
    )
    figures = {
        "keyed_detection": headline["keyed"],
        "keyed_false_alarm": float(np.mean(honest > _THRESHOLD)),
        "energy_detection": headline["energy"],
        "roc_areas": areas,
        "detection_by_eve_power": detection,
        "false_alarms_by_gain": drift,
    }
    return Section([claim], figures)


def _roc(uplink: UplinkModel, honest: Floats, count: int, rng: np.random.Generator) -> dict[str, plots.Curve]:
    windows = Windows.simulate(uplink, count, rng)
    curves = {
        kind: roc_curve(windows.is_attacked, PaperDetector(f"pilot-{kind}")(windows.features))[:2]
        for kind in CLASSIFIERS
    }
    rates = np.geomspace(1e-6, 1 - 1e-6, 500)
    tests = [EnergyTest.at_false_alarm(uplink.honest_mean, uplink.looks, rate) for rate in rates]
    curves["energy"] = (
        rates,
        np.array([t.alarm_probability(uplink.attacked_mean, uplink.looks) for t in tests]),
    )
    evidence = np.concatenate([honest, simulate_evidence(uplink, count, rng, is_attacked=True)])
    curves["keyed"] = roc_curve(np.arange(len(evidence)) >= len(honest), evidence)[:2]
    return curves


def _detection(uplink: UplinkModel, count: int, rng: np.random.Generator) -> dict[str, float]:
    one, every = (simulate_evidence(uplink, count, rng, is_attacked=True, keyed=n) for n in (1, uplink.users))
    return {
        "eve_db": uplink.eve_db,
        "energy": float(_ENERGY_TEST.alarm_probability(uplink.attacked_mean, uplink.looks)),
        "keyed": float(np.mean(one > _THRESHOLD)),
        "all_keyed": float(np.mean(every > _THRESHOLD)),
        "pooled": pooled_detection(uplink),
    }


def _false_alarms(gain_db: float, count: int, rng: np.random.Generator) -> dict[str, float]:
    uplink = UplinkModel(snr_db=_PAPER.snr_db + gain_db)
    windows = Windows.simulate(uplink, count // 4, rng)
    return {
        "gain_db": gain_db,
        "network": windows.judge(PaperDetector("pilot-network")(windows.features))["false_alarm"],
        "energy": float(_ENERGY_TEST.alarm_probability(uplink.honest_mean, uplink.looks)),
        "keyed": float(np.mean(simulate_evidence(uplink, count, rng, is_attacked=False) > _THRESHOLD)),
    }


def _report(study: Study, detection: list[dict[str, float]], drift: list[dict[str, float]]) -> None:
    page = study.page
    page.heading("The keyed pilot")
    page.paragraph(
        f"Detection at T = 10, with false alarms set to {FALSE_ALARM}. The energy test is told the path "
        "loss. The keyed pilot weighs each look against its own noise, which costs a little beside a test "
        "that pools the noise, and keeps its false alarms when the noise varies. Each further keyed user "
        "takes one of the dimensions that the noise is measured in."
    )
    header = "Eve, dB", "Energy test", "One keyed user", "Four keyed users", "Pooled noise, closed form"
    _table(study, header, detection, 3)
    page.paragraph("False alarms with no Eve, when the users' gain is not what the detectors were set for.")
    _table(study, ("Gain, dB", "Network", "Energy test", "Keyed pilot"), drift, 4)
    page.figure(
        plots.sweeps(detection, drift),
        "keyed-pilot",
        "The two tables. To the paper's detectors, a louder user is an attack.",
    )


def _table(study: Study, header: tuple[str, ...], rows: list[dict[str, float]], digits: int) -> None:
    """Each row is a level in dB, then shares."""
    cells = [(f"{db:g}", *(f"{share:.{digits}f}" for share in rest)) for db, *rest in map(dict.values, rows)]
    study.page.table(header, cells)
