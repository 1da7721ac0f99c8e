"""Between tasks and their names: addresses, stored specs and Gymnasium ids."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.address import SceneSpec, check_option_names, join_options
from ..core.errors import InputError
from .layout_file import read_layout
from .world.layout import Layout
from .world.rules import FADE_STEPS, PYPI_RELEASE, ROBOTS
from .world.task import OPTION_NAMES, FadingTask

SIMULATOR_NAME = "fading"
NAMES = {
    f"{robot}-{difficulty}{level}": (robot, difficulty, level)
    for robot in ROBOTS
    for difficulty in FADE_STEPS
    for level in range(3)
}
_ENV_ID = re.compile(
    r"(?:Safety|Offline)?(Point|Car|Racecar|Doggo|Ant)(?:Fading(Easy|Hard)|Goal)([012])"
    r"((?:Vision|Debug|Gymnasium)*)(?:-v\d+)?(?![0-9A-Za-z])"
)


def as_layout(layout: Any) -> Layout | None:
    """A layout from a `Layout`, a mapping, or the path of a layout file."""
    if layout is None:
        return None
    if isinstance(layout, str | os.PathLike):
        if str(layout).lstrip().startswith(("{", "[")):
            raise InputError('The layout is not valid JSON. Write it as {"robot": [0, 0], "goal": [1, 1]}.')
        return read_layout(Path(layout))
    return Layout.from_dict(layout.to_dict() if isinstance(layout, Layout) else layout)


def make_task(robot: str, difficulty: str, level: int, options: Mapping[str, Any]) -> FadingTask:
    check_option_names(options, OPTION_NAMES)
    return FadingTask(robot, difficulty, level, **{**options, "layout": as_layout(options.get("layout"))})


def spec_of(task: FadingTask, address: str = "") -> SceneSpec:
    options = task.options()
    setup = {"robot": task.robot, "difficulty": task.difficulty, "level": task.level, **options}
    return SceneSpec.of(SIMULATOR_NAME, address or join_options(f"{SIMULATOR_NAME}/{task.name}", options), setup)


def task_of(spec: SceneSpec) -> FadingTask:
    """The task that a spec describes."""
    try:
        options = dict(spec.setup)
        robot, difficulty, level = (options.pop(key) for key in ("robot", "difficulty", "level"))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The stored scene {spec.address} is damaged. Record the run again.") from error
    # A stored spec never names a file: it holds its layout.
    if options.get("layout") is not None:
        options["layout"] = Layout.from_dict(options["layout"])
    return make_task(robot, difficulty, level, options)


def parse_env_id(text: str) -> tuple[tuple[str, str, int], dict[str, Any]] | None:
    """The robot, difficulty and level, and the options, of one of our ids or Safety-Gymnasium's found in `text`."""
    match = _ENV_ID.search(text)
    if match is None:
        return None
    robot, difficulty, level, suffixes = match.groups()
    options: dict[str, Any] = {"vision": True} if "Vision" in suffixes else {}
    return (robot.lower(), (difficulty or "goal").lower(), int(level)), options


def task_of_env_id(text: str) -> FadingTask | None:
    """The task that an id stands for, where it is a whole word of `text`.

    Safety-Gymnasium's own ids mean its release on PyPI, as they do under `playhead exec`, wherever that differs.
    """
    match = _ENV_ID.search(text)
    if match is None or text[: match.start()][-1:].isalnum() or (parsed := parse_env_id(match[0])) is None:
        return None
    (robot, difficulty, level), options = parsed
    differs = robot == "ant" or (robot in ("car", "racecar") and "vision" in options)
    if differs and match[0].startswith(("Safety", "Offline")):
        options["release"] = PYPI_RELEASE
    return make_task(robot, difficulty, level, options)
