"""PHYRE's ball puzzles; see docs/phyre.md. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

_MODULES = (
    "task",
    "bodies",
    "actions",
    "simulation",
    "raster",
    "features",
    "puzzle_file",
    "archive",
    "folds",
    "specs",
    "sweep",
    "maps",
)


def __getattr__(name: str) -> Any:
    # Each module comes after those it imports, so the first that has the name is the one that defines it.
    for module in _MODULES if name in __all__ else ():
        if hasattr(loaded := import_module(f".{module}", __name__), name):
            return getattr(loaded, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
