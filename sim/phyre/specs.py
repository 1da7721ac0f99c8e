"""From names to tasks, and between tasks and the specs that runs store."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..core.address import SceneSpec, join_options
from ..core.errors import InputError, unknown
from ..registry import is_file
from .tasks.archive import load_official
from .tasks.puzzle_file import from_json, load_puzzle, to_json
from .world.task import ENGINES, Engine, Task

NAME = "phyre"
ENV_IDS = {"ball": "playhead/Phyre-B-v0", "two_balls": "playhead/Phyre-2B-v0"}
TIER_TAGS = {"ball": "one ball", "two_balls": "two balls"}
_OFFICIAL_ID = re.compile(r"\d{5}:\d{3}")


def is_official(name: str) -> bool:
    return _OFFICIAL_ID.fullmatch(name) is not None


def check_engine(engine: object) -> Engine | None:
    if engine is not None and engine not in ENGINES:
        raise unknown("engine", str(engine), ENGINES)
    return engine  # pyright: ignore[reportReturnType]


def find_task(name: str | Path) -> tuple[Task, str]:
    """A task on its own engine, and its address."""
    if not isinstance(name, str | Path):
        raise InputError(f"The task is {name!r:.60}. Give an id such as '00000:000', or the path of a puzzle file.")
    text = str(name)
    if is_file(text) or text.endswith(".json"):
        return load_puzzle(text), text
    task_id = text.removeprefix(f"{NAME}/")
    if re.fullmatch(r"\d+(:\d*)?", task_id):
        return load_official(task_id), f"{NAME}/{task_id}"
    from .puzzles.collection import entries, load

    if (task := load(task_id)) is None:
        raise unknown("task", task_id, [entry.address.removeprefix(f"{NAME}/") for entry in entries()])
    return task, f"{NAME}/{task_id}"


def load_task(name: str | Path, *, engine: str | None = None) -> Task:
    """An official task ("00000:000"), a built-in puzzle ("lever:003") or a puzzle file, on any engine."""
    task, _ = find_task(name)
    return replace(task, engine=check_engine(engine) or task.engine)


def spec_of(task: Task, address: str | None = None, *, engine: str | None = None) -> SceneSpec:
    """The spec of a task, with its geometry, so that it opens anywhere. Another `engine` is a labelled departure."""
    address = address or f"{NAME}/{task.id}"
    own = "box2d" if is_official(address.removeprefix(f"{NAME}/")) else task.engine
    chosen = check_engine(engine) or task.engine
    setup = {"task": to_json(replace(task, engine=chosen))}
    if chosen == own:
        return SceneSpec.of(NAME, address, setup)
    return SceneSpec.of(NAME, join_options(address, {"engine": chosen}), {**setup, "own_engine": own})


def with_task(spec: SceneSpec, task: Task) -> SceneSpec:
    """The same address with changed geometry, for an experiment. Its runs are to be labelled."""
    return SceneSpec.of(NAME, spec.address, {**spec.setup, "task": to_json(task)})


def official_spec(task_id: str, engine: str | None = None) -> SceneSpec:
    return spec_of(load_official(task_id), engine=engine)


@lru_cache(maxsize=256)
def task_of(spec: SceneSpec) -> Task:
    """The task that a spec holds."""
    try:
        document = spec.setup["task"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"The stored scene {spec.address} holds no PHYRE task. The file may be damaged.") from None
    return from_json(document, f"The stored scene {spec.address}")
