"""How a live environment was made, as far as it tells, and putting Gymnasium's wrappers around a new one again."""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from .starts import as_json

WRAPPERS_KEYWORD = "gymnasium_wrappers"
NO_TIME_LIMIT = 10**9

_WRAPPER_PACKAGES = ("gymnasium", "safety_gymnasium", "stable_baselines3", "playhead")
# These change no observation, action, reward or ending within an episode.
_WATCHING_WRAPPERS = (
    *("OrderEnforcing", "PassiveEnvChecker", "SafePassiveEnvChecker", "SafetyGymnasium2Gymnasium", "Autoreset"),
    *("Monitor", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "HumanRendering", "Record"),
)
_TIME_LIMITS = ("TimeLimit", "SafeTimeLimit")
# Gymnasium's wrappers that take only plain arguments, and carry nothing from one episode to the next.
_REPEATABLE_WRAPPERS = (
    *("ClipAction", "RescaleAction", "StickyAction", "ClipReward", "TimeLimit"),
    *("FlattenObservation", "FilterObservation", "RescaleObservation", "ReshapeObservation", "DelayObservation"),
    *("FrameStackObservation", "FrameStack", "TimeAwareObservation", "MaxAndSkipObservation"),
)
_BY_FACTORY = "play it with `playhead run gym/MODULE:FACTORY`, where FACTORY is a function that makes it"


def wrappers_of(env: Any) -> Iterator[Any]:
    """An environment's wrappers, from the outermost inwards."""
    inner = getattr(env, "unwrapped", env)
    while env is not inner and hasattr(env, "env"):
        yield env
        env = env.env


def origin_of(env: Any) -> dict[str, Any]:
    """What it takes to make an environment again, as JSON. `gym/recorded.py` names each entry."""
    inner = getattr(env, "unwrapped", env)
    spec = getattr(inner, "spec", None)
    origin: dict[str, Any] = {"name": getattr(spec, "id", type(inner).__name__), "python": sys.executable}
    try:
        if getattr(spec, "entry_point", None) is None:
            raise _UnknownOriginError(f"it was made without `gymnasium.make`. Make it with that, or {_BY_FACTORY}")
        origin.update(_entry_of(spec))
        origin.update(_keywords_of(spec))
        origin.update(_wrapping_of(env))
    except _UnknownOriginError as error:
        origin["obstacle"] = str(error)
    return origin


def wrapped_again(env: Any, wrappers: Sequence[Any]) -> Any:
    """A new environment inside the wrappers that `origin_of` has listed, each as its name and its keywords."""
    for name, keywords in wrappers:
        if name not in _REPEATABLE_WRAPPERS:
            raise ValueError(f"{WRAPPERS_KEYWORD} names {name!r}. Choose among {', '.join(_REPEATABLE_WRAPPERS)}")
        if isinstance(keywords.get("shape"), list):
            keywords = {**keywords, "shape": tuple(keywords["shape"])}
        env = getattr(importlib.import_module("gymnasium.wrappers"), name)(env, **keywords)
    return env


class _UnknownOriginError(Exception):
    """Its text says why an environment cannot be made again, and what to do."""


def _entry_of(spec: Any) -> dict[str, Any]:
    """The class or function that made an environment, and the folder from which its module is imported."""
    entry_point = spec.entry_point
    if not isinstance(entry_point, str):
        entry_point = f"{getattr(entry_point, '__module__', '')}:{getattr(entry_point, '__qualname__', '<')}"
    module_name = entry_point.partition(":")[0]
    if module_name in ("__main__", "__mp_main__") or "<" in entry_point:
        raise _UnknownOriginError(
            "it is defined in the script itself, or inside a function. Move it to a module, and record again"
        )
    top = sys.modules.get(module_name.partition(".")[0])
    path = next(iter(getattr(top, "__path__", ())), None) or getattr(top, "__file__", None) or os.curdir
    folder = os.path.dirname(os.path.abspath(path))  # noqa: PTH100, PTH120
    return {"entry_point": entry_point, "folder": "" if folder.endswith("-packages") else folder}


def _keywords_of(spec: Any) -> dict[str, Any]:
    """The keywords that an environment was made with, and which of them and what limit its id stands for."""
    registered = getattr(sys.modules.get("gymnasium"), "registry", {}).get(spec.id)
    implied = getattr(registered, "kwargs", {})
    keywords, implied_names = {}, []
    for name, value in spec.kwargs.items():
        if name == "render_mode":
            continue
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if name == "xml_file" and str(value).startswith((".", "~")):
            value = os.path.abspath(os.path.expanduser(value))  # noqa: PTH100, PTH111
        text = as_json(value)
        if not text:
            raise _UnknownOriginError(
                f"its keyword {name} cannot be stored. Give only finite numbers, text and lists, or {_BY_FACTORY}"
            )
        keywords[name] = json.loads(text)
        if name in implied and as_json(implied[name]) == text:
            implied_names.append(name)
    return {
        "keywords": keywords,
        "implied_names": implied_names,
        "implied_steps": getattr(registered, "max_episode_steps", None) or NO_TIME_LIMIT,
    }


def _wrapping_of(env: Any) -> dict[str, Any]:
    """The time limit of the environment itself, and the wrappers around that which change its episodes."""
    max_steps, listed = NO_TIME_LIMIT, []
    for wrapper in reversed(list(wrappers_of(env))):
        name, package = type(wrapper).__name__, type(wrapper).__module__.partition(".")[0]
        is_known = package in _WRAPPER_PACKAGES
        keywords = as_json(getattr(wrapper, "_saved_kwargs", None))
        if is_known and name in _WATCHING_WRAPPERS:
            continue
        if is_known and name in _TIME_LIMITS and not listed:
            max_steps = min(max_steps, int(wrapper._max_episode_steps))
        elif package == "gymnasium" and name in _REPEATABLE_WRAPPERS and keywords.startswith("{"):
            listed.append([name, json.loads(keywords)])
        else:
            raise _UnknownOriginError(
                f"Playhead cannot rebuild its wrapper {name}. Record inside that wrapper, or {_BY_FACTORY}"
            )
    return {"max_steps": max_steps, "wrappers": listed}
