"""Record episodes while an agent trains, and watch them arrive in the window.

python examples/04_record_while_training.py
playhead training.playhead --follow      # In another terminal, before or during the training.
"""

import gymnasium
import numpy as np
from playhead.sim import Record, open_file


def record(env: gymnasium.Env) -> gymnasium.Env:
    # Also: when="failures", or when=lambda run: run.total_reward < 40.
    return Record(env, "training.playhead", every=5, agent="hill climber")


# Wrap each environment, not the vector. They can share the file, in one process or in many.
envs = gymnasium.make_vec("playhead/Stacky-v0", 4, "sync", wrappers=[record])
random = np.random.default_rng(0)


def mean_return(places: np.ndarray) -> float:
    """Plays with one fixed place for each type of block."""
    observations, _ = envs.reset(seed=0)
    returns, is_playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while is_playing.any():
        observations, rewards, terminated, _, _ = envs.step(places[observations[:, 0].astype(int)])
        returns += rewards * is_playing
        is_playing &= ~terminated
    return returns.mean()


best = random.integers(5, size=(6, 2))
best_return = first_return = mean_return(best)
for _ in range(60):
    trial = best.copy()
    trial[random.integers(6)] = random.integers(5, size=2)
    if (trial_return := mean_return(trial)) > best_return:
        best, best_return = trial, trial_return
envs.close()

with open_file("training.playhead") as recording:
    print(f"The mean return went from {first_return:.1f} to {best_return:.1f}. {len(recording)} episodes are recorded.")
