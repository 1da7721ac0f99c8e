"""A copy of a policy, held at one frame of a run."""

import copy
import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...core.run import AGENT_CAVEAT, Run
from ...core.runner import action_packer
from ...core.scene import Scene, SceneInfo
from ...policies.contract import Agent, TrainingFacts
from ...policies.loading import is_built_in, split_agent
from ...policies.playing import checked_action, remembered_steps, seed_of
from ..controls import Controls
from ..players import actor_at

_SNAPSHOT_KEY = 0
_REPEATS = 8
_SAME_ACTION = 0.02  # Of a control's range. Runs store observations only to float32.


def asked_frame(info: SceneInfo, run: Run, frame: int) -> int:
    """The frame of the decision that belongs to the playhead's frame. An attempt has only one."""
    return 0 if info.is_puzzle else run.decision_frame(frame)


def check_sees_observation(name: str, scene: Scene) -> None:
    """Raises `InputError` for an agent that gets its puzzle by another way, and so would seem to ignore it."""
    info = scene.describe()
    is_ours = is_built_in(name, info.spec) or Path(split_agent(name)[0]).suffix.lower() == ".npz"
    if info.is_puzzle and is_ours:
        raise InputError("Playhead's own agents do not read a puzzle from this picture. Tints need one that does.")


class PolicyAtFrame:
    """A `HeldPolicy`. It is shown the observations that the run stores, so it needs no live state.

    Attributes:
        frame: Where the decision is taken.
        observation: What the run's agent saw there.
        replayed_steps: How many steps each `rewind` must show it again, since it has memory but no `snapshot`.
    """

    def __init__(self, agent: Agent, scene: Scene, run: Run, frame: int) -> None:
        info = scene.describe()
        self.scene, self.run, self.frame = scene, run, asked_frame(info, run, frame)
        self.observation = scene.recall(run, self.frame)
        self.controls = Controls(info.action_space)
        self._agent, self._step, self._pack_action = agent, run.step_at(self.frame), action_packer(scene)
        remembered = remembered_steps(run, self._step) if agent.has_memory else ()
        self._past = [scene.recall(run, run.start_frame(step)) for step in remembered]
        self.replayed_steps = 0 if agent.forks else len(self._past)
        self._replay()
        agent.snapshot(_SNAPSHOT_KEY)

    def rewind(self) -> None:
        """Gives the policy the memory that it had at the frame, and with that its random numbers."""
        if self._agent.forks:
            self._agent.restore(_SNAPSHOT_KEY)
        else:
            self._replay()

    def choose(self, observation: Any) -> tuple[Array, Arrays]:
        """The policy's action, as the scene takes it, and its extras. Its memory moves on."""
        action, extras = self._agent.act(copy.deepcopy(observation))  # The policy may change what it is given.
        with checked_action(self._agent, action, self._step):
            return self._pack_action(action), extras

    def rank(self, observation: Any, candidates: Array) -> Array | None:
        """The policy's choice among the candidates, best first, or None if it has no `rank`."""
        return self._agent.rank(observation, candidates) if self._agent.ranks else None

    def worth(self, reward: float, value: float) -> float:
        """What the policy's critic makes of a reward and of its value after that, in the scene's units of reward."""
        facts = self._training_facts
        scale, clip = facts.reward_scale or 1.0, facts.reward_clip or math.inf
        discount = 1.0 if facts.discount is None else facts.discount
        return (min(max(reward * scale, -clip), clip) + discount * value) / scale

    @functools.cached_property
    def _training_facts(self) -> TrainingFacts:
        """What the policy knows of its own training."""
        return self._agent.training_facts()

    def repeats_itself(self) -> bool:
        """Whether the policy takes the same action each time that it is rewound and shown the frame's observation."""
        first = self._own_action()
        return all(np.array_equal(self._own_action(), first) for _ in range(_REPEATS))

    def doubt(self) -> str:
        """A sentence that warns if the policy is not as it was when it took the frame's step, or else ""."""
        run, step, name = self.run, self._step, self._agent.name
        if step >= len(run.steps) or self.scene.describe().is_puzzle:  # An attempt may have been one of a series.
            return ""
        for label in run.labels:
            if label.startswith(AGENT_CAVEAT) and label not in self._agent.labels:
                return f'The run is labelled "{label}", but the policy is asked without that.'
        is_same_file = Path(name).name == Path(actor_at(run, self.frame)).name
        if not is_same_file or run.actors[step] != actor_at(run, self.frame):
            return ""
        allowed = 0.0 if self.controls.is_discrete else _SAME_ACTION * (self.controls.high - self.controls.low)
        if (np.abs(np.ravel(self._own_action() - run.actions[step])) <= allowed).all():
            return ""
        return "It now takes another action here than the run did, so it may have changed since."

    def _own_action(self) -> Array:
        """The action that the policy takes at the frame, with nothing changed."""
        self.rewind()
        return self.choose(self.observation)[0]

    def _replay(self) -> None:
        """Resets the policy, and shows it the run from the last wipe of its memory up to the frame."""
        self._agent.reset(seed_of(self.run))
        self._agent.replay(self._past)
