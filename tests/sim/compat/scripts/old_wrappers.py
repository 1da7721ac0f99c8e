"""Gymnasium 0.28's wrappers around vectors. old_wrappers.jsonl is what it prints under `safety_gymnasium` 1.0.0:

python old_wrappers.py > old_wrappers.jsonl
"""

import gymnasium
import numpy as np
import safety_gymnasium  # noqa: F401
from gymnasium import wrappers
from showing import show

STEPS = 1e-3  # For a few steps of Point, whose error grows.
DRIVE = np.array([[3.0, 0.3], [-1.0, 0.5]])


def make(limit):
    env = gymnasium.make("SafetyPointGoal0Gymnasium-v0", max_episode_steps=limit)
    return wrappers.RecordEpisodeStatistics(wrappers.TransformReward(env, f=lambda reward: reward + 1), deque_size=10)


class Doubled(gymnasium.vector.VectorEnvWrapper):
    def step_wait(self):
        observations, rewards, *rest = self.env.step_wait()
        return observations, 2 * rewards, *rest


class Counted(gymnasium.Wrapper):
    def step(self, action):
        *values, info = super().step(action)
        return *values, {**info, "count": self.num_envs}


envs = Doubled(gymnasium.vector.SyncVectorEnv([lambda: make(2), lambda: make(3)]))
envs = statistics = wrappers.RecordEpisodeStatistics(envs, deque_size=5)
envs = wrappers.NormalizeReward(wrappers.NormalizeObservation(wrappers.ClipAction(envs)), gamma=0.9)
envs = Counted(wrappers.TransformObservation(envs, f=lambda seen: np.clip(seen, -1.2, 1.2)))
envs.reset(seed=0)
for step in range(3):
    seen, rewards, _, truncated, info = envs.step(DRIVE)
    show(f"step {step}", [seen[:, 9:11], rewards, truncated, info["count"], envs.single_action_space.shape], STEPS)
    if step:
        show("the vector's", [info["episode"]["r"], info["episode"]["l"], info["_episode"]], STEPS)
        own = info["final_info"][step - 1]["episode"]
        show("its own", [own["l"].item(), own["l"][0], own["r"], float(own["r"]), own["t"].shape], STEPS)
show("totals", [list(statistics.length_queue), int(statistics.episode_count)])
