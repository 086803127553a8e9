import numpy as np
import pytest
from scipy import stats

from plsbench.keys.mixture import COMPONENTS, Examples, Mixtures, Network, bin_surprisal
from plsbench.keys.reconciliation.beliefs import Beliefs, entropy_bits


def test_bin_surprisal_matches_the_normal_distribution():
    lower = np.linspace(-4, 3, 29)
    bits = bin_surprisal(np.stack([lower, lower + 1], axis=1), np.zeros(29), np.full(29, 2.0), False)
    np.testing.assert_allclose(
        bits, -np.log2(np.diff(stats.norm.cdf([lower, lower + 1], 0, 2), axis=0)[0]), atol=0.01
    )


def test_network_learns_a_nonlinear_mean_and_spread_to_their_entropy(rng):
    inputs = rng.uniform(-2, 2, 20_000)
    means, spreads = 6 * np.abs(inputs), 2 * np.exp(inputs / 2)
    bounds = np.rint(rng.normal(means, spreads))[:, None] + [-0.5, 0.5]
    none = np.zeros(len(inputs), np.int64)
    examples = Examples(
        inputs[:, None].astype(np.float32),
        none,
        np.zeros((len(none), COMPONENTS)),
        none + 4.0,
        bounds,
        none - 1,
    )
    network = Network(1, 16)
    network.train(examples, 300_000)
    theory = -np.log2(np.diff(stats.norm.cdf(bounds.T, means, spreads), axis=0)).mean()
    assert network.surprisal(examples).mean() == pytest.approx(theory, abs=0.02)


def test_plane_ratios_follow_from_the_symbols_probabilities(rng):
    means, symbols = rng.uniform(10, 50, 200), np.arange(64)
    mixtures = Mixtures(
        np.tile([1.0, 0, 0, 0], (200, 1)), means.repeat(4).reshape(200, 4), np.full((200, 4), 1.5)
    )
    truth = np.rint(rng.normal(means, 1.5)).astype(int)
    masses = np.diff(stats.norm.cdf(np.arange(65) - 0.5, means[:, None], 1.5))
    beliefs = Beliefs(mixtures, np.zeros(0, np.float32), 64)
    for plane in range(3):
        fits = symbols % 2**plane == truth[:, None] % 2**plane
        one = (masses * fits * (symbols >> plane & 1)).sum(axis=1) / (masses * fits).sum(axis=1)
        llrs = beliefs.llrs()
        np.testing.assert_allclose(1 / (1 + np.exp(llrs)), one, atol=0.01)
        assert entropy_bits(llrs) == pytest.approx(
            stats.entropy([one, 1 - one], base=2).sum(), rel=0.06, abs=1
        )
        beliefs.fix(truth >> plane & 1)
    assert np.mean(beliefs.guess() == truth) > 0.97
