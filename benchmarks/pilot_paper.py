"""The paper's detectors through ONNX beside scikit-learn's, and the trainer's and the study's time."""

import tempfile
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from plsbench.air.uplink import UplinkModel
from plsbench.models.pilots import PaperDetector
from plsbench.training.pilot_windows import Windows

from timing import best_seconds, command

threadpool_limits(1)
windows = Windows.simulate(UplinkModel(), 1400, np.random.default_rng(0))
peers = {
    "network": MLPClassifier((10,), "logistic", learning_rate_init=0.05, random_state=0),
    "svm": SVC(gamma=0.5),
    "kmeans": KMeans(2, random_state=0),
}
for kind, peer in peers.items():
    ours = PaperDetector(f"pilot-{kind}")
    theirs = make_pipeline(MinMaxScaler(), peer).fit(windows.features, windows.is_attacked).predict
    for rows in (4, len(windows)):
        ours_s, theirs_s = (
            best_seconds(partial(call, windows.features[:rows]), 20) for call in (ours, theirs)
        )
        print(f"{kind}, {rows:,} rows: {1e6 * ours_s:,.0f} us, {theirs_s / ours_s:.1f} times as fast")
for arguments in (("train", "pilot-detectors"), ("reproduce", "pilot-detection", "--quick")):
    with tempfile.TemporaryDirectory() as scratch:
        _, seconds, megabytes = command(*arguments, "--out", scratch)
    print(f"{' '.join(arguments)}: {seconds:.1f} s, {megabytes:.0f} MB")
