"""The attacker's decision process (Section IV-B) as a Gymnasium environment. An episode is one pass."""

from typing import Any

import gymnasium
import numpy as np

from ...air.road import RoadScene, draw_traffic, drives
from ...air.road.attackers import POLICY_INPUTS, POLICY_OUTPUTS, action_mask, observation, spoof_of
from ...base import Flags, Floats


class SpoofingEnv(gymnasium.Env[Floats, np.int64]):
    """An action is one of the surface's frequencies, or rest. The reward is minus the breach of eq. 20."""

    def __init__(self, scene: RoadScene | None = None) -> None:
        self._scene = scene or RoadScene()
        self.observation_space = gymnasium.spaces.Box(-1e3, 1e3, POLICY_INPUTS["state"], np.float32)
        self.action_space = gymnasium.spaces.Discrete(*POLICY_OUTPUTS["logits"])
        self._drives: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self._drives:
            self._drives = drives(self._scene, draw_traffic(self._scene, self.np_random), self.np_random)
        self._drive = next(self._drives)
        return observation(self._drive.encounter), {}

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        drive = self._drive
        reward = -drive.step(spoof_of(int(action), drive.encounter))
        info = {"is_spoofed": drive.finish(None).is_spoofed} if drive.tracker.is_done else {}
        return observation(drive.encounter), reward, drive.tracker.is_done, False, info

    def action_masks(self) -> Flags:
        """The name that sb3-contrib looks for."""
        return action_mask(self._drive.encounter)
