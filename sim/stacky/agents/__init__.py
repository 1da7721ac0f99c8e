"""The built-in agents. Each sees only the observation."""

from ...core.simulator import AgentEntry
from ..setups import setup_of
from .simple import GreedyAgent, RandomAgent


def agent_entries() -> list[AgentEntry]:
    return [
        AgentEntry("random", "Picks any column.", lambda scene: RandomAgent(setup_of(scene.describe().spec).rules)),
        AgentEntry("greedy", "Covers few cells.", lambda scene: GreedyAgent(setup_of(scene.describe().spec).rules)),
        AgentEntry("best", "Covers few cells.", lambda scene: GreedyAgent(setup_of(scene.describe().spec).rules)),
    ]
