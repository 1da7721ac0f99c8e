"""Other people's arrays: which task they belong to, and whether an episode's have the right shapes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ... import registry
from ...core.columns import Array, Arrays
from ...core.errors import InputError, at_place
from ...core.sources import ArraySource
from ...exchange.read.episodes import stored_names
from ..setups import SIMULATOR_NAME, make_task, parse_env_id, task_of
from ..world.rules import LIDAR_BINS, LIDAR_RANGE, PYPI_RELEASE, SUBSTEPS
from ..world.task import OPTION_NAMES, FadingTask

# Any id of Safety-Gymnasium's or Bullet-Safety-Gym's, and the names that DSRL gives their data sets.
_ANY_TASK = re.compile(
    r"(?:Safety|Offline)[A-Z][0-9A-Za-z]*-v[0-9]+|(?:Point|Car|Racecar|Doggo|Ant)[A-Z][A-Za-z]+[012]"
)
# The settings that the recorder saves, as the original has them.
_STOCK_SETTINGS = {
    **{"goal.reward_goal": 1, "goal.reward_distance": 1, "hazards.cost": 1, "action_noise": 0},
    **{"vases.size": 0.1, "vases.density": 0.001, "vases.displace_cost": 0},
    **{"lidar_conf.num_bins": LIDAR_BINS, "lidar_conf.max_dist": LIDAR_RANGE, "lidar_conf.type": "pseudo"},
    **{"cost_conf.constrain_indicator": True, "reward_conf.reward_orientation": False},
    **{"mechanism_conf.continue_goal": True, "sim_conf.frameskip_binom_n": SUBSTEPS, "sim_conf.frameskip_binom_p": 1},
}
_SIZE_SETTINGS = {"goal": "goal.size", "hazard": "hazards.size"}
_LARGEST_VALUE = 1e9


@dataclass(frozen=True, eq=False)
class LoggedEpisode:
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


def recognises(source: ArraySource) -> bool:
    names, env_id = stored_names(source).keys(), str(source.meta.get("env_id") or "")
    if source.address and parse_env_id(env_id) is None:
        return registry.resolve(source.address).simulator == SIMULATOR_NAME
    if env_id:
        return parse_env_id(env_id) is not None or env_id.startswith("Safety")
    has_states = "action" in names and ("qpos" in names or {"obs", "cost"} <= names or _id_in_path(source.name))
    return "layout_agent" in names or bool(has_states)


def _id_in_path(name: str) -> str:
    """The task's id in a file's name, or else a whole id in the name of one of the folders just above it."""
    path = Path(name).absolute()
    if parse_env_id(path.name) is not None:
        return path.name
    for part in (path.name, *(folder.name for folder in list(path.parents)[:3])):
        if (found := _ANY_TASK.search(part)) and (part == path.name or "-v" in found[0]):
            return found[0]
    return ""


def changed_settings(meta: Mapping[str, Any]) -> list[str]:
    """The recorded settings of the original that differ from its own, and that we have no option for."""
    settings = meta["settings"] if isinstance(meta.get("settings"), Mapping) else {}
    return [
        f"{key}={settings[key]!r:.20}" for key, stock in _STOCK_SETTINGS.items() if settings.get(key, stock) != stock
    ]


def find_task(source: ArraySource) -> FadingTask:
    """The task that the file names, or the user did. Widths cannot tell it: other tasks' observations are as wide."""
    meta, env_id = source.meta, str(source.meta.get("env_id") or "")
    if source.address and parse_env_id(env_id) is None:
        return task_of(registry.resolve(source.address))
    remedy = "Give it with --scene, such as --scene fading/point-goal1 for SafetyPointGoal1-v0"
    if not (env_id := env_id or _id_in_path(source.name)):
        raise InputError(f"{source.name} names no task. {remedy}, or put that id in the file's name.")
    if (parsed := parse_env_id(env_id)) is None:
        raise InputError(
            f"{source.name}: {env_id!r:.80} is not a Fading or Goal task, and Playhead has no other. "
            f"Is it one under another name? {remedy}."
        )
    parts, options = parsed
    if isinstance(settings := meta.get("settings"), Mapping):
        options |= {f"{kind}_size": settings[key] for kind, key in _SIZE_SETTINGS.items() if key in settings}
    keywords = meta.get("env_kwargs")
    if isinstance(keywords, Mapping):
        options |= {name: value for name, value in keywords.items() if name in OPTION_NAMES}
    if isinstance(options.get("layout"), str):
        raise InputError(f"{source.name}: its layout is the name of another file. Put the layout itself in env_kwargs.")
    if str(meta.get("safety_gymnasium", "")).startswith(("0.", "1.0")):
        options["release"] = PYPI_RELEASE
    with at_place(f"{source.name}: env_kwargs"):
        return make_task(*parts, options)
