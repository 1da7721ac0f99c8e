"""A Stable-Baselines3 zip, or a .pt file, as an agent.

A zip needs no code: `--agent model.zip` plays an `MlpPolicy`, and `--agent model.zip,python=PATH` any other. For
wrappers or a network of your own, load a file that you trust in a class like these. Loading it can run code.
Needs the `train` extra.

    python examples/03_wrap_stable_baselines3.py
    playhead stacky/random --agent examples/03_wrap_stable_baselines3.py:FromZip
"""

import gymnasium as gym
import numpy as np
import torch
from playhead.sim import play
from stable_baselines3 import PPO


class FromZip:
    def __init__(self) -> None:
        self.model = PPO.load("model.zip", device="cpu")

    def reset(self, seed: int) -> None:
        self.state = None  # The memory of a recurrent policy.

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        action, self.state = self.model.predict(observation, self.state, deterministic=True)
        return action


def make_network() -> torch.nn.Module:
    return torch.nn.Sequential(torch.nn.Linear(251, 64), torch.nn.ReLU(), torch.nn.Linear(64, 25))


class FromStateDict:
    def __init__(self) -> None:
        self.network = make_network()
        self.network.load_state_dict(torch.load("network.pt", weights_only=True))

    def __call__(self, observation: np.ndarray) -> tuple[tuple[int, int], dict]:
        logits = self.network(torch.as_tensor(observation))
        return divmod(int(logits.argmax()), 5), {"probabilities": logits.softmax(0).reshape(5, 5)}


if __name__ == "__main__":
    # Untrained stand-ins for your own two files.
    PPO("MlpPolicy", gym.make("playhead/Stacky-v0"), seed=0, device="cpu").save("model.zip")
    torch.save(make_network().state_dict(), "network.pt")

    for agent in (FromZip, FromStateDict):
        run = play("stacky/random", agent)
        print(f"{run.agent}: return {run.total_reward:.1f} with {len(run.steps)} blocks")
