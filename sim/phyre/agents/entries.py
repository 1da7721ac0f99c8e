"""The baselines in the list of agents. Listing them loads none of them."""

import functools
from typing import Any

from ...core.scene import Scene
from ...core.simulator import AgentEntry

_DESCRIPTIONS = {
    "rand": "Tries PHYRE's fixed list of random actions in order.",
    "mem": "Ranks actions by how often they solved the training tasks, without looking.",
    "mem-o": "MEM, which goes on counting as it plays.",
    "dqn": "Ranks actions with a network that predicts which will solve the scene.",
    "dqn-o": "DQN, which goes on learning from its own attempts.",
    "bandit": "DQN's network, trained as a contextual bandit on its own attempts only.",
    "ppo": "DQN's network as a policy, trained with PPO.",
    "a2c": "DQN's network as a policy, trained with A2C.",
}


def baseline_entries() -> list[AgentEntry]:
    return [AgentEntry(name, text, functools.partial(_make, name)) for name, text in _DESCRIPTIONS.items()]


def _make(name: str, scene: Scene) -> Any:
    from .players import built_in_player

    return built_in_player(name, scene)
