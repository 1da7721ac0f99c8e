"""Playing whole episodes under a condition: a change to what the policy sees, remembers or does, or to its scene."""

import collections
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import registry
from ...core.address import SceneSpec
from ...core.columns import Array, Arrays
from ...core.experiments import Variant
from ...core.run import UNDER_CONDITION, Run
from ...core.runner import MAX_SEED, Runner, action_packer, note_failure, skip_pictures
from ...core.scene import Scene
from ...core.trials import Advances, Noise
from ...debug.controls import Controls
from ...debug.incidents.observations import LeafPath, image_axes, leaf_at, leaves_of, with_leaf
from ...debug.workers import SharedPolicy
from ...policies.contract import Agent, AgentError
from ...policies.playing import checked_action
from .parts import ObservationPart, Seen

_OTHER_EPISODE = "the same actions as the episode that was scored, but another course"


class InputNoise(NamedTuple):
    """Random offsets to the inputs, with these standard deviations. A steady one is drawn once for an episode."""

    deviations: Mapping[LeafPath, Array]
    is_steady: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Condition:
    """What differs from ordinary play.

    Attributes:
        words: The difference, as words that can follow "with".
        wipes_memory: Whether the policy is reset before every step.
        delay_steps: How late each action takes effect.
        action_noise: The level of `Noise` on the actions.
        policy, spec: Another policy or scene to play.
    """

    words: str = ""
    blinded: tuple[ObservationPart, ...] = ()
    input_noise: InputNoise | None = None
    wipes_memory: bool = False
    delay_steps: int = 0
    action_noise: float = 0.0
    policy: SharedPolicy | None = None
    spec: SceneSpec | None = None


class PolicyTraits(NamedTuple):
    """What an opened `Agent` says of itself."""

    name: str
    warning: str
    labels: tuple[str, ...]
    has_memory: bool
    time_limit: int | None


class PlayedEpisode(NamedTuple):
    """How one episode went. Only those that were asked for in full have `run` and `seen`."""

    variant: Variant
    reward: float
    cost: float
    actions: Array
    traits: PolicyTraits
    run: Run | None = None
    seen: Seen | None = None


class ConditionedAgent:
    """An agent as it plays one episode under a condition. Making it resets the agent."""

    def __init__(self, agent: Agent, scene: Scene, condition: Condition, seed: int) -> None:
        """Takes the episode's seed, which also decides the condition's noise."""
        info = scene.describe()
        self._agent, self._condition, self._step = agent, condition, 0
        self._pack_action = action_packer(scene)
        self._rng = np.random.default_rng([seed, 1])  # The scene's own stream may come from the bare seed.
        self._spaces = dict(leaves_of(info.observation_space))
        self._offsets: dict[LeafPath, Array] = {}
        self._pending = collections.deque[Array](maxlen=condition.delay_steps + 1)
        self._disturb = None
        if condition.action_noise:
            noise = Noise(condition.action_noise, seed=int(self._rng.integers(MAX_SEED)))
            self._disturb = Controls(info.action_space).disturber(noise)
        agent.reset(seed)

    def act(self, observation: Any) -> tuple[Array, Arrays]:
        """Returns the action that takes effect now, checked, and the agent's extras."""
        condition = self._condition
        if condition.wipes_memory and self._step:
            # With the same seed each time, a policy that samples would draw the same numbers at every step.
            self._agent.reset(int(self._rng.integers(MAX_SEED)))
        for part in condition.blinded:
            observation = part.blind(observation)
        if condition.input_noise is not None:
            observation = self._with_noise(observation, condition.input_noise)
        answer, extras = self._agent.act(observation)
        with checked_action(self._agent, answer, self._step):
            action = self._pack_action(answer)
        self._step += 1
        if self._disturb is not None:
            action = self._pack_action(self._disturb(action))
        self._pending.append(action)
        return self._pending[0], extras

    def _with_noise(self, observation: Any, noise: InputNoise) -> Any:
        """Adds noise to an observation. Whole numbers stay, since they may be codes, or a 0 for "nothing in sight"."""
        for path, deviations in noise.deviations.items():
            if not noise.is_steady or path not in self._offsets:
                self._offsets[path] = deviations * self._rng.standard_normal(deviations.shape)
            leaf, space = np.asarray(leaf_at(observation, path)), self._spaces[path]
            noisy = np.clip(leaf + self._offsets[path], np.minimum(space.low, leaf), np.maximum(space.high, leaf))
            noisy = np.where(leaf == np.round(leaf), leaf, noisy).astype(leaf.dtype)
            observation = with_leaf(observation, path, noisy)
        return observation


def play_episodes(
    policy: SharedPolicy, condition: Condition, variants: Sequence[Variant], *, most_steps: int, in_full: bool
) -> list[PlayedEpisode]:
    """Plays an episode of each variant under a condition. No feedback is given, so no episode bears on the next."""
    played = []
    for spec, group in itertools.groupby(variants, key=lambda variant: condition.spec or variant.spec):
        scene = registry.build(spec)
        skip_pictures(scene)
        with (condition.policy or policy).playing(scene) as agent:
            play = _play_in_full if in_full else _play_for_sums
            steps = min(most_steps, agent.time_limit or most_steps)
            played += [play(scene, agent, condition, variant, steps) for variant in group]
    return played


def replay(episode: PlayedEpisode, condition: Condition) -> Run:
    """Makes the run of an episode from its actions, labelled with its condition."""
    scene = registry.build(condition.spec or episode.variant.spec)
    skip_pictures(scene)
    runner = Runner.start(scene, episode.variant.seed, episode.traits.name, limit=episode.traits.time_limit)
    for action in episode.actions:
        if not runner.run.is_finished:
            runner.act(action)
    run = _ended(scene, runner.run)
    run.name = f"With {condition.words}"
    for label in episode.traits.labels:
        run.add_label(label)
    if condition.spec is None:
        run.add_label(UNDER_CONDITION + condition.words)
    if not math.isclose(run.total_reward, episode.reward, rel_tol=1e-4, abs_tol=1e-4):
        run.add_label(_OTHER_EPISODE)
    return run


def _play_for_sums(scene: Scene, agent: Agent, condition: Condition, variant: Variant, steps: int) -> PlayedEpisode:
    """Plays one episode of at most `steps`, without making its frames where the scene can do that."""
    scene.reset(variant.seed)
    player = ConditionedAgent(agent, scene, condition, variant.seed)
    take_step = scene.advance if isinstance(scene, Advances) else scene.act
    actions, rewards, costs = [], [], []
    for _ in range(steps):
        actions.append(player.act(scene.observe())[0])
        transition = take_step(actions[-1])
        rewards.append(transition.reward)
        costs.append(transition.cost)
        if transition.outcome != "unfinished":
            break
    return PlayedEpisode(variant, float(np.sum(rewards)), float(np.sum(costs)), np.array(actions), _traits_of(agent))


def _play_in_full(scene: Scene, agent: Agent, condition: Condition, variant: Variant, steps: int) -> PlayedEpisode:
    """Plays one episode of at most `steps`, and keeps its run and what the policy saw."""
    runner = Runner.start(scene, variant.seed, agent.name, limit=agent.time_limit)
    run = runner.run
    run.name = f"With {condition.words}"
    for label in agent.labels:
        run.add_label(label)
    leaves = leaves_of(scene.describe().observation_space)
    is_image = {path: image_axes(space.shape) is not None for path, space in leaves}
    rows: dict[LeafPath, list[Array]] = {path: [] for path in is_image}
    try:
        player = ConditionedAgent(agent, scene, condition, variant.seed)
        while not run.is_finished and len(run.steps) < steps:
            observation = scene.observe()
            for path, kept in rows.items():
                if not is_image[path] or not kept:
                    kept.append(np.array(leaf_at(observation, path)).ravel())
            runner.step(*player.act(observation))
    except AgentError as error:
        error.run = run
        raise
    seen = {path: np.array(kept) for path, kept in rows.items()}
    run = _ended(scene, run)
    return PlayedEpisode(variant, run.total_reward, run.total_cost, run.actions, _traits_of(agent), run, seen)


def _ended(scene: Scene, run: Run) -> Run:
    """Cuts a run off if it has not ended, and notes its kinds of failure."""
    if not run.is_finished:
        run.set_outcome("truncated")
    note_failure(scene, run)
    return run


def _traits_of(agent: Agent) -> PolicyTraits:
    """Copies what an agent says of itself, to be sent from a worker."""
    return PolicyTraits(agent.name, agent.warning, agent.labels, agent.has_memory, agent.time_limit)
