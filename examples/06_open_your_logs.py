"""Write the smallest log that opens for each simulator, then open the whole folder.

python examples/06_open_your_logs.py
playhead logs
"""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import playhead.sim  # noqa: F401 (registers the environments)

logs = Path("logs")
logs.mkdir(exist_ok=True)

# PHYRE: a task and an action in 0..1. Official ids such as 00005:174 work after `playhead tasks install`.
(logs / "attempts.csv").write_text("task_id,x,y,r\nnudge:000,0.3,0.8,0.25\nnudge:000,0.0,0.5,0.5\n")

# Stacky: the actions, and the blocks, a seed or a scene. This file's last reward is wrong, and gets a marker.
game = {"scene": "stacky/original", "actions": [[2, 2], [2, 2], [2, 0]], "rewards": [6.0, 4.0, 9.0]}
(logs / "games.jsonl").write_text(json.dumps(game) + "\n")

# Fading: the task's id, a seed and the actions. The replay is compared with the rewards.
env = gymnasium.make("playhead/PointFadingEasy1-v0")
actions = np.tile([1.0, 0.2], (100, 1))
first, _ = env.reset(seed=7)
steps = [env.step(action) for action in actions]
rewards = [reward for _, reward, *_ in steps]
meta = json.dumps({"env_id": "SafetyPointFadingEasy1-v0", "seed": 7})
np.savez(logs / "seeded.npz", meta=meta, action=actions, reward=rewards)

# OmniSafe's offline data has neither seed nor states, so the path is rebuilt from the observations.
observations = np.array([first, *(observation for observation, *_ in steps)])
np.savez(
    logs / "SafetyPointGoal1-v0_data.npz",
    obs=observations[:-1],
    next_obs=observations[1:],
    action=actions,
    reward=rewards,
    cost=[info["cost"] for *_, info in steps],
    done=np.arange(100) == 99,
)

subprocess.run([sys.executable, "-m", "playhead.app", "inspect", "logs"], check=True)
