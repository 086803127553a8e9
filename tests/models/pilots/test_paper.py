import re
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from plsbench.air.uplink import UplinkModel
from plsbench.base import InputError
from plsbench.models.pilots import SHIPPED_DETECTORS, EnergyTest, PaperDetector, pilot_features
from plsbench.training.pilot_windows import Windows

OPTIMUM_PERCENT = {  # by looks, for Eve at -10, -5, 0 and +5 dB
    5: (54.10, 61.67, 77.31, 93.71),
    10: (55.83, 66.39, 85.72, 98.55),
    20: (58.25, 72.61, 93.53, 99.90),
    50: (62.93, 82.96, 99.19, 100.00),
}


def test_the_features_have_their_closed_form_distributions_and_eve_shows_on_one_user(rng):
    uplink = UplinkModel()
    features = pilot_features(uplink.receive(np.ones(4000, bool), rng), uplink.pilots, 1.0)
    for user, level in enumerate((101, 51, 51, 51)):
        mean, ratio = features[:, user].T
        assert stats.kstest(mean, stats.gamma(10, scale=level / 10).cdf).pvalue > 1e-3
        assert stats.kstest((ratio + 1) / level, stats.f(2 * 10, 2 * 10 * 6).cdf).pvalue > 1e-3


@given(st.floats(-100, 100), st.integers(1, 7), st.integers(0, 99))
def test_neither_the_receivers_gain_nor_the_pilots_basis_changes_the_features(gain_db, users, seed):
    rng, uplink, gain = (
        np.random.default_rng(seed),
        UplinkModel(users=users, pilot_length=8),
        10 ** (gain_db / 20),
    )
    received, turn = uplink.receive(np.ones(3, bool), rng), stats.unitary_group.rvs(8, random_state=rng)
    each_look = np.broadcast_to(uplink.pilots @ turn, (3, 10, users, 8))
    expected = pilot_features(received, uplink.pilots, 1.0)
    np.testing.assert_allclose(
        pilot_features(gain * received @ turn, each_look, gain**2), expected, rtol=1e-5
    )


def test_silence_gives_finite_features_and_a_full_pilot_is_refused():
    assert np.isfinite(pilot_features(np.zeros((1, 10, 10), complex), UplinkModel().pilots)).all()
    with pytest.raises(InputError, match="make the pilot longer"):
        pilot_features(np.ones((1, 10, 4), complex), np.eye(4))


@pytest.mark.parametrize("looks", OPTIMUM_PERCENT)
def test_the_optimum_matches_the_reference_table(looks):
    for eve_db, percent in zip((-10, -5, 0, 5), OPTIMUM_PERCENT[looks], strict=True):
        levels = 51, UplinkModel(eve_db=eve_db).attacked_mean
        assert 100 * EnergyTest.most_accurate(*levels).accuracy(*levels, looks) == pytest.approx(
            percent, abs=0.006
        )


def test_the_energy_test_keeps_its_false_alarms_only_at_the_known_path_loss(rng):
    test, windows = EnergyTest.at_false_alarm(51, 10, 0.001), Windows.simulate(UplinkModel(), 20_000, rng)
    assert test.alarm_probability(np.array([51, 101]), 10) == pytest.approx([0.001, 0.29], rel=0.02)
    measured = windows.judge(test(windows.features))
    assert measured["false_alarm"] == pytest.approx(0.001, abs=0.0007)
    assert measured["detection"] == pytest.approx(0.29, abs=0.015)
    assert test.margin_db(np.array([10 * test.threshold, 0])) == pytest.approx(10)


@pytest.mark.parametrize(("name", "accuracy"), [*zip(SHIPPED_DETECTORS, (0.857, 0.857, 0.804), strict=True)])
def test_a_shipped_detector_is_accurate_and_follows_a_known_level(name, accuracy, rng):
    detector, here, louder = PaperDetector(name), UplinkModel(), UplinkModel(snr_db=30)
    for uplink, honest_mean in ((here, None), (louder, louder.honest_mean)):
        windows = Windows.simulate(uplink, 5000, rng)
        measured = windows.judge(detector(windows.features, honest_mean))["accuracy"]
        assert measured == pytest.approx(accuracy, abs=0.015)
    far_outside_its_training = np.array([[[0, -1], [1e9, 1e9]]])
    assert (detector.margin_db(far_outside_its_training) > 0).tolist() == [[False, True]]


def test_a_users_own_detector_plugs_in_and_may_not_hide_behind_nan(tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 18]>
        own (float[batch, 2] features) => (float[batch] score) {
            weights = Constant<value_floats = [1.0, 0.0]>() mean = MatMul(features, weights) score = Log(mean)
        }""")
    onnx.save(model, tmp_path / "own.onnx")
    detector = PaperDetector(tmp_path / "own.onnx")
    assert detector.margin_db(np.array([[100.0, 3], [0.1, 3]]), honest_mean=7) == pytest.approx([20, -10])
    with pytest.raises(InputError, match="not finite for MEAN -1"):
        detector(np.array([[2.0, 3], [-1, 3]]))


def test_the_example_in_the_manual_runs():
    page, names = Path(__file__).parents[3] / "docs/pilot-paper.md", {}
    exec(re.search(r"```python\n(.*?)```", page.read_text(), re.DOTALL)[1], names)
    assert names["is_attack"].tolist() == [False, True]
