"""Checking what the DBN assumes, and whether the channel was probed at a sensible rate."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from statsmodels.tsa.stattools import adfuller

from ..base import Floats
from ..keys import Measurements
from ..keys.series import Correlator
from .dbn import ALICE, MISSING, Mixture, choose_mixture
from .markov import HIGHEST_ORDER, MarkovTest, find_markov_order
from .series import Series

_SIGNIFICANCE = 0.05
_MOST_ADF_VALUES = 50_000
_MOST_ADF_LAGS = 24
_MOST_COLUMNS = 8
_WORST_MISFIT = 0.02


@dataclass(frozen=True)
class MixtureFit:
    histogram: Floats
    mixture: Mixture
    bic: list[float]
    """For 1, 2, ... components."""

    @property
    def misfit(self) -> float:
        """The largest gap between the two cumulative distributions."""
        return float(
            np.abs(np.cumsum(self.histogram / self.histogram.sum() - self.mixture.distribution)).max()
        )


@dataclass(frozen=True)
class Verdict:
    assumption: str
    found: str
    holds: bool | None
    """None if it could not be tested."""


@dataclass(frozen=True)
class Checks:
    adf_p_values: dict[str, float | None]
    """For each chain. A low one rejects a unit root. None for a constant chain."""
    fit: MixtureFit
    markov: MarkovTest | None
    autocorrelation: Floats
    """Of Alice's measurements as they were recorded, by lag in probes."""
    coherence_probes: float | None
    """The lag at which that halves. None if it never does."""
    probe_interval_s: float | None
    probes_per_row: float
    reciprocity: float
    reciprocity_of_changes: float

    @property
    def coherence_time_s(self) -> float | None:
        return (
            self.coherence_probes and self.probe_interval_s and self.coherence_probes * self.probe_interval_s
        )

    def verdicts(self, order: int) -> list[Verdict]:
        """`order` is the highest that the DBN was given."""
        tested = {name: p for name, p in self.adf_p_values.items() if p is not None}
        drifting = [name for name, p in tested.items() if p > _SIGNIFICANCE]
        if drifting:
            adf = f"the ADF test cannot rule out a unit root for {', '.join(drifting)}"
        else:
            adf = "the ADF test rejects a unit root in every chain"
        components, misfit = len(self.fit.mixture.weights), self.fit.misfit
        found = self.markov.order if self.markov else None
        memory = f"its order is {f'above {HIGHEST_ORDER}' if found is None else found}"
        seconds = f", or {self.coherence_time_s:.3g} s" if self.coherence_time_s else ""
        return [
            Verdict("Stationary", *((adf, not drifting) if tested else ("nothing changes", None))),
            Verdict(
                "Gaussian mixture",
                f"BIC chooses {components} component{'s' * (components > 1)} for Alice, whose cumulative "
                f"distribution they miss by at most {misfit:.1%}",
                bool(misfit < _WORST_MISFIT + 1 / np.sqrt(self.fit.histogram.sum())),
            ),
            Verdict(
                f"Markov, of order {order} at most",
                *(
                    (memory, found is not None and found <= order)
                    if self.markov
                    else ("too few values, or all alike", None)
                ),
            ),
            Verdict(
                "Many coherence times",
                f"the autocorrelation halves in {self.coherence_probes:.3g} probes{seconds}"
                if self.coherence_probes
                else "the channel does not decorrelate within a quarter of the trace",
                bool(self.coherence_probes and self.coherence_probes < len(self.autocorrelation) / 10),
            ),
            Verdict(
                "Reciprocal",
                f"Alice and Bob correlate at {self.reciprocity:.3f}, and their changes from probe to probe "
                f"at {self.reciprocity_of_changes:.3f}",
                abs(self.reciprocity) >= 0.8,
            ),
        ]

    @property
    def advice(self) -> str:
        if not self.coherence_probes:
            return "The channel hardly changes. Move a node or something near it, or probe for longer."
        if abs(self.reciprocity) < 0.5:
            return (
                "Alice and Bob measure too little in common for the probe rate to matter. Have each reply "
                "follow its probe well within the coherence time, and raise the SNR."
            )
        if self.probes_per_row > 1:
            return (
                f"The channel is oversampled: {self.probes_per_row:.1f} probes hold one fresh measurement. "
                "plsbench distill averages them, and a scheme that does not should downsample as much. "
                "Probing faster only lowers the noise."
            )
        if self.coherence_probes < 1:
            return (
                "Successive probes are nearly independent, so probing faster should give more key a second."
            )
        if self.coherence_probes < 2:
            return "The probe rate suits the channel: there is about one probe a coherence time."
        stride = round(self.coherence_probes)
        rate = (
            f" ({1 / (stride * self.probe_interval_s):.3g} probes a second)" if self.probe_interval_s else ""
        )
        cost = (
            "That would cost key, since the ends also share the changes from probe to probe."
            if abs(self.reciprocity_of_changes) > 0.5
            else "Those in between differ mostly by noise, so average them rather than drop them."
        )
        return (
            "A scheme that takes its samples as independent should keep at most one probe in "
            f"{stride}{rate}. {cost} plsbench distill needs no downsampling."
        )


def check_assumptions(series: Series, grid: Measurements, probe_interval_s: float | None) -> Checks:
    """`grid` is the trace as it was recorded, on an even grid of time."""
    present = {name: levels[levels != MISSING] for name, levels in series.chains().items()}
    histogram = np.bincount(present[ALICE]).astype(float)
    columns = np.unique(np.linspace(0, grid.alice.shape[1] - 1, _MOST_COLUMNS).astype(int))
    alice, bob = grid.alice[:, columns], grid.bob[:, columns]
    autocorrelation = np.mean([_autocorrelation(column) for column in alice.T], axis=0)
    return Checks(
        {name: adf_p_value(levels.astype(float)) for name, levels in present.items()},
        MixtureFit(histogram, *choose_mixture(histogram)),
        find_markov_order(present[ALICE].astype(float)),
        autocorrelation,
        _halving_lag(autocorrelation),
        probe_interval_s,
        series.probes_per_row,
        float(np.mean([correlation(*pair) for pair in zip(alice.T, bob.T, strict=True)])),
        float(np.mean([correlation(*pair) for pair in zip(np.diff(alice.T), np.diff(bob.T), strict=True)])),
    )


def correlation(first: Floats, second: Floats) -> float:
    """Pearson's, over the rows that both have. Zero if either is constant there."""
    rows = ~np.isnan(first + second)
    if rows.sum() < 2 or not (np.ptp(first[rows]) and np.ptp(second[rows])):
        return 0.0
    return float(np.corrcoef(_centred(first[rows]), _centred(second[rows]))[0, 1])


def adf_p_value(values: Floats) -> float | None:
    """The augmented Dickey-Fuller test, with lags chosen by AIC. A long series is thinned first."""
    values = values[:: -(-len(values) // _MOST_ADF_VALUES) or 1]
    if len(values) < 20 or not np.ptp(values):
        return None
    # The candidates are nested, so one factorization gives every residual, where statsmodels fits each anew.
    most = min(_MOST_ADF_LAGS, len(values) // 10)
    changes = sliding_window_view(np.diff(values), most + 1)
    design = np.column_stack([np.ones(len(changes)), values[most:-1], changes[:, -2::-1], changes[:, -1]])
    gram = design.T @ design
    explained = np.square(np.linalg.cholesky(gram + 1e-9 * np.diag(gram.diagonal() + 1))[-1])
    residuals = np.cumsum(explained[::-1])[::-1][2:]
    lags = int(np.argmin(len(changes) * np.log(residuals) + 2 * np.arange(most + 1)))
    with warnings.catch_warnings(action="ignore"):  # a series that its lags explain exactly
        p_value = float(adfuller(values, maxlag=lags, autolag=None)[1])
    return None if np.isnan(p_value) else p_value


def _centred(values: Floats) -> Floats:
    centred = values - np.nanmean(values)
    return np.asarray(centred / (np.nanmax(np.abs(centred)) or 1))


def _autocorrelation(values: Floats) -> Floats:
    """Up to a quarter of the length. A constant keeps a correlation of one."""
    correlator, lags = Correlator(len(values)), len(values) // 4
    if np.nanmax(values) == np.nanmin(values):
        return np.ones(lags)
    spectra = map(correlator.transform, (np.nan_to_num(_centred(values)), ~np.isnan(values) * 1.0))
    sums, pairs = (correlator.sums(spectrum, spectrum)[:lags] for spectrum in spectra)
    known = np.flatnonzero(pairs > 0.5)
    return np.asarray(np.interp(np.arange(lags), known, sums[known] / pairs[known]) * pairs[0] / sums[0])


def _halving_lag(autocorrelation: Floats) -> float | None:
    beyond = int(np.argmax(autocorrelation < 0.5))
    if not beyond:
        return None
    above, below = autocorrelation[beyond - 1 : beyond + 1]
    return float(beyond - 1 + (above - 0.5) / (above - below))
