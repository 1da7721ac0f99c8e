"""Gymnasium as scripts for `safety_gymnasium` know it. That package pins version 0.28.

The classes are changed in place, since a script may have imported them before it imports `safety_gymnasium`, or
even be making a vector as it does, with an id such as "safety_gymnasium:SafetyPointGoal1Gymnasium-v0".
"""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate

from ..lacking import lack_error
from .env import SafetyEnv
from .old_wrappers import OneNumber, VectorEnvWrapper, VectorStatistics
from .vector import Wrappers, env_makers, merge_infos
from .wrappers import NormalizeObservation, NormalizeReward, is_vector

# Those of today's wrappers that work on a batch as they are.
_TAKING_BATCHES = ("ClipAction", "TransformObservation", "TransformReward")


@functools.cache
def restore_old_ways() -> None:
    for kind, step in ((SyncVectorEnv, "step"), (AsyncVectorEnv, "step_wait")):
        _replace(kind, "__init__", _start_vector)
        _replace(kind, "_add_info", _add_info)
        _replace(kind, step, _step_vector)
    _replace(gymnasium.wrappers.ClipAction, "__init__", _start_clipping)
    _replace(gymnasium.wrappers.TransformObservation, "__init__", _start_transforming)
    _replace(gymnasium.wrappers.TransformReward, "__init__", _start_transforming_reward)
    _replace(gymnasium.wrappers.RecordEpisodeStatistics, "__init__", _start_statistics)
    _replace(gymnasium.wrappers.RecordEpisodeStatistics, "step", _step_statistics)
    _offer_for_vectors(gymnasium.wrappers.RecordEpisodeStatistics, VectorStatistics)
    _offer_for_vectors(gymnasium.wrappers.NormalizeObservation, NormalizeObservation)
    _offer_for_vectors(gymnasium.wrappers.NormalizeReward, NormalizeReward)
    _replace(gymnasium.Wrapper, "__init__", _start_wrapper)
    _replace(gymnasium.Wrapper, "set_wrapper_attr", _set_on_owner)
    setattr(gymnasium.Wrapper, "__getattr__", _forward)  # noqa: B010
    setattr(gymnasium.vector, "make", _make_vector)  # noqa: B010
    setattr(gymnasium.vector, "VectorEnvWrapper", VectorEnvWrapper)  # noqa: B010
    setattr(SyncVectorEnv, "step_async", lambda envs, actions: vars(envs).update(_held_actions=actions))  # noqa: B010
    setattr(SyncVectorEnv, "step_wait", lambda envs: envs.step(envs._held_actions))  # noqa: B010


def _replace(kind: type, name: str, method: Callable[..., Any]) -> None:
    """`method` is given the one that it replaces, and then that one's arguments."""
    original = getattr(kind, name)
    setattr(kind, name, functools.wraps(original)(lambda *args, **kwargs: method(original, *args, **kwargs)))


def _is_old(envs: Any) -> bool:
    """A script that chooses an `autoreset_mode` was written for today's Gymnasium."""
    return envs.autoreset_mode == AutoresetMode.NEXT_STEP and not getattr(envs, "_has_chosen_mode", False)


def _start_vector(original: Callable[..., None], envs: Any, *args: Any, **kwargs: Any) -> None:
    for name in ("observation_space", "action_space"):  # They are always the environments' own.
        kwargs.pop(name, None)
    envs._has_chosen_mode = "autoreset_mode" in inspect.signature(original).bind(envs, *args, **kwargs).arguments
    original(envs, *args, **kwargs)
    if _is_old(envs):
        envs.metadata = {**envs.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}  # Today's wrappers go by it.
        envs.is_vector_env = True


def _add_info(original: Callable[..., Any], envs: Any, infos: dict[str, Any], info: dict[str, Any], index: int) -> Any:
    if not _is_old(envs):
        return original(envs, infos, info, index)
    vars(envs).setdefault("_last_infos", {})[index] = info
    return merge_infos([(index, info)], envs.num_envs, infos)


def _step_vector(original: Callable[..., Any], envs: Any, *args: Any, **kwargs: Any) -> Any:
    """An environment that ends is reset within that step, with `final_observation` and `final_info` in `info`."""
    observations, rewards, terminated, truncated, infos = original(envs, *args, **kwargs)
    ended = terminated | truncated
    if _is_old(envs) and ended.any():
        finals, by_env = copy.deepcopy(list(iterate(envs.observation_space, observations))), dict(envs._last_infos)
        observations, _ = envs.reset(options={"reset_mask": ended})
        for index in np.flatnonzero(ended).tolist():
            by_env[index] = {**envs._last_infos[index], "final_observation": finals[index], "final_info": by_env[index]}
        infos = merge_infos(by_env.items(), envs.num_envs)
    return observations, rewards, terminated, truncated, infos


def _make_vector(
    id: str,
    num_envs: int = 1,
    asynchronous: bool = True,
    wrappers: Wrappers = None,
    disable_env_checker: bool | None = None,
    **kwargs: Any,
) -> Any:
    make_env = functools.partial(gymnasium.make, id, disable_env_checker=disable_env_checker, **kwargs)
    return (AsyncVectorEnv if asynchronous else SyncVectorEnv)(env_makers(make_env, wrappers, num_envs))


def _start_clipping(original: Callable[..., None], wrapper: Any, env: Any) -> None:
    """Scripts scale their actions by the bounds, which today's wrapper makes infinite."""
    original(wrapper, env)
    wrapper.action_space = env.action_space


def _start_transforming(
    original: Callable[..., None],
    wrapper: Any,
    env: Any,
    func: Any = None,
    observation_space: Any = None,
    f: Any = None,
) -> None:
    original(wrapper, env, f if func is None else func, observation_space)


def _start_transforming_reward(
    original: Callable[..., None], wrapper: Any, env: Any, func: Any = None, f: Any = None
) -> None:
    original(wrapper, env, f if func is None else func)


def _start_statistics(original: Callable[..., None], wrapper: Any, *args: Any, **kwargs: Any) -> None:
    if "deque_size" in kwargs:
        kwargs["buffer_length"] = kwargs.pop("deque_size")
    original(wrapper, *args, **kwargs)


def _step_statistics(original: Callable[..., Any], wrapper: Any, action: Any) -> Any:
    """Each of an episode's figures is an array of one."""
    result = original(wrapper, action)
    if result[2] or result[3]:
        figures = result[4][wrapper._stats_key]
        for key, value in figures.items():
            figures[key] = np.array([value], np.int32 if key == "l" else np.float32).view(OneNumber)
    return result


def _offer_for_vectors(kind: type, stand_in: type) -> None:
    """Making a `kind` around a vector gives a `stand_in`."""

    def new(cls: type, env: Any = None, *args: Any, **kwargs: Any) -> Any:
        return stand_in(env, *args, **kwargs) if cls is kind and is_vector(env) else object.__new__(cls)

    setattr(kind, "__new__", staticmethod(new))  # noqa: B010


def _start_wrapper(original: Callable[..., None], wrapper: Any, env: Any) -> None:
    """A script's own wrapper may lie around a vector. Most of today's would take the batch for one observation."""
    if not is_vector(env):
        return original(wrapper, env)
    nearest = next(kind for kind in type(wrapper).__mro__ if kind.__module__.startswith("gymnasium."))
    if nearest.__module__ != "gymnasium.core" and nearest.__name__ not in _TAKING_BATCHES:
        raise lack_error(f"`{type(wrapper).__name__}` around a vector, only around each of its environments")
    original(wrapper, gymnasium.Env())
    wrapper.env = env


def _forward(wrapper: Any, name: str) -> Any:
    """A wrapper around one of our tasks or a vector passes attributes on, such as `task` or `num_envs`."""
    inner = None if name.startswith("_") or "env" not in vars(wrapper) else wrapper.unwrapped
    if not isinstance(inner, SafetyEnv) and not is_vector(inner):
        raise AttributeError(f"{type(wrapper).__name__!r} object has no attribute {name!r}")
    return getattr(wrapper.env, name)


def _set_on_owner(original: Callable[..., Any], wrapper: Any, name: str, value: Any, **options: Any) -> Any:
    """Gymnasium looks for the owner with `hasattr`, which a wrapper that passes the attribute on would satisfy."""
    is_passed_on = name not in dir(wrapper) and hasattr(wrapper, name)
    if is_passed_on:
        return wrapper.env.set_wrapper_attr(name, value, **options)
    return original(wrapper, name, value, **options)
