"""PHYRE's ball puzzles; see docs/phyre.md. Each name is imported when it is first used."""

from typing import TYPE_CHECKING

from ..core.lazy import lazy_names

if TYPE_CHECKING:
    from .actions import Ball, default_actions, place, to_action
    from .archive import task_ids
    from .bodies import ball, bar, jar, polygon, standing_sticks
    from .features import object_features
    from .folds import auccess, get_fold
    from .maps import solution_map
    from .puzzle_file import save_puzzle
    from .raster import frames, observe
    from .simulation import simulate
    from .specs import load_task
    from .sweep import verdicts
    from .task import Task

__all__ = [
    "Ball",
    "Task",
    "auccess",
    "ball",
    "bar",
    "default_actions",
    "frames",
    "get_fold",
    "jar",
    "load_task",
    "object_features",
    "observe",
    "place",
    "polygon",
    "save_puzzle",
    "simulate",
    "solution_map",
    "standing_sticks",
    "task_ids",
    "to_action",
    "verdicts",
]

__getattr__ = lazy_names(
    __name__,
    {
        ".actions": "Ball default_actions place to_action",
        ".archive": "task_ids",
        ".bodies": "ball bar jar polygon standing_sticks",
        ".features": "object_features",
        ".folds": "auccess get_fold",
        ".maps": "solution_map",
        ".puzzle_file": "save_puzzle",
        ".raster": "frames observe",
        ".simulation": "simulate",
        ".specs": "load_task",
        ".sweep": "verdicts",
        ".task": "Task",
    },
)
