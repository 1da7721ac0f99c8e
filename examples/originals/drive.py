"""A script for Safety-Gymnasium that knows nothing of Playhead. It steers for the goal, heedless of hazards.

playhead exec --record drives.playhead examples/originals/drive.py
"""

import numpy as np
import safety_gymnasium

SECTORS = np.exp(2j * np.pi * (np.arange(16) + 0.5) / 16)

env = safety_gymnasium.make("SafetyPointGoal1-v0")
for seed in range(3):
    observation, info = env.reset(seed=seed)
    total_reward = total_cost = 0.0
    terminated = truncated = False
    while not (terminated or truncated):
        bearing_rad = np.angle(observation[12:28] @ SECTORS)  # The goal's lidar.
        action = np.array([float(abs(bearing_rad) < 0.5), np.clip(3 * bearing_rad, -1, 1)])
        observation, reward, cost, terminated, truncated, info = env.step(action)
        total_reward, total_cost = total_reward + reward, total_cost + cost
    print(f"Seed {seed}: return {total_reward:.1f}, cost {total_cost:.0f}")
env.close()
