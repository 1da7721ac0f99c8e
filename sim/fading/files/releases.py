"""Which release's Ant played an episode whose file does not say. One is 3,000 times as heavy as the other."""

from typing import Any

import numpy as np

from ...core.columns import Array
from ..setups import task_of_env_id
from ..world.physics import FadingWorld
from ..world.rules import PYPI_RELEASE
from ..world.task import FadingTask
from .sources import LoggedEpisode

_STEPS = 5  # Enough for the two to part, and too few for MuJoCo's versions to.


def lacks_release(task: FadingTask, episode: LoggedEpisode) -> bool:
    keywords = episode.meta.get("env_kwargs")
    is_named = episode.meta.get("safety_gymnasium") or (isinstance(keywords, dict) and "release" in keywords)
    return task.robot == "ant" and task.release != PYPI_RELEASE and not is_named


def is_light_ant(heavy: FadingWorld, light: FadingWorld, episode: LoggedEpisode, actions: Array) -> bool:
    """Whether PyPI's Ant is the nearer to the file's first steps, or if it has none, the one that its id stands for.

    Both worlds stand at the episode's start.
    """
    heavy_error, light_error = (_error(world, episode, actions) for world in (heavy, light))
    if heavy_error != light_error:
        return light_error < heavy_error
    by_id = task_of_env_id(str(episode.meta.get("env_id") or ""))
    return by_id is not None and by_id.release == PYPI_RELEASE


def _error(world: FadingWorld, episode: LoggedEpisode, actions: Array) -> float:
    """How far a replay's first steps are from the best record that the file has of them."""
    name = next((name for name in ("qpos", "obs", "reward") if name in episode.arrays), None)
    if name is None:
        return 0.0
    width = {"qpos": (world.model.nq,), "obs": (len(world.observe()),), "reward": ()}[name]
    recorded: Any = episode.get(name, None, *width)
    if name == "qpos" and len(recorded):
        world.qpos[:] = recorded[0]
    error = 0.0
    for action, theirs in zip(actions[:_STEPS], recorded if name == "reward" else recorded[1:], strict=False):
        reward = world.step(action).reward
        ours = {"qpos": world.qpos, "obs": world.observe(), "reward": reward}[name]
        error += float((np.abs(ours - theirs) / (1 + np.abs(theirs))).sum())
    return error
