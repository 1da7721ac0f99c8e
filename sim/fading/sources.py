"""Other people's arrays: which task they belong to, and their episodes, checked and under one set of names."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core import registry
from ..core.columns import Array, Arrays
from ..core.errors import InputError
from ..core.sources import ArraySource
from .rules import LIDAR_BINS, PYPI_RELEASE
from .setups import SIMULATOR_NAME, make_task, parse_env_id, task_of
from .task import OPTION_NAMES, Task

_OTHER_NAMES = {
    "observations": "obs",
    "next_observations": "next_obs",
    "actions": "action",
    "rewards": "reward",
    "costs": "cost",
    "terminals": "terminated",
    "terminations": "terminated",
    "timeouts": "truncated",
    "truncations": "truncated",
}
# By the number of actions and the length of an observation without its lidars.
_ROBOTS_BY_WIDTHS = {(2, 12): "point", (2, 24): "car", (12, 56): "doggo", (8, 40): "ant"}
_LARGEST_VALUE = 1e9


@dataclass(frozen=True, eq=False)
class Episode:
    """One episode's arrays. `place` opens each message about it."""

    place: str
    arrays: Arrays
    meta: Mapping[str, Any]

    def error(self, text: str) -> InputError:
        return InputError(f"{self.place}: {text}")

    def get(self, name: str, *shape: int | None) -> Array | None:
        """An array as finite floats, if the episode has it. None in `shape` stands for any length."""
        if name not in self.arrays:
            return None
        values = self.arrays[name]
        if values.dtype.kind not in "biuf":
            raise self.error(f"{name} holds {values.dtype}, not numbers. Save it as floats.")
        if len(shape) == 1 and values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if len(shape) == 2 and shape[0] is None and values.size == 0:
            values = values.reshape(0, shape[1] or 0)
        if values.ndim != len(shape) or any(
            want not in (None, has) for want, has in zip(shape, values.shape, strict=True)
        ):
            wanted = " x ".join("n" if length is None else str(length) for length in shape)
            raise self.error(
                f"{name} has shape {values.shape}, where this task needs {wanted}. "
                "Check the task's id, and that states and observations have one row more than actions."
            )
        values = values.astype(np.float64)
        faulty = np.argwhere(~(np.abs(values) < _LARGEST_VALUE))
        if len(faulty):
            raise self.error(f"{name} is {values[tuple(faulty[0])]} in row {faulty[0][0]}. Give finite numbers.")
        return values


def _renamed(source: ArraySource) -> dict[str, Array]:
    return {_OTHER_NAMES.get(name, name): np.asarray(values) for name, values in source.arrays.items()}


def recognises(source: ArraySource) -> bool:
    arrays, env_id = _renamed(source), source.meta.get("env_id")
    if isinstance(env_id, str) and env_id:
        return parse_env_id(env_id) is not None or env_id.startswith("Safety")
    if source.address:
        return registry.resolve(source.address).simulator == SIMULATOR_NAME
    return "layout_agent" in arrays or {"action", "qpos"} <= set(arrays) or {"action", "obs", "cost"} <= set(arrays)


def find_task(source: ArraySource) -> tuple[Task, bool]:
    """The task that the file names, or the user did. If neither did, a guess from its observations, and True."""
    meta, env_id = source.meta, source.meta.get("env_id")
    if not env_id and source.address:
        return task_of(registry.resolve(source.address)), False
    parsed = parse_env_id(str(env_id or Path(source.name).name))
    if parsed is None and env_id:
        raise InputError(
            f"{source.name}: {env_id!r:.80} is not a Fading or Goal task. Give an id such as SafetyPointGoal1-v0."
        )
    parts, options = parsed or _guess_task(source)
    keywords = meta.get("env_kwargs")
    if isinstance(keywords, Mapping):
        options |= {name: value for name, value in keywords.items() if name in OPTION_NAMES}
    if isinstance(options.get("layout"), str):
        raise InputError(f"{source.name}: its layout is the name of another file. Put the layout itself in env_kwargs.")
    if str(meta.get("safety_gymnasium", "")).startswith(("0.", "1.0")):
        options["release"] = PYPI_RELEASE
    try:
        return make_task(*parts, options), parsed is None
    except InputError as error:
        raise InputError(f"{source.name}: env_kwargs: {error}") from error


def _guess_task(source: ArraySource) -> tuple[tuple[str, str, int], dict[str, Any]]:
    """Data sets of the Goal tasks name their task only in their file name, which may have changed."""
    arrays = _renamed(source)
    obs, action = (arrays.get(name, np.empty(0)) for name in ("obs", "action"))
    if "next_obs" in arrays and obs.ndim == action.ndim == 2 and obs.dtype.kind == "f":
        for lidars in (1, 3):
            robot = _ROBOTS_BY_WIDTHS.get((action.shape[1], obs.shape[1] - lidars * LIDAR_BINS))
            if robot is None:
                continue
            # Point cannot roll or pitch, and level 1's single vase lights three bins at most.
            if robot == "point" and np.abs(obs[:, 6:8]).max(initial=0) > 1e-6:
                robot = "racecar"
            level = 0 if lidars == 1 else 2 if np.count_nonzero(obs[:, -LIDAR_BINS:], axis=1).max(initial=0) > 3 else 1
            return (robot, "easy", level), {"fade_steps": 0}
    raise InputError(
        f'{source.name} names no task. Add a meta entry such as {{"env_id": "SafetyPointGoal1-v0"}}, '
        "or put that id in the file's name."
    )


def episodes(source: ArraySource) -> Iterator[Episode]:
    """The file's one episode or, where it lays transitions end to end, each of them."""
    arrays = _renamed(source)
    if "action" not in arrays:
        raise InputError(f"{source.name} has no array named action. Add it, with a row for each step.")
    whole = Episode(source.name, arrays, source.meta)
    if "next_obs" not in arrays:
        yield whole
        return
    count = len(np.atleast_1d(arrays["action"]))
    obs, next_obs = arrays.get("obs"), arrays["next_obs"]
    if obs is None or obs.ndim != 2 or obs.shape != next_obs.shape or len(obs) != count or not count:
        raise whole.error(f"its observations and next observations must each have a row for all {count} actions.")
    by_step = {name: whole.get(name, count) for name in ("reward", "cost", "terminated", "truncated", "done")}
    by_step = {name: values for name, values in by_step.items() if values is not None}
    # An episode that was cut short has no flag, but its last observation is not the next one's first.
    ends = np.append((obs[1:] != next_obs[:-1]).any(axis=1), True)
    for name in ("terminated", "truncated", "done"):
        ends |= by_step.get(name, 0) != 0
    edges = [0, *(np.flatnonzero(ends) + 1).tolist()]
    for number, (start, stop) in enumerate(itertools.pairwise(edges)):
        rows = {name: values[start:stop] for name, values in (*by_step.items(), ("action", arrays["action"]))}
        rows["obs"] = np.concatenate([obs[start : start + 1], next_obs[start:stop]])
        yield Episode(f"{source.name}, episode {number} (from row {start})", rows, {**source.meta, "seed": None})
