import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import accuracy_score, f1_score, precision_score
from sklearn.svm import SVC

from plsbench.air.uplink import UplinkModel
from plsbench.training.classifiers import ClassifierSettings, Detector, Network, Scaling
from plsbench.training.pilot_windows import Windows

PAPER = ClassifierSettings()


@pytest.fixture
def windows(rng):
    return Windows.simulate(UplinkModel(), 200, rng)


def test_the_network_learns_step_for_step_as_the_papers_does_in_torch(windows):
    scaled = Scaling.fit(windows.features)(windows.features)
    theirs = torch.nn.Sequential(torch.nn.Linear(2, 10), torch.nn.Sigmoid(), torch.nn.Linear(10, 2)).double()
    for parameter, start in zip(theirs.parameters(), vars(Network.untrained(2, 10, 3)).values(), strict=True):
        parameter.data = torch.tensor(start.T)
    adam, rows, labels = (
        torch.optim.Adam(theirs.parameters(), 0.05),
        torch.tensor(scaled),
        windows.is_attacked,
    )
    for _ in range(100):
        adam.zero_grad()
        torch.nn.functional.cross_entropy(theirs(rows), torch.tensor(labels).long()).backward()
        adam.step()
    ours = Network.fit(scaled, labels, ClassifierSettings(epochs=100), seed=3)
    np.testing.assert_allclose(ours(scaled), theirs(rows).detach().diff()[:, 0], atol=1e-6)


def test_the_svm_and_the_clusters_decide_as_scikit_learn_does(windows, rng):
    svm, kmeans = (Detector.fit(kind, windows, PAPER, 0) for kind in ("svm", "kmeans"))
    scaled, points = svm.scaling(windows.features), rng.uniform(0, 250, (500, 2))
    theirs = SVC(gamma=0.5).fit(scaled, windows.is_attacked).decision_function(svm.scaling(points))
    np.testing.assert_allclose(svm(points), theirs, atol=1e-9)
    clusters = KMeans(2, n_init=4, random_state=0).fit(scaled)
    is_loud = clusters.predict(svm.scaling(points)) == clusters.cluster_centers_[:, 0].argmax()
    np.testing.assert_array_equal(kmeans(points) > 0, is_loud)


def test_the_figures_are_scikit_learns_with_no_attack_as_the_positive_class(windows):
    scores = windows.features[:, 0] - 80
    figures, verdicts = windows.judge(scores), (~windows.is_attacked, scores <= 0)
    for name, theirs in {"accuracy": accuracy_score, "precision": precision_score, "f1": f1_score}.items():
        assert figures[name] == pytest.approx(theirs(*verdicts))
    always = {"accuracy": 0.5, "detection": 1, "false_alarm": 1, "precision": 0, "f1": 0}
    assert windows.judge(np.ones(len(windows))) == always
