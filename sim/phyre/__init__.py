"""PHYRE's ball puzzles. See docs/phyre.md."""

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
