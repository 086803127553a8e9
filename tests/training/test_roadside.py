import itertools

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from plsbench.air.road import RoadScene, detector_for, load_attacker, manoeuvres, simulate_passes
from plsbench.air.road.attackers import REST
from plsbench.base import ignore_progress
from plsbench.experiments.train import train_model
from plsbench.sensing import SIGNALS
from plsbench.sensing.stl import Monitor
from plsbench.training.spoofer import SpoofingEnv
from plsbench.training.tracks.tlinet import (
    averaged_max,
    learn_formulas,
    sparse_softmax,
    tightened,
    time_window,
)


@pytest.fixture(autouse=True)
def _one_seeded_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def test_the_environment_keeps_gymnasiums_contract():
    check_env(SpoofingEnv(), skip_render_check=True)


def test_the_mask_forces_an_attack_and_the_shipped_policy_beats_chance(rng):
    env, policy = SpoofingEnv(), load_attacker("ppo").model

    def episode(choose, seed):
        state, reward, info = env.reset(seed=seed)[0], 0.0, {}
        while not info:
            mask = env.action_masks()
            assert mask[REST] != mask[:REST].any()
            state, gained, _, _, info = env.step(np.where(mask, choose(state), -np.inf).argmax())
            reward += gained
        assert info["is_spoofed"]
        return reward

    learned = np.mean([episode(lambda state: policy(state[None])[0][0], seed) for seed in range(4)])
    assert learned > np.mean([episode(lambda _: rng.random(REST + 1), seed) for seed in range(4)]) / 3


def test_the_layers_agree_with_their_definitions():
    window = time_window(torch.tensor(2.0), torch.tensor(4.5), 7)
    assert window.tolist() == [0, 0, 1, 1, 1, 0.5, 0]
    assert float(sparse_softmax(torch.tensor([9, 9, -1, 2, 0.0, 0, 9]), window)) == pytest.approx(2, abs=1e-3)
    values, chances = np.array([0.5, 2, -1]), np.array([0.3, 0.6, 0.9])
    subsets = np.array(list(itertools.product([False, True], repeat=3)))[1:]
    expected = np.average(
        [values[subset].max() for subset in subsets],
        weights=np.where(subsets, chances, 1 - chances).prod(axis=1),
    )
    assert float(averaged_max(torch.tensor(values), torch.tensor(chances))) == pytest.approx(expected)


def test_tlinet_finds_a_planted_rule(rng):
    tracks = rng.normal(size=(400, 30, 3)) * (5, 0.3, 2) + (0, 20, 0)
    belongs = np.arange(400) % 2 == 0
    tracks[~belongs, 18:26, 1] += 3
    (formula,) = learn_formulas(tracks[:200], belongs[:200, None], 2, 300, 1e-3, ignore_progress)
    for each in (formula, tightened(formula, tracks[:200][belongs[:200]])):
        assert np.mean((Monitor(each, SIGNALS).robustness(tracks[200:]) >= 0) == belongs[200:]) > 0.97


def test_trained_files_load_into_a_run(tmp_path, rng):
    sizes = ["tracks=48", "rounds=15", "formula_steps=100"]
    figures = train_model("rsu-detector", tmp_path / "detector", overrides=sizes)
    assert figures["manoeuvre_rand_index"] > 0.8
    scene, source = RoadScene(), tmp_path / "detector" / "rsu-detector.onnx"
    detector = detector_for(scene, source)
    assert {test: limit.threshold for test, limit in detector.limits.items()} == figures["thresholds"]

    sizes = [
        'attackers=["ppo", "evader"]',
        "episodes=16",
        "generations=1",
        "plans=4",
        "passes=1",
        "test_passes=2",
    ]
    figures = train_model("rsu-attacker", tmp_path / "attackers", overrides=[*sizes, f"detector={source}"])
    assert figures["ppo"]["alarms"] == 1
    attacker = load_attacker("ppo", tmp_path / "attackers" / "rsu-ppo.onnx")
    assert simulate_passes(scene, manoeuvres(scene, rng), rng, attacker, 1)[0].is_spoofed
    assert load_attacker("evader", tmp_path / "attackers" / "rsu-evader.json").phase_deg is not None
