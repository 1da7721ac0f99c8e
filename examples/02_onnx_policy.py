"""A policy as an ONNX file: train with Stable-Baselines3, export, and play it with no torch.

Needs the `train` extra. ML-Agents' own .onnx files work as they are.

    python examples/02_onnx_policy.py
    playhead fading/point-easy0 --agent policy.onnx
"""

import gymnasium as gym
import torch
from playhead.sim import play
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize


class Exported(torch.nn.Module):
    """Stable-Baselines3's recipe, with VecNormalize built in: Playhead feeds a model raw observations."""

    def __init__(self, model: PPO, normaliser: VecNormalize) -> None:
        super().__init__()
        self.policy = model.policy
        self.mean = torch.tensor(normaliser.obs_rms.mean, dtype=torch.float32)
        self.scale = torch.tensor(normaliser.obs_rms.var + normaliser.epsilon, dtype=torch.float32).sqrt()
        self.limit = normaliser.clip_obs

    def forward(self, observation: torch.Tensor) -> tuple[torch.Tensor, ...]:
        normalised = ((observation - self.mean) / self.scale).clamp(-self.limit, self.limit)
        return self.policy(normalised, deterministic=True)  # Action, value and log-probability.


env = VecNormalize(DummyVecEnv([lambda: gym.make("playhead/PointFadingEasy0-v0")]))
model = PPO("MlpPolicy", env, n_steps=256, seed=0, device="cpu").learn(256)  # Far too short to drive well.
example_input = (torch.zeros(1, *env.observation_space.shape),)
torch.onnx.export(Exported(model, env), example_input, "policy.onnx", input_names=["input"], dynamo=False)

run = play("fading/point-easy0", "policy.onnx")
print(f"policy.onnx: return {run.total_reward:.2f} in {len(run.steps)} steps; extras: {', '.join(run.extras[0])}")
