"""The wrappers that stood between a policy and its task in training, and a policy that plays behind them."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.address import check_number
from ...core.columns import Array
from ...core.errors import InputError, at_place
from ...core.scene import SceneInfo
from .overrides import Caveat, Overrides
from .zoo import Zoo

_MAX_STEPS = 1000
_PACKAGES = ("rl_zoo3", "utils", "gymnasium", "gym", "stable_baselines3", "safety_gymnasium", "playhead")
# They change what is logged or rewarded, but neither what a policy sees nor what its action does.
_IDLE = {
    *("Monitor", "VecMonitor", "VecCheckNan", "Record", "RecordEpisodeStatistics", "RecordVideo", "OrderEnforcing"),
    *("NormalizeReward", "TransformReward", "ClipReward", "DelayedRewardWrapper", "ClipAction"),
    *("FlattenObservation", "SafetyGymnasium2Gymnasium"),
}


@dataclass(frozen=True, eq=False)
class Wrappers:
    """What Playhead can apply of them.

    Attributes:
        hold_steps: How long each action is held.
        stack_size: How many observations the policy sees at once, the oldest first.
        action_bounds: The lowest and highest action that the policy gives, if they are rescaled to the scene's.
    """

    hold_steps: int = 1
    stack_size: int = 1
    action_bounds: tuple[Array, Array] | None = None
    caveats: tuple[Caveat, ...] = ()

    def inside(self, info: SceneInfo) -> SceneInfo:
        """The scene as the policy knows it."""
        actions, observations = info.action_space, info.observation_space
        if self.action_bounds is not None:
            if not isinstance(actions, spaces.Box) or not actions.is_bounded():
                raise InputError(f"The actions of {info.spec.address} have no range, and cannot be rescaled.")
            if any(bound.size not in (1, actions.low.size) for bound in self.action_bounds):
                raise InputError(f"The range of its actions does not fit {info.spec.address}. Check the scene.")
            low, high = (np.resize(bound, actions.shape).astype(np.float64) for bound in self.action_bounds)
            info = dataclasses.replace(info, action_space=spaces.Box(low, high, dtype=np.float64))
        if self.stack_size > 1:
            if not isinstance(observations, spaces.Box) or len(observations.shape) != 1:
                raise InputError(f"Playhead stacks only flat observations, which {info.spec.address} lacks.")
            low, high = (np.tile(bound, self.stack_size) for bound in (observations.low, observations.high))
            stacked = spaces.Box(low.astype(np.float64), high.astype(np.float64), dtype=np.float64)
            info = dataclasses.replace(info, observation_space=stacked, observation_fields=())
        return info


def wrappers_of(path: Path, zoo: Zoo | None, overrides: Overrides, applied: Collection[str] = ()) -> Wrappers:
    """Those that RL Zoo's config lists. One that neither Playhead nor the caller has `applied` refuses the policy."""
    if zoo is None:
        return Wrappers()
    source, hold_steps, bounds, caveats, unknown = zoo.folder / "config.yml", 1, None, [], []
    with at_place(source):
        stack_size = check_number("frame_stack", zoo.config.get("frame_stack") or 1, 1, _MAX_STEPS, whole=True)
        for name, keywords in _listed(zoo.config):
            kind = name.rpartition(".")[2] if name.partition(".")[0] in _PACKAGES else ""
            if kind == "FrameSkip":
                hold_steps *= check_number("skip", keywords.get("skip", 4), 1, _MAX_STEPS, whole=True)
            elif kind == "RescaleAction":
                bounds = _action_bounds(keywords)
            elif kind == "TimeLimit":
                label = f"trained on episodes of {keywords.get('max_episode_steps')!s:.12} steps"
                caveats.append(Caveat(label, f"{path.name} was {label}."))
            elif kind == "NormalizeObservation" and overrides.chooses_normaliser:
                continue
            elif kind not in (*_IDLE, *applied):
                unknown.append(name[:80])
    if unknown and not overrides.skips_wrappers:
        raise InputError(
            f"{path} was trained behind {', '.join(unknown[:8])}, as {source} says, which Playhead cannot apply. Do "
            "what it does in a class of your own, and give --agent module:Class. Or add ,wrappers=skip to the agent to "
            "play without it."
        )
    if unknown:
        names = ", ".join(name.rpartition(".")[2] for name in unknown[:8])
        caveats.append(Caveat(f"without {names}", f"{path.name} was trained behind {names}, and plays without it."))
    return Wrappers(hold_steps, stack_size, bounds, tuple(caveats))


def _listed(config: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each wrapper's dotted name and keywords. A key holds one wrapper or a list, each with keywords or without."""
    for listed in filter(None, map(config.get, ("env_wrapper", "vec_env_wrapper"))):
        for entry in listed if isinstance(listed, list) else [listed]:
            for name, keywords in entry.items() if isinstance(entry, Mapping) else [(entry, None)]:
                if not isinstance(name, str) or not isinstance(keywords or {}, Mapping):
                    raise InputError("A wrapper is not a name with keywords. Restore the file that RL Zoo wrote.")
                yield name, keywords or {}


def _action_bounds(keywords: Mapping[str, Any]) -> tuple[Array, Array]:
    def numbers(name: str) -> Array:
        listed = given if isinstance(given := keywords.get(name), list) else [given]
        return np.array([check_number(name, each, -math.inf, math.inf) for each in listed])

    low, high = numbers("min_action"), numbers("max_action")
    with contextlib.suppress(ValueError):
        if (low < high).all():
            return low, high
    raise InputError("min_action is not below max_action. Restore the file that RL Zoo wrote.")


class WrappedPolicy:
    """A policy behind its normaliser and its wrappers. It has a memory only if one of them does."""

    def __init__(
        self, policy: Any, normalise: Callable[[Array], Array] | None, wrappers: Wrappers, info: SceneInfo
    ) -> None:
        self._policy, self._normalise, self._wrappers = policy, normalise, wrappers
        self._scene_actions: Any = info.action_space
        self._own_actions: Any = wrappers.inside(info).action_space
        self._step, self._stack, self._answer = 0, None, None
        if hasattr(policy, "reset") or wrappers.hold_steps > 1 or wrappers.stack_size > 1:
            self.reset = self._reset
            if hasattr(policy, "snapshot") or not hasattr(policy, "reset"):
                self.snapshot, self.restore = self._snapshot, self._restore

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        if self._answer is None or self._step % self._wrappers.hold_steps == 0:
            action, extras = self._policy(self._seen(observation))
            if self._wrappers.action_bounds is not None:
                own, scenes = self._own_actions, self._scene_actions
                action = scenes.low + (action - own.low) / (own.high - own.low) * (scenes.high - scenes.low)
            self._answer = action, extras
        self._step += 1
        return self._answer

    def _seen(self, observation: Any) -> Any:
        if self._normalise is not None:
            observation = self._normalise(np.ravel(observation)).reshape(np.shape(observation))
        if self._wrappers.stack_size == 1:
            return observation
        # `VecFrameStack` lies outside the normaliser, and starts an episode with zeros.
        earlier = np.zeros(len(observation) * self._wrappers.stack_size) if self._stack is None else self._stack
        self._stack = np.concatenate([earlier[len(observation) :], observation])
        return self._stack

    def _reset(self, seed: int) -> None:
        self._step, self._stack, self._answer = 0, None, None
        if hasattr(self._policy, "reset"):
            self._policy.reset(seed)

    def _snapshot(self) -> Any:
        inner = self._policy.snapshot() if hasattr(self._policy, "snapshot") else None
        return self._step, self._stack, self._answer, inner

    def _restore(self, snapshot: Any) -> None:
        self._step, self._stack, self._answer, inner = snapshot
        if inner is not None:
            self._policy.restore(inner)
