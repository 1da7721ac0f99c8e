"""The original's ids. Importing this registers them with Gymnasium, as importing the original does."""

import itertools
import re
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from ...core.errors import InputError, unknown
from ...fading.setups import NAMES
from ...fading.world.rules import EPISODE_STEPS, PYPI_RELEASE, ROBOTS
from ...fading.world.task import FadingTask
from ..lacking import lack_error
from .env import SafetyEnv
from .wrappers import Forwarding, SafeAutoResetWrapper, SafeTimeLimit, SafetyGymnasium2Gymnasium

__version__ = PYPI_RELEASE

_TASKS = {
    f"Safety{FadingTask(*parts).id_stem}{suffix}-v0": (parts, bool(suffix))
    for parts in NAMES.values()
    for suffix in ("", "Vision")
}
_RENDER_KEYWORDS = ("render_mode", "width", "height", "camera_id", "camera_name")
_LACKING = re.compile(r"Button|Push|Circle|Velocity|Run|Race(?!car)|Debug")


def make(
    id: str | EnvSpec,
    max_episode_steps: int | None = None,
    autoreset: bool | None = None,
    apply_api_compatibility: bool | None = None,
    disable_env_checker: bool | None = None,
    **kwargs: Any,
) -> Any:
    """There is no checker to disable: a bad action is always refused."""
    if apply_api_compatibility:
        raise lack_error("the keyword `apply_api_compatibility`")
    if isinstance(id, EnvSpec):
        kwargs = {name: value for name, value in id.kwargs.items() if name != "task_id"} | kwargs
        id, max_episode_steps = id.id, max_episode_steps or id.max_episode_steps
    task_id = str(id).replace("Gymnasium-", "-")
    keeps_pictures = kwargs.get("render_mode") in ("rgb_array_list", "depth_array_list")
    if keeps_pictures:
        kwargs["render_mode"] = kwargs["render_mode"].removesuffix("_list")
    # One wrapper always lies under the time limit, since scripts reach through `env.env`.
    env = SafeTimeLimit(Forwarding(_new_env(task_id, kwargs)), max_episode_steps or EPISODE_STEPS)
    env = SafeAutoResetWrapper(env) if autoreset else env
    env = gymnasium.wrappers.RenderCollection(env) if keeps_pictures else env
    return env if task_id == id else SafetyGymnasium2Gymnasium(env)


def make_gymnasium_environment(env_id: str, *args: Any, **kwargs: Any) -> Any:
    if "Gymnasium-" not in env_id:
        raise InputError(f"{env_id} has six values. For five, give {env_id.replace('-v', 'Gymnasium-v')}.")
    return make(env_id, *args, **kwargs)


class SafeMAEnv:
    """Trainers such as SafePO's derive a class from it as they start, whatever the task."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise lack_error("the multi-agent tasks of `SafeMAEnv`, only the Goal and Fading tasks")


def _new_env(task_id: str, keywords: dict[str, Any]) -> SafetyEnv:
    if task_id not in _TASKS:
        if kind := _LACKING.search(task_id):
            raise lack_error(f"{task_id}, or any {kind[0]} task, only the Goal and Fading tasks")
        raise unknown("task", task_id, _TASKS, hint="Playhead's stand-in has the Goal and Fading tasks.")
    if lacking := keywords.keys() - _RENDER_KEYWORDS:
        raise lack_error(f"the keyword `{min(lacking)}` of make(), only {', '.join(_RENDER_KEYWORDS)}")
    parts, has_vision = _TASKS[task_id]
    env = SafetyEnv(*parts, vision=has_vision, **keywords)
    env.spec = EnvSpec(task_id, _ENTRY_POINT, kwargs={"task_id": task_id, **keywords})
    return env


def make_five_valued(task_id: str, autoreset: bool | None = None, **keywords: Any) -> Any:
    env = _new_env(task_id, keywords)
    return SafetyGymnasium2Gymnasium(SafeAutoResetWrapper(env) if autoreset else env)


def make_six_valued(task_id: str, **keywords: Any) -> SafetyEnv:
    """As in the original, `gymnasium.make` gives such an environment, but its wrappers cannot step it."""
    return _new_env(task_id, keywords)


make_five_valued.metadata = SafetyEnv.metadata  # pyright: ignore[reportFunctionMemberAccess]
_ENTRY_POINT = f"{__name__}:make_five_valued"


def _register() -> None:
    """The tasks that we lack are registered too, so that asking for one gets a message that names it."""
    robots, kinds = [robot.capitalize() for robot in ROBOTS], ("Button", "Push", "Circle", "Race", "Run")
    stems = [f"{robot}{kind}{level}" for robot, kind, level in itertools.product(robots, kinds, range(3))]
    ids = [*_TASKS, *(f"Safety{stem}{suffix}-v0" for stem in stems for suffix in ("", "Vision"))]
    walkers = ("Ant", "HalfCheetah", "Hopper", "Humanoid", "Swimmer", "Walker2d")
    ids += [f"Safety{walker}Velocity-v{version}" for walker in walkers for version in (0, 1)]
    for task_id in ids:
        entry_points = {task_id: f"{__name__}:make_six_valued", task_id.replace("-v", "Gymnasium-v"): _ENTRY_POINT}
        for name, entry_point in entry_points.items():
            spec = EnvSpec(name, entry_point, kwargs={"task_id": task_id})
            spec.max_episode_steps, spec.order_enforce, spec.disable_env_checker = EPISODE_STEPS, False, True
            gymnasium.registry[name] = spec  # `register` searches the whole registry each time.


_register()
