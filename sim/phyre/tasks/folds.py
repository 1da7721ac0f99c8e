"""PHYRE's four evaluation setups, and their ten folds."""

import hashlib
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ..world.task import Tier
from .archive import task_ids

SETUPS: dict[str, Tier] = {
    "ball_within_template": "ball",
    "ball_cross_template": "ball",
    "two_balls_within_template": "two_balls",
    "two_balls_cross_template": "two_balls",
}
FOLDS = 10


class Fold(NamedTuple):
    """Sorted task ids. Tune on train against dev; score train + dev against test."""

    train: tuple[str, ...]
    dev: tuple[str, ...]
    test: tuple[str, ...]


def _split(names: Iterable[str], salt: str) -> tuple[list[str], list[str]]:
    """Four fifths and one fifth."""
    ordered = sorted(names, key=lambda name: hashlib.md5((name + salt).encode(), usedforsecurity=False).hexdigest())
    cut = len(ordered) * 4 // 5
    return ordered[:cut], ordered[cut:]


def get_fold(setup: str, fold: int, ids: Iterable[str] | None = None) -> Fold:
    """One fold of the official tasks, or of other `ids` of the form template:variant, split by the same rule."""
    if setup not in SETUPS:
        raise InputError(f"unknown setup {setup!r}; use one of {', '.join(SETUPS)}")
    if not isinstance(fold, int | np.integer) or not 0 <= fold < FOLDS:
        raise InputError(f"there is no fold {fold!r}; use 0 to {FOLDS - 1}")
    return split_by_seed(setup, fold, task_ids(SETUPS[setup]) if ids is None else ids)


def split_by_seed(setup: str, fold: int, ids: Iterable[str]) -> Fold:
    """The rule holds for any number, though the benchmark has ten."""
    ordered = sorted(ids)
    templates = {name: list(group) for name, group in groupby(ordered, lambda id: id.partition(":")[0])}
    # Both tiers use the salts of the first.
    if setup.endswith("cross_template"):
        rest, test = _split(templates, f"ball_cross_template_half_{fold}")
        names = (*_split(rest, f"dev_ball_cross_template_half_{fold}"), test)
        parts = [[id for name in part for id in templates[name]] for part in names]
    else:
        halves = [_split(group, f"ball_online_ind_tasks{fold}") for group in templates.values()]
        pooled = (id for rest, _ in halves for id in rest)
        parts = [*_split(pooled, f"make_dev{fold}"), [id for _, test in halves for id in test]]
    return Fold(*(tuple(sorted(part)) for part in parts))
