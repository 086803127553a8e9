"""What an analysis found, and its summary as plain data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..keys import Distilled, KeySettings, Measurements
from .checks import Checks
from .entropy import Assessment, Estimate
from .series import Series
from .settings import AnalysisSettings


@dataclass(frozen=True)
class Analysis:
    settings: AnalysisSettings
    keys: KeySettings
    grid: Measurements
    """The trace on an even grid of time."""
    distilled: Distilled
    """The stages from which the series come."""
    keyed: Distilled
    """The distillation whose ledger is reported. Neither of the two holds its keys."""
    series: Sequence[Series]
    assessments: Sequence[Assessment]
    """One for each series."""
    checks: Checks
    """Of the first series."""
    key_bits: Mapping[float, int]
    """By the declared Eve's correlation."""
    randomness: Mapping[str, dict[str, Any]]
    subsets: Sequence[tuple[str, ...]]
    """The sets of Eves that were asked for."""

    @property
    def ranked(self) -> tuple[str, ...]:
        return self.assessments[0].ranked

    @property
    def probes_per_row(self) -> float:
        return self.series[0].probes_per_row

    def per_probe(self, eves: Iterable[str] | None = None) -> Estimate:
        """Summed over the components that were analysed. By default against all the Eves."""
        names = None if eves is None else tuple(eves)
        per_row = reduce(add, (part.lowest(names).per_probe for part in self.assessments))
        return per_row.granting(self._copied_share) * (1 / self.probes_per_row)

    def per_chunk(self) -> Estimate:
        return reduce(add, (part.lowest().per_chunk for part in self.assessments)).granting(
            self._copied_share
        )

    @property
    def _copied_share(self) -> float:
        """The guessers can miss a replay that has fresh noise, so Eve is given those rows."""
        return min(self.distilled.findings.copied_rows / max(self.distilled.probes, 1), 1)

    @property
    def cautions(self) -> list[str]:
        findings, cautions = self.distilled.findings, []
        if not self.ranked:
            cautions.append("No Eve was recorded, so this is against one who knows only Alice's past.")
        if self.keys.ris:
            cautions.append("The min-entropy ignores the declared RIS attacker. Only the key allows for her.")
        if findings.lost_eve:
            cautions.append(f"{findings.lost_eve} could not be lined up, so the min-entropy is too high.")
        if findings.is_sinusoids:
            cautions.append("The min-entropy is too high: its guessers cannot follow a sum of sinusoids.")
        is_measured = self.series[0].alice >= 0
        gaps = {name: 1 - eve.presence[is_measured].mean() for name, eve in self.series[0].eves.items()}
        if lacking := [f"{name} lacks {share:.0%}" for name, share in gaps.items() if share >= 0.01]:
            cautions.append(
                f"Of the probes, {', '.join(lacking)}. An Eve is taken to guess those as well as the ones "
                "she heard."
            )
        if findings.copied_rows > 0.01 * self.distilled.probes:
            cautions.append(
                f"{findings.copied_rows:,} rows copy or replay others. The key leaves them out, and the "
                "min-entropy takes Eve to know them."
            )
        return cautions

    def summary(self) -> dict[str, Any]:
        first, per_probe, per_chunk = self.assessments[0], self.per_probe(), self.per_chunk()
        return {
            "probes": self.distilled.probes,
            "min_entropy_per_probe": per_probe.bits,
            "min_entropy_per_probe_interval": [per_probe.low_bits, per_probe.high_bits],
            "min_entropy_per_chunk": per_chunk.bits,
            "min_entropy_per_chunk_interval": [per_chunk.low_bits, per_chunk.high_bits],
            "min_entropy_without_eves": self.per_probe(()).bits,
            "min_entropy_by_eve": {name: self.per_probe([name]).bits for name in self.ranked},
            "min_entropy_by_subset": {",".join(eves): self.per_probe(eves).bits for eves in self.subsets},
            "cautions": self.cautions,
            "probes_per_row": self.probes_per_row,
            "components": [
                _component_summary(*pair) for pair in zip(self.series, self.assessments, strict=True)
            ],
            "components_in_trace": self.series[0].components.shape[1],
            "assumptions": [asdict(verdict) for verdict in self.checks.verdicts(first.order)],
            "adf_p_values": self.checks.adf_p_values,
            "markov_order": self.checks.markov and self.checks.markov.order,
            "markov_p_values": self.checks.markov and self.checks.markov.p_values,
            "coherence_probes": self.checks.coherence_probes,
            "coherence_time_s": self.checks.coherence_time_s,
            "reciprocity": self.checks.reciprocity,
            "advice": self.checks.advice,
            "secret_bits": self.keyed.secret_bits,
            "reason": None if self.keyed.secret_bits else self.keyed.reason,
            "key_by_eve_correlation": [
                {"eve_correlation": r, "secret_bits": n} for r, n in self.key_bits.items()
            ],
            "randomness": self.randomness,
        }


def _component_summary(series: Series, assessment: Assessment) -> dict[str, Any]:
    lowest = assessment.lowest()
    return {
        "levels": int(np.count_nonzero(np.bincount(series.alice + 1)[1:])),
        "levels_are_as_measured": series.is_as_measured,
        "min_entropy_per_row": lowest.per_probe.bits,
        "min_entropy_of_next_row": assessment.next_probe_bits,
        "set_by": {
            "method": lowest.finding.method,
            "eves": lowest.finding.eves,
            "chunk": lowest.is_from_chunk,
        },
        "surprisal_per_row": assessment.surprisal_bits,
        "mixture_components": {name: node.components for name, node in assessment.structure.items()},
        "annealed_share": assessment.annealed_share,
        "findings": [asdict(finding) for finding in assessment.findings],
        "paper_estimator_overstates": [
            {"eves": assessment.ranked[:size], "bits_per_chunk": bits}
            for size, bits in assessment.paper_bits.items()
        ],
    }
