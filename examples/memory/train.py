"""Trains a memoryless and a recurrent Stable-Baselines3 policy on a fading goal, for docs/agents/memory.md.

Both imitate one teacher, who sees the goal at all times (DAgger, Ross et al. 2011). That takes minutes on one core.
It needs the `train` extra.

python examples/memory/train.py [ROUNDS]
"""

import sys

import gymnasium as gym
import numpy as np
import playhead.sim  # noqa: F401 (it registers the environments)
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 50
FADE_STEPS = [5, 10, 20, 40, 80] * 4  # One environment for each.
EPISODE_STEPS, UPDATES, BATCH_EPISODES = 300, 120, 16
BIN_DIRECTIONS = np.exp(2j * np.pi * (np.arange(16) + 0.5) / 16)


def make_envs(lidar: str) -> DummyVecEnv:
    task = "playhead/PointFadingEasy0-v0"
    return DummyVecEnv([lambda steps=steps: gym.make(task, lidar=lidar, fade_steps=steps) for steps in FADE_STEPS])


def teach(observations: np.ndarray) -> np.ndarray:
    """Returns the thrust and the turn that head for the goal in a lidar that never fades, allowing for the drift."""
    lidar = observations[:, -16:]
    goal = 3 * (1 - lidar.max(axis=1)) * np.exp(1j * np.angle(lidar @ BIN_DIRECTIONS))
    aim = goal - 0.4 * (observations[:, 3] + 1j * observations[:, 4])
    return np.stack([0.5 * aim.real, 2 * aim.imag / (abs(aim) + 0.1)], axis=1).clip(-1, 1)


def play(model: PPO | RecurrentPPO, seed: int, teacher_share: float) -> tuple[np.ndarray, np.ndarray]:
    """Plays an episode in each environment. Returns what the model saw, and what the teacher would have done."""
    for envs in (faded, clear):
        envs.seed(seed)
    seen, truth, state, steps = faded.reset(), clear.reset(), None, []
    is_taught = rng.random((len(FADE_STEPS), 1)) < teacher_share
    for _ in range(EPISODE_STEPS):
        own, state = model.predict(seen, state, deterministic=True)
        steps.append((seen, teach(truth)))
        actions = np.where(is_taught, teach(truth), own)
        seen, truth = faded.step(actions)[0], clear.step(actions)[0]
    observations, lessons = (np.stack(column, axis=1, dtype=np.float32) for column in zip(*steps, strict=True))
    return observations, lessons


def mean_actions(model: PPO | RecurrentPPO, episodes: torch.Tensor) -> torch.Tensor:
    observations = episodes.flatten(0, 1)
    if isinstance(model, PPO):
        return model.policy.get_distribution(observations).mode()
    blank = torch.zeros(1, len(episodes), model.policy.lstm_output_dim)
    return model.policy.get_distribution(observations, (blank, blank), torch.zeros(len(observations)))[0].mode()


def train(model: PPO | RecurrentPPO, path: str) -> None:
    optimiser, rounds = torch.optim.Adam(model.policy.parameters(), lr=0.01), []
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, ROUNDS)
    for number in range(ROUNDS):
        rounds.append(play(model, seed=1_000_000 + 100 * number, teacher_share=0.85**number))
        observations, lessons = (torch.from_numpy(np.concatenate(column)) for column in zip(*rounds, strict=True))
        for _ in range(UPDATES):
            batch = rng.choice(len(lessons), BATCH_EPISODES)
            loss = torch.nn.functional.mse_loss(mean_actions(model, observations[batch]), lessons[batch].flatten(0, 1))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.policy.parameters(), 0.5)
            optimiser.step()
        schedule.step()
        print(f"{path}, round {number + 1} of {ROUNDS}: loss {loss.item():.3f}", flush=True)
    model.save(path)


torch.set_num_threads(1)
rng, faded, clear = np.random.default_rng(0), make_envs("fading"), make_envs("full")
lstm = {"lstm_hidden_size": 64, "enable_critic_lstm": False, "net_arch": [64]}
train(RecurrentPPO("MlpLstmPolicy", faded, policy_kwargs=lstm, seed=0), "recurrent.zip")
train(PPO("MlpPolicy", faded, policy_kwargs={"net_arch": [128, 128]}, seed=0), "memoryless.zip")
