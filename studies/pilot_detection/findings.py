"""Running each part of the study, and gathering its claims and figures."""

import numpy as np

from ...base import InputError
from ..study import Findings, Study
from . import keyed, tables


def reproduce(study: Study) -> Findings:
    if study.data:
        raise InputError(
            "pilot-detection is simulated and uses no --data; "
            "to learn from captured runs, use plsbench train pilot-detectors --data"
        )
    streams = iter(np.random.default_rng(study.seed).spawn(4))
    trials = tables.accuracy_trials(study, next(streams))
    sections = [
        tables.table_3(study, trials),
        tables.cluster_indices(study, trials),
        tables.table_4(study, next(streams)),
        tables.pitfalls(study, next(streams)),
        keyed.compare(study, next(streams)),
    ]
    figures = {name: value for section in sections for name, value in section.figures.items()}
    verdict = (
        "At T = 10 the network scores {network_accuracy:.1%}, the SVM {svm_accuracy:.1%} and the best "
        "possible test, one threshold on MEAN, {optimum_accuracy:.1%}. With Eve 5 dB below a user and "
        "false alarms set to 0.1%, that test detects {energy_detection:.1%} of attacks, and the keyed "
        "pilot {keyed_detection:.1%}, with {keyed_false_alarm:.2%} false alarms measured."
    ).format(**figures)
    return Findings(verdict, [claim for section in sections for claim in section.claims], figures)
