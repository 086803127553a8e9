"""The pilot-attack paper: its detectors and their training beside scikit-learn's, and the study."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from plsbench.air.uplink import UplinkModel
from plsbench.experiments.train import train_model
from plsbench.models.pilots import PaperDetector
from plsbench.training.pilot_windows import Windows

from timing import best_seconds, command

TEST_WINDOWS = 1000


def simulate(count):
    return Windows.simulate(UplinkModel(), count, np.random.default_rng(0))


def fit_peers(windows):
    peers = {
        "network": MLPClassifier((10,), "logistic", learning_rate_init=0.05, random_state=0),
        "svm": SVC(gamma=0.5),
        "kmeans": KMeans(2, random_state=0),
    }
    return {
        kind: make_pipeline(MinMaxScaler(), peer).fit(windows.features, windows.is_attacked)
        for kind, peer in peers.items()
    }


def detectors():
    features = simulate(14_000).features
    print("| What | plsbench | Peer | Ratio |")
    for kind, peer in fit_peers(simulate(1400)).items():
        calls = PaperDetector(f"pilot-{kind}"), peer.predict
        for rows, repeats in ((4, 50), (2800, 5), (28_000, 1)):
            ours_s, peer_s = (best_seconds(partial(call, features[:rows]), repeats) for call in calls)
            print(
                f"| `pilot-{kind}` on {rows:,} rows | {1e6 * ours_s:,.0f} µs "
                f"| scikit-learn, {1e6 * peer_s:,.0f} µs | {peer_s / ours_s:.1f} |"
            )


def training(scratch):
    """The peer simulates, fits and tests as much, but stops its network early and exports nothing."""
    train_model("pilot-detectors", scratch / "warm", overrides=["windows=10", "test_windows=10"])
    print("\n| What | Command | Memory | From Python | scikit-learn's time over that |")
    for count in (500, 5000):
        overrides = [f"windows={count}", f"test_windows={TEST_WINDOWS}"]
        options = [f"--set={override}" for override in overrides]
        _, command_s, peak_mb = command("train", "pilot-detectors", "--out", scratch / f"{count}", *options)
        started = time.perf_counter()
        train_model("pilot-detectors", scratch / f"python-{count}", overrides=overrides)
        middle = time.perf_counter()
        test = simulate(TEST_WINDOWS)
        for peer in fit_peers(simulate(count)).values():
            peer.predict(test.features)
        python_s, peer_s = middle - started, time.perf_counter() - middle
        print(
            f"| `train pilot-detectors`, {count:,} windows a class | {command_s:.1f} s | {peak_mb:.0f} MB "
            f"| {python_s:.2f} s | {peer_s / python_s:.1f} |"
        )
    _, command_s, peak_mb = command("reproduce", "pilot-detection", "--quick", "--out", scratch / "study")
    print(f"| `reproduce pilot-detection --quick` | {command_s:.0f} s | {peak_mb:.0f} MB | | |")


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        detectors()
        training(Path(folder))
