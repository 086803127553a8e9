import itertools
from dataclasses import replace

import numpy as np
import pyagrum
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from plsbench.analysis import dbn
from plsbench.analysis.dbn.inference import Solver
from plsbench.analysis.dbn.smoothing import estimate_table
from plsbench.base import InputError

from networks import PARENTS, random_network, unrolled

EVES = ["eve_from_bob", "eve_from_alice"]


def with_gaps(rng, levels, share=0.2):
    return {name: np.where(rng.random(own.shape) < share, dbn.MISSING, own) for name, own in levels.items()}


def junction_tree(network, observed, length):
    engine = pyagrum.LazyPropagation(unrolled(network, length))
    engine.setEvidence(
        {f"y_{name}_{t}": int(y) for name, own in observed.items() for t, y in enumerate(own) if y >= 0}
    )
    return engine


def test_one_chain_agrees_with_hmmlearn(rng):
    network = random_network(rng, states=5, levels=20, parents={"alice": None})
    chain, levels = network["alice"], dbn.sample(network, 40, 300, rng)
    peer = CategoricalHMM(5, n_features=20)
    peer.transmat_, peer.emissionprob_ = chain.table[:, 0], chain.emission
    peer.startprob_ = chain.start @ chain.table[:, 0]
    expected, posteriors = peer.score_samples(levels["alice"].reshape(-1, 1), [300] * 40)
    found = dbn.infer(network, dbn.Sequences.of(levels))
    assert found.log_likelihood.sum() == pytest.approx(expected, rel=1e-10)
    assert np.abs(found.posteriors["alice"].reshape(-1, 5) - posteriors).max() < 1e-9


@pytest.mark.parametrize(("order", "chains"), [(1, 4), (2, 4), (3, 3), (4, 2)], ids=lambda value: str(value))
def test_exact_inference_agrees_with_pyagrum(rng, order, chains):
    network = random_network(rng, order=order, parents=dict(list(PARENTS.items())[:chains]))
    levels = with_gaps(rng, dbn.sample(network, 3, 6, rng))
    found = dbn.infer(network, dbn.Sequences.of(levels), exact=True)
    for sequence in range(3):
        peer = junction_tree(network, {name: own[sequence] for name, own in levels.items()}, 6)
        assert found.log_likelihood[sequence] == pytest.approx(np.log(peer.evidenceProbability()), abs=1e-8)
        for name, t in itertools.product(network, range(6)):
            expected = peer.posterior(f"z_{name}_{t}").toarray()
            assert found.posteriors[name][sequence, t] == pytest.approx(expected, abs=1e-8)


def test_propagation_is_exact_where_the_graph_is_a_tree(rng):
    network = random_network(rng, states=3, levels=6, order=2)
    for name in list(network)[1:]:  # without memory below Alice there are no loops
        network[name] = replace(network[name], table=np.tile(network[name].table[0], (3, 1, 1)))
    sequences = dbn.Sequences.of(with_gaps(rng, dbn.sample(network, 5, 12, rng)))
    exact, found = (dbn.infer(network, sequences, exact=choice) for choice in (True, False))
    assert found.log_likelihood == pytest.approx(exact.log_likelihood, abs=1e-8)
    for name in network:
        assert np.abs(found.posteriors[name] - exact.posteriors[name]).max() < 1e-8


def test_propagation_is_close_where_there_are_loops(rng):
    network = random_network(rng, states=3, levels=12)
    sequences = dbn.Sequences.of(dbn.sample(network, 32, 50, rng))
    exact, found = (dbn.infer(network, sequences, exact=choice) for choice in (True, False))
    assert found.log_likelihood.sum() == pytest.approx(exact.log_likelihood.sum(), rel=1e-3)
    assert np.abs(found.posteriors["alice"] - exact.posteriors["alice"]).mean() < 0.01
    exact, found = (Solver(network, sequences, choice).solve(0, 4, count=True) for choice in (True, False))
    for name, counts in exact.counts.items():
        assert counts.sum() == pytest.approx(32 * 50)
        assert np.abs(found.counts[name] - counts).sum() < 0.05 * counts.sum()


def test_a_network_too_large_for_exact_inference_is_refused(rng):
    network = random_network(rng, states=9, levels=9)
    with pytest.raises(InputError, match="exact inference"):
        dbn.infer(network, dbn.Sequences.of(dbn.sample(network, 1, 5, rng)), exact=True)


@pytest.mark.parametrize("exact", [True, False])
def test_em_recovers_a_network_despite_missing_values(rng, exact):
    truth = random_network(rng, states=2, levels=16, sharpness=2.0, width=0.6)
    training, held_out = (
        dbn.Sequences.of(with_gaps(rng, dbn.sample(truth, 150, 100, rng), 0.1)) for _ in range(2)
    )
    structure = {name: dbn.Node(parent, 16, 2) for name, parent in PARENTS.items()}
    learner, climb = dbn.Learner(dbn.first_network(structure, training), training, exact), []
    for _ in range(40):
        learner.step()
        climb.append(learner.log_likelihood)
    assert np.diff(climb).min() > -1e-4 * abs(climb[-1])
    best, found = (dbn.infer(network, held_out).log_likelihood.sum() for network in (truth, learner.network))
    assert found == pytest.approx(best, rel=1e-3)
    assert learner.network["bob"].mixture.means == pytest.approx(truth["bob"].mixture.means, abs=0.3)


def test_a_deeper_chain_learns_what_a_shallow_one_cannot(rng):
    truth = random_network(rng, levels=16, order=3, parents={"alice": None}, sharpness=4.0)
    sequences = dbn.Sequences.of(dbn.sample(truth, 200, 100, rng))
    shallow = dbn.learn({"alice": dbn.Node(None, 16, 2)}, sequences)
    deep = dbn.Learner(dbn.deepened(dbn.deepened(shallow)), sequences).run()
    best, first, third = (dbn.infer(n, sequences).log_likelihood.sum() for n in (truth, shallow, deep))
    assert deep["alice"].order == 3
    assert abs(best - third) < 0.1 * (best - first)


def test_noise_in_the_counts_does_not_become_structure(rng):
    counts = rng.multinomial(30, np.ones(8) / 8, (8, 8)).astype(float)
    assert estimate_table(counts, 1).max() < 1.25 / 8 < (counts / 30).max() / 1.5


def test_bic_finds_the_components_as_scikit_learn_does(rng):
    values = rng.normal(*np.array([[15, 3], [32, 4], [50, 2.5]])[rng.choice(3, 20_000, p=[0.2, 0.5, 0.3])].T)
    mixture, scores = dbn.choose_mixture(np.bincount(np.rint(values).astype(int)).astype(float))
    peer = GaussianMixture(3, tol=1e-6, random_state=0).fit(values[:, None])
    assert np.argmin(scores) == 2
    assert mixture.means == pytest.approx(np.sort(peer.means_[:, 0]), abs=0.05)
    assert mixture.deviations == pytest.approx([3, 4, 2.5], abs=0.1)


def test_a_mixture_does_not_collapse_onto_integers(rng):
    histogram = np.bincount(np.rint(rng.normal(5, 0.8, 50_000)).astype(int)).astype(float)
    mixture, _ = dbn.choose_mixture(histogram)
    assert mixture.deviations == pytest.approx([0.8], abs=0.01)


def test_a_forecast_and_a_chunk_agree_with_pyagrum(rng):
    network = random_network(rng, levels=3, order=2)
    levels = dbn.sample(network, 1, 6, rng)
    sequences = dbn.Sequences.of(levels)
    (view,) = dbn.views(network, sequences, EVES, exact=True)
    outlook = dbn.Outlook(view, sequences.levels["alice"][0])
    peer = junction_tree(network, {"alice": levels["alice"][0, :2], **{e: levels[e][0] for e in EVES}}, 6)
    assert outlook.forecast()[2, :, 0] == pytest.approx(peer.posterior("y_alice_2").toarray(), abs=1e-9)
    chunk = {f"y_alice_{t}" for t in (2, 3, 4)}
    peer.addJointTarget(chunk)
    guess = dbn.best_guess(outlook.chunk(0, 2, 3), rng)
    assert guess.probability == pytest.approx(peer.jointPosterior(chunk).max(), rel=1e-9)


def test_a_forecast_never_looks_at_what_it_forecasts(rng):
    network = random_network(rng, states=4, levels=9, order=2)
    levels = dbn.sample(network, 32, 20, rng)
    changed = {**levels, "alice": levels["alice"].copy(), "bob": 8 - levels["bob"]}
    changed["alice"][:, 10:] = 8 - changed["alice"][:, 10:]
    first, second = (
        dbn.Outlook(next(dbn.views(network, sequences, EVES)), sequences.levels["alice"][0]).forecast()
        for sequences in map(dbn.Sequences.of, (levels, changed))
    )
    assert np.abs(first - second)[:11].max() < 1e-12 < np.abs(first - second)[11].max()


def random_chunk(rng, states, order, levels, length):
    histories = states**order
    shapes = [(histories,), (histories, states), (length, states), (histories,), (states, levels)]
    return dbn.Chunk(*(rng.dirichlet(np.full(shape[-1], 0.7), shape[:-1]) for shape in shapes))


def exhaustive(chunk):
    """The probability of every chunk of levels."""
    weights, states = chunk.before[None], chunk.table.shape[1]
    for evidence in chunk.evidence:
        following = (weights[:, :, None] * chunk.table).reshape(len(weights), states, -1, states).sum(axis=1)
        weights = (following[:, None] * (evidence * chunk.emission.T)[:, None]).reshape(-1, len(chunk.table))
    probabilities = (weights @ chunk.after).reshape((chunk.emission.shape[1],) * len(chunk.evidence))
    return probabilities / probabilities.sum()


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 3), st.integers(1, 6), st.integers(1, 5))
def test_branch_and_bound_finds_the_maximum(seed, states, order, levels, length):
    rng = np.random.default_rng(seed)
    chunk = random_chunk(rng, states, order, levels, length)
    guess, probabilities = dbn.best_guess(chunk, rng), exhaustive(chunk)
    assert guess.is_exact
    assert guess.probability == pytest.approx(probabilities.max()) == probabilities[tuple(guess.levels)]


def test_annealing_nearly_always_finds_the_maximum_and_never_exceeds_it(rng):
    ratios = []
    for _ in range(200):
        chunk = random_chunk(rng, 5, 1, 8, 5)
        guess, probabilities = dbn.annealed_guess(chunk, rng), exhaustive(chunk)
        assert guess.probability == pytest.approx(probabilities[tuple(guess.levels)])
        ratios.append(guess.probability / probabilities.max())
    assert np.mean(np.array(ratios) > 1 - 1e-9) > 0.97
    assert np.mean(ratios) > 0.99


def test_the_baselines_guess_is_viterbis(rng):
    alice = np.cumsum(rng.integers(-1, 2, (400, 8)), axis=1) % 6
    sequences = dbn.Sequences.of({"alice": alice, "eve": (alice + rng.integers(0, 3, alice.shape)) % 6})
    view = next(dbn.hmm_views(sequences, sequences, ["eve"], 6))
    peer = CategoricalHMM(6, n_features=6)
    heard = sequences.levels["eve"][0, :, :1]
    counts = np.histogram2d(alice.ravel(), sequences.by_sequence(sequences.levels["eve"]).ravel(), 6)[0]
    peer.transmat_, peer.emissionprob_ = view.table[:, 0], counts / counts.sum(axis=1, keepdims=True)
    peer.startprob_ = view.start @ view.table[:, 0]
    log_weight, path = peer.decode(heard)
    guess = dbn.best_guess(dbn.Outlook(view, np.full((8, dbn.LANES), dbn.MISSING)).chunk(0, 0, 8), rng)
    assert guess.levels.tolist() == path.tolist()
    assert guess.probability == pytest.approx(np.exp(log_weight - peer.score(heard)), rel=0.01)
