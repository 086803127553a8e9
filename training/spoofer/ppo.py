"""PPO on the attacker's decision process, with the action mask or without, and its policy as ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from ...air.road import RoadScene
from ...air.road.attackers import POLICY_INPUTS, POLICY_OUTPUTS
from ..export import export_onnx
from ..job import Job
from .environment import SpoofingEnv

_ENVIRONMENTS = 16
_CURVE_POINTS = 50


class _Episodes(BaseCallback):
    def __init__(self, job: Job, stage: str, total: int) -> None:
        super().__init__()
        self._job, self._stage, self._total = job, stage, total
        self.outcomes: list[tuple[float, bool]] = []

    def _on_step(self) -> bool:
        if ended := [info for info in self.locals["infos"] if "episode" in info]:
            self.outcomes += [(info["episode"]["r"], info["is_spoofed"]) for info in ended]
            self._job.advance(self._stage, min(len(self.outcomes), self._total), self._total)
        return True


def train_policy(scene: RoadScene, episodes: int, job: Job, path: Path, *, is_masked: bool) -> None:
    """The file's metadata holds the learning curve. The same algorithm runs with the mask and without."""
    steps = scene.sensing.track_slots - 1
    environments = make_vec_env(lambda: SpoofingEnv(scene), _ENVIRONMENTS, seed=job.seed)
    agent = MaskablePPO(
        "MlpPolicy",
        VecNormalize(environments, norm_obs=False, gamma=0.9),
        learning_rate=lambda remaining: 3e-3 * remaining,
        n_steps=steps,
        batch_size=steps * _ENVIRONMENTS // 4,
        n_epochs=6,
        gamma=0.9,
        gae_lambda=0.8,
        seed=job.seed,
        device="cpu",
    )
    seen = _Episodes(job, f"PPO {'with' if is_masked else 'without'} the mask", episodes)
    agent.learn(episodes * steps, seen, use_masking=is_masked)
    parts = np.array_split(np.array(seen.outcomes), min(_CURVE_POINTS, len(seen.outcomes)))
    rewards, spoofed = np.array([part.mean(axis=0) for part in parts]).round(3).T.tolist()
    curve = {
        "episodes": np.cumsum([len(part) for part in parts]).tolist(),
        "reward": rewards,
        "spoofed": spoofed,
    }
    about: dict[str, Any] = {"masked": is_masked, "seed": job.seed, "curve": curve}
    actor = torch.nn.Sequential(agent.policy.mlp_extractor.policy_net, agent.policy.action_net)
    examples = {name: torch.zeros(2, *shape) for name, shape in POLICY_INPUTS.items()}
    export_onnx(actor, examples, list(POLICY_OUTPUTS), path, about)
