"""PHYRE's baselines: the agents, their training and their scores. Importing this loads none of that yet."""

from pathlib import Path
from typing import Any

from ...core.learning import Curve, EvalRequest, TrainRequest
from ...core.progress import Work
from ...core.scene import Scene
from ...core.simulator import AgentEntry
from ..tasks import folds

SETUPS = tuple(folds.SETUPS)
LEARNERS = ("mem", "mem-o", "dqn", "dqn-o", "bandit", "ppo", "a2c")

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


def agent_entries() -> list[AgentEntry]:
    def entry(name: str) -> AgentEntry:
        def make(scene: Scene) -> Any:
            from ..agents.players import built_in_player

            return built_in_player(name, scene)

        return AgentEntry(name, _DESCRIPTIONS[name], make)

    return [entry(name) for name in _DESCRIPTIONS]


def load_agent(path: Path, scene: Scene) -> Any:
    from ..agents.players import trained_player

    return trained_player(path, scene)


def evaluate(request: EvalRequest) -> Work[Curve]:
    from .evaluation import evaluate

    return evaluate(request)


def train(request: TrainRequest) -> Work[Path]:
    from .training import train

    return train(request)
