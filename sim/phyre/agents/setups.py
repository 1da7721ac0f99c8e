"""Which tasks and how many actions a setup means, given the options of `playhead train` and `playhead eval`."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from ...core.address import check_number
from ...core.errors import InputError, unknown
from ..tasks.archive import load_official, task_ids
from ..tasks.folds import SETUPS, get_fold
from ..world.task import Task

TABLE_ACTIONS = 1000
MAX_ACTIONS = 100_000
SHARED_OPTIONS = ("actions", "tasks", "split", "engine")
_MAX_UPDATES = 1000
_SPLITS = ("test", "dev")
_VARIANTS = 100


def is_within(setup: str) -> bool:
    return setup.endswith("within_template")


def template_of(task_id: str) -> str:
    return task_id.partition(":")[0]


def action_count(options: Mapping[str, Any], default: int = TABLE_ACTIONS) -> int:
    return check_number("The option actions", options.get("actions", default), 1, MAX_ACTIONS, whole=True)


def update_count(options: Mapping[str, Any]) -> int | None:
    """DQN-O's gradient steps after each task, if the options give them."""
    if "updates" not in options:
        return None
    return check_number("The option updates", options["updates"], 0, _MAX_UPDATES, whole=True)


def split_of(options: Mapping[str, Any]) -> str:
    split = options.get("split", "test")
    if split not in _SPLITS:
        raise unknown("split", str(split), _SPLITS)
    return split


def training_tasks(setup: str, fold: int, options: Mapping[str, Any]) -> list[Task]:
    """Train and dev, or with `split=dev` train alone. `tasks=N` keeps those among each template's first N.

    So all folds and both settings of a tier share one table, whatever N is.
    """
    _check(setup, options)
    parts = get_fold(setup, fold)
    allowed = set(parts.train if split_of(options) == "dev" else parts.train + parts.dev)
    return [load_official(id) for id in _first_of_each(task_ids(SETUPS[setup]), options) if id in allowed]


def scored_tasks(setup: str, fold: int, options: Mapping[str, Any]) -> list[Task]:
    """The test tasks, or with `split=dev` the dev tasks. `tasks=N` keeps the first N of each template."""
    _check(setup, options)
    parts = get_fold(setup, fold)
    ids = parts.dev if split_of(options) == "dev" else parts.test
    return [load_official(id) for id in _first_of_each(list(ids), options)]


def _first_of_each(ids: list[str], options: Mapping[str, Any]) -> list[str]:
    count = check_number("The option tasks", options.get("tasks", _VARIANTS), 1, _VARIANTS, whole=True)
    return [id for _, group in groupby(ids, template_of) for id in list(group)[:count]]


def _check(setup: str, options: Mapping[str, Any]) -> None:
    if setup not in SETUPS:
        raise unknown("PHYRE setup", setup, SETUPS)
    if options.get("engine", "box2d") != "box2d":
        raise InputError(f"Official scores need the engine box2d, not {options['engine']}. Leave that option out.")
