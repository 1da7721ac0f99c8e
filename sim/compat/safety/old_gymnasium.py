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

from .env import SafetyEnv
from .vector import Wrappers, env_makers, merge_infos


@functools.cache
def restore_old_ways() -> None:
    for kind, step in ((SyncVectorEnv, "step"), (AsyncVectorEnv, "step_wait")):
        _replace(kind, "__init__", _start_vector)
        _replace(kind, "_add_info", _add_info)
        _replace(kind, step, _step_vector)
    _replace(gymnasium.wrappers.ClipAction, "__init__", _start_clipping)
    _replace(gymnasium.wrappers.TransformObservation, "__init__", _start_transforming)
    _replace(gymnasium.Wrapper, "set_wrapper_attr", _set_on_owner)
    setattr(gymnasium.Wrapper, "__getattr__", _forward)  # noqa: B010
    setattr(gymnasium.vector, "make", _make_vector)  # noqa: B010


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
    original: Callable[..., None], wrapper: Any, env: Any, func: Any, observation_space: Any = None
) -> None:
    original(wrapper, env, func, observation_space)


def _forward(wrapper: Any, name: str) -> Any:
    """A wrapper around one of our tasks passes attributes on, such as `task`."""
    if name.startswith("_") or "env" not in vars(wrapper) or not isinstance(wrapper.unwrapped, SafetyEnv):
        raise AttributeError(f"{type(wrapper).__name__!r} object has no attribute {name!r}")
    return getattr(wrapper.env, name)


def _set_on_owner(original: Callable[..., Any], wrapper: Any, name: str, value: Any, **options: Any) -> Any:
    """Gymnasium looks for the owner with `hasattr`, which a wrapper that passes the attribute on would satisfy."""
    is_passed_on = name not in dir(wrapper) and hasattr(wrapper, name)
    if is_passed_on:
        return wrapper.env.set_wrapper_attr(name, value, **options)
    return original(wrapper, name, value, **options)
