"""Conditional min-entropy against sets of Eves: every estimate, and the lowest of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...base import Advance, Flags, Floats, Ints, ignore_progress
from .. import dbn
from ..series import Series
from ..settings import AnalysisSettings
from .estimate import Estimate, estimate_entropy, in_a_row
from .mixer import Mixer
from .models import CrossFit
from .paper import paper_entropy

MODEL, MODEL_HITS, MIXER_HITS = "DBN, by its own probabilities", "DBN, by its hits", "mixer, by its hits"
_HEARD_ROWS = 1000
_MOST_PAPER_CHUNKS = 10_000


@dataclass(frozen=True)
class Finding:
    """What one method says of one set of Eves, who are also told Alice's past."""

    eves: tuple[str, ...]
    method: str
    order: int | None
    next_probe: Estimate | None
    chunk: Estimate | None
    """Each is None if no guess was ever right."""


@dataclass(frozen=True)
class Lowest:
    per_probe: Estimate
    per_chunk: Estimate
    finding: Finding
    """The one that set `per_probe`."""
    is_from_chunk: bool


@dataclass(frozen=True)
class Assessment:
    findings: Sequence[Finding]
    chunk_probes: int
    ranked: tuple[str, ...]
    """The Eves, the strongest first."""
    structure: dbn.Structure
    surprisal_bits: float
    """The mixer's mean, with the set of Eves for which it is lowest."""
    annealed_share: float
    """Of the chunks searched, those for which the search was not exact."""
    paper_bits: dict[int, float]
    """The paper's figure for a chunk, by the number of Eves. It overstates."""

    @property
    def order(self) -> int:
        """The highest that was tried."""
        return max(finding.order or 1 for finding in self.findings)

    def lowest(self, eves: Iterable[str] | None = None) -> Lowest:
        """Eve can ignore what she has, so findings on subsets count, and adding an Eve never raises it."""
        allowed = set(self.ranked if eves is None else eves)
        findings = [finding for finding in self.findings if allowed.issuperset(finding.eves)]
        candidates = []
        for finding in findings:
            if finding.next_probe:
                candidates.append((finding.next_probe, finding, False))
            # Calm stretches make a chunk easier than its probes one by one. Chunk figures are the noisier,
            # so only one that is surely lower counts.
            floor = min(f.next_probe.low_bits for f in findings if f.eves == finding.eves and f.next_probe)
            if finding.chunk and finding.chunk.high_bits < self.chunk_probes * floor:
                candidates.append((finding.chunk * (1 / self.chunk_probes), finding, True))
        per_probe, source, is_from_chunk = min(candidates, key=lambda candidate: candidate[0].bits)
        searched = [finding.chunk for finding in findings if finding.chunk and finding.method == MODEL]
        per_chunk = min([per_probe * self.chunk_probes, *searched], key=lambda estimate: estimate.bits)
        return Lowest(per_probe, per_chunk, source, is_from_chunk)

    @property
    def next_probe_bits(self) -> float:
        """The lowest for one probe alone."""
        return min(finding.next_probe.bits for finding in self.findings if finding.next_probe)


def assess(
    series: Series,
    settings: AnalysisSettings,
    subsets: Iterable[Sequence[str]] = (),
    advance: Advance = ignore_progress,
) -> Assessment:
    """For no Eve, each alone, ever more of the strongest, all together, and any further `subsets`."""
    wanted = [tuple(subset) for subset in subsets]
    sizes = list(_sizes(len(series.eves)))
    total, done = 4 + len(series.eves) + len(sizes) + len(wanted) + 2 * settings.order, 0

    def step(worth: int = 1) -> None:
        nonlocal done
        advance("estimating the min-entropy", done := done + worth, total)

    step(0)
    scorer = _Scorer(series, settings.chunk_probes)
    step(5)
    for eves in [(), *((eve,) for eve in series.eves)]:
        scorer.score(eves)
        step()
    ranked = tuple(sorted(series.eves, key=scorer.strength))
    for eves in [*(ranked[:size] for size in sizes), *wanted]:
        scorer.score(eves)
        step()
    paper = {size: scorer.paper(ranked[:size]) for size in sorted({1, len(ranked)}) if ranked}
    for order in range(2, settings.order + 1):
        if scorer.model.structure[dbn.ALICE].components ** order > len(series.alice):
            break  # most histories would never have occurred
        scorer.model.learn()
        scorer.score_model(ranked, order)
        step(2)
    return Assessment(
        scorer.findings,
        settings.chunk_probes,
        ranked,
        scorer.model.structure,
        min(scorer.surprisals.values()),
        scorer.annealed / max(scorer.searched, 1),
        {size: bits for size, bits in paper.items() if bits is not None},
    )


def _sizes(eves: int) -> Iterator[int]:
    """From two up, ever further apart, so that the work stays linear in the number of Eves."""
    size = 2
    while size < eves:
        yield size
        size += 1 if size < 5 else size
    if eves > 1:
        yield eves


class _Scorer:
    def __init__(self, series: Series, chunk_probes: int) -> None:
        self._series, self._chunk_probes, self._mixer = series, chunk_probes, Mixer(series)
        self.model = CrossFit(series, chunk_probes)
        self.model.learn()
        self.findings: list[Finding] = []
        self.surprisals: dict[tuple[str, ...], float] = {}
        self.searched = self.annealed = 0

    def score(self, eves: tuple[str, ...]) -> None:
        coverage = self._coverage(eves)
        guesses = self._mixer.guess(eves, coverage > 0)
        self._add_hits(eves, MIXER_HITS, None, guesses.hits, coverage[guesses.rows])
        self.surprisals[eves] = float(guesses.surprisal_bits[coverage[guesses.rows] > 0].mean())
        self.score_model(eves, 1)

    def score_model(self, eves: tuple[str, ...], order: int) -> None:
        beliefs, coverage = self.model.guess(eves), self._coverage(eves)
        probe = estimate_entropy(beliefs.chances, coverage[beliefs.rows])
        chunk = estimate_entropy(beliefs.chunk_chances, coverage[beliefs.chunk_rows].min(axis=1))
        self.findings.append(Finding(eves, MODEL, order, probe, chunk))
        self._add_hits(eves, MODEL_HITS, order, beliefs.hits, coverage[beliefs.rows])
        self.searched += len(beliefs.chunk_chances)
        self.annealed += beliefs.annealed_chunks

    def strength(self, eve: str) -> float:
        return self.surprisals[eve,]

    def paper(self, eves: tuple[str, ...]) -> float | None:
        links = self._series.links(eves)
        chunks = {name: dbn.cut(link.levels, self._chunk_probes) for name, link in links.items()}
        whole = np.flatnonzero(np.min(list(chunks.values()), axis=(0, 2)) != dbn.MISSING)[:_MOST_PAPER_CHUNKS]
        if not len(whole):
            return None
        model = partial(dbn.views, self.model.networks[0], heard=links)
        return paper_entropy(model, {name: levels[whole] for name, levels in chunks.items()})

    def _add_hits(
        self, eves: tuple[str, ...], method: str, order: int | None, hits: Flags, coverage: Ints
    ) -> None:
        chunk = estimate_entropy(in_a_row(hits, self._chunk_probes), in_a_row(coverage, self._chunk_probes))
        self.findings.append(Finding(eves, method, order, estimate_entropy(hits, coverage), chunk))

    def _coverage(self, eves: tuple[str, ...]) -> Ints:
        """1 for the rows of which these Eves lack least, and 2 if that also holds of the rows beside them."""
        if not eves:
            return np.ones(len(self._series.alice), int)
        share = np.mean([self._series.eves[eve].presence for eve in eves], axis=0)
        own = share * (self._series.alice != dbn.MISSING)

        def is_among_best(scores: Floats) -> Flags:
            return np.asarray(scores >= min(np.sort(scores[scores > 0])[-_HEARD_ROWS:], default=0))

        is_heard = is_among_best(own)
        return np.asarray(
            is_heard * (1 + is_among_best(is_heard * (1 + np.roll(share, 1) + np.roll(share, -1))))
        )
