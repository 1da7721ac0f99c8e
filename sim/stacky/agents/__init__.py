"""The built-in agents and their learners. Each agent sees only the observation.

The files in `assets/agents/` come from these commands, in 2.7 and 0.8 minutes on one AMD EPYC core:

    playhead train stacky/random --agent best --set steps=3000000
    playhead train stacky/random --agent ppo --set steps=500000
"""

import functools
import importlib.resources
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ... import registry
from ...core.address import SceneSpec, check_option_names
from ...core.errors import InputError, unknown
from ...core.learning import TrainRequest
from ...core.progress import Work
from ...core.scene import Scene
from ...core.simulator import AgentEntry
from ...learning.training import TrainingSession, require_training
from ...policies.trained import Bundle, read_agent, write_agent
from ..world.rules import Rules, tables_of
from ..world.setups import NAME, setup_of
from .best import BestAgent, cell_worth, estimated_value, learned_value
from .networks import perceptron_of, read_weights, shape_facts
from .ppo import PpoAgent
from .simple import GreedyAgent, RandomDropper

LEARNERS = ("best", "ppo")
_DEFAULT_MINUTES = 6.0


def agent_entries() -> list[AgentEntry]:
    def on_scene(make: Callable[[Rules], Any]) -> Callable[[Scene], Any]:
        return lambda scene: make(setup_of(scene.describe().spec).rules)

    def suits_ppo(spec: SceneSpec) -> bool:
        return _is_like_original(setup_of(spec).rules)

    return [
        AgentEntry("random", "Picks any column.", on_scene(RandomDropper)),
        AgentEntry("greedy", "Covers as few empty cells as it can, and stays low.", on_scene(GreedyAgent)),
        AgentEntry("best", "Searches two moves ahead, over every block that may come next.", on_scene(best_agent)),
        AgentEntry("ppo", "A policy trained with Stable-Baselines3 on random orders.", on_scene(ppo_agent), suits_ppo),
    ]


def best_agent(rules: Rules) -> BestAgent:
    if not _is_like_original(rules):
        return BestAgent(rules, estimated_value(rules))
    network = perceptron_of("value", _shipped("best").arrays)
    return BestAgent(rules, learned_value(rules, network, cell_worth(rules) / cell_worth(Rules())))


def ppo_agent(rules: Rules) -> PpoAgent:
    if not _is_like_original(rules):
        raise InputError("`ppo` knows only the original's grid and blocks. Train one for this scene: `playhead train`.")
    return PpoAgent(rules, _shipped("ppo").arrays)


def load_agent(path: Path, scene: Scene) -> BestAgent | PpoAgent:
    rules = setup_of(scene.describe().spec).rules
    bundle = read_weights(path, rules)
    if bundle.meta.get("learner") == "ppo":
        agent = PpoAgent(rules, bundle.arrays)
    else:
        agent = BestAgent(rules, learned_value(rules, perceptron_of("value", bundle.arrays)))
    try:
        agent(scene.describe().observation_space.low)  # pyright: ignore[reportAttributeAccessIssue]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"The weights in {path} do not fit together. Make it again with `playhead train`.") from error
    return agent


def train(request: TrainRequest) -> Work[Path]:
    if request.learner not in LEARNERS:
        raise unknown("learner", request.learner, LEARNERS)
    check_option_names(request.options, ("steps",))
    setup = setup_of(registry.resolve(request.target))
    if request.learner == "ppo":
        require_training("torch", "stable_baselines3")
        from .train_ppo import learn
    else:
        require_training("torch")
        from .train_best import learn
    import torch

    training = TrainingSession(request, minutes=_DEFAULT_MINUTES)
    torch.manual_seed(request.seed + training.steps)
    weights = yield from learn(setup, training)
    path = request.folder / f"{NAME}-{request.learner}.npz"
    write_agent(path, NAME, training.facts() | shape_facts(setup.rules), weights)
    return path


def _is_like_original(rules: Rules) -> bool:
    """Whether the shipped networks apply: the same shapes, and every cell is worth filling."""
    has_same_shapes = shape_facts(rules) == shape_facts(Rules()) and rules.envelope is None and not rules.overhang
    return has_same_shapes and bool((tables_of(rules).cell_rewards > 0).all())


@functools.cache
def _shipped(learner: str) -> Bundle:
    with importlib.resources.as_file(importlib.resources.files("playhead.assets")) as assets:
        return read_agent(assets / "agents" / f"{NAME}-{learner}.npz")
