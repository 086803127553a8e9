import numpy as np
import pytest
from scipy import signal
from statsmodels.tsa.stattools import adfuller

from plsbench.analysis.checks import adf_p_value, check_assumptions
from plsbench.analysis.markov import find_markov_order
from plsbench.analysis.series import split_series
from plsbench.keys import Distilled, Measurements, reduce

from sources import autoregressive, noisy


@pytest.mark.parametrize("taps", [[], [0.8], [0.3, 0.4], [0.3, 0, 0, 0.4]], ids=len)
def test_the_markov_order_of_an_autoregression(rng, taps):
    values = signal.lfilter([1], [1, *np.negative(taps)], rng.normal(size=10_000))
    assert find_markov_order(np.exp(values)).order == len(taps)


def test_the_markov_order_where_nothing_is_correlated(rng):
    values = rng.normal(size=10_000)
    for t in range(2, len(values)):
        values[t] *= np.sqrt(0.3 + 0.7 * values[t - 2] ** 2)
    assert find_markov_order(values).order == 2


def test_long_memory_has_no_order(rng):
    assert find_markov_order(noisy(rng, autoregressive(rng, 20_000, 0.99), 0)).order is None


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("pole", [0.98, 1.0])
def test_adf_agrees_with_statsmodels_own_choice_of_lags(rng, pole):
    values = signal.lfilter([1], np.convolve([1, -pole], [1, -0.4, 0.3]), rng.normal(size=1500))
    assert adf_p_value(values) == pytest.approx(adfuller(values, maxlag=24, autolag="AIC")[1])
    assert (adf_p_value(values) < 0.05) == (pole < 1)


def test_coherence_reciprocity_and_advice_despite_lost_probes(rng):
    channel = 6 * autoregressive(rng, 40_000, 0.9)
    alice, bob = (np.rint(channel + 0.3 * rng.normal(size=len(channel))) for _ in range(2))
    alice[rng.random(len(alice)) < 0.2] = np.nan
    trace = Measurements.of(alice, bob)
    (series,) = split_series(Distilled(reduced=reduce(trace)), {}, 1)
    checks = check_assumptions(series, trace, 0.01)
    assert checks.coherence_time_s == pytest.approx(0.01 * np.log(0.5) / np.log(0.9), rel=0.08)
    assert checks.reciprocity == pytest.approx(36 / (36.09 + 1 / 12), abs=0.002)
    assert f"one probe in {round(checks.coherence_probes)} " in checks.advice
    assert checks.verdicts(4)[0].holds
    assert len(checks.fit.mixture.weights) == 1
