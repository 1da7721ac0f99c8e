"""The outcomes of the 100,000 default actions. The original downloads them; ours are simulated when asked for."""

import sys
import time
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...core.address import check_number
from ...core.progress import Progress, finish
from ...jobs import core_count
from ...phyre.learning.store import known_counts, read_rows, store_path
from ...phyre.learning.table import outcome_table
from ...phyre.tasks import archive
from ...phyre.world.actions import default_actions
from ...phyre.world.simulation import INVALID as INVALID, NOT_SOLVED as NOT_SOLVED, SOLVED as SOLVED
from ...phyre.world.task import TIERS
from ..lacking import NamesWhatItLacks, lack_error
from .simulator import check_task_ids, check_tier, load_task

ACTION_SEED = 42
DEFAULT_NUM_ACTIONS = 100_000
_ACTION_S = {"ball": 0.0002, "two_balls": 0.00035}  # Of one core, roughly, invalid actions included.
_REPORT_EVERY_S = 5.0


@cache
def get_default_100k_cache(tier: str) -> "SimulationCache":
    check_tier(tier)
    return SimulationCache(tier)


class SimulationCache(NamesWhatItLacks):
    def __init__(self, tier: str) -> None:
        if tier not in TIERS:
            raise lack_error(f"a SimulationCache of the folder {tier}, only get_default_100k_cache(tier)")
        self._tier = tier
        self._walked_ids: set[str] = set()

    def __len__(self) -> int:
        return DEFAULT_NUM_ACTIONS

    @cached_property
    def action_array(self) -> np.ndarray:
        return default_actions(self._tier, DEFAULT_NUM_ACTIONS, seed=ACTION_SEED)

    @cached_property
    def task_ids(self) -> frozenset[str]:
        return frozenset(archive.task_ids(self._tier))

    def load_simulation_states(self, task_id: str) -> np.ndarray:
        return self.get_sample([task_id])["simulation_statuses"][0]

    def get_sample(self, task_ids: Collection[str] | None = None, num_actions: int | None = None) -> dict[str, Any]:
        task_ids = self.task_ids if task_ids is None else task_ids
        chosen = check_task_ids(task_ids, self._tier)
        count = len(self) if num_actions is None else check_number("num_actions", num_actions, 0, len(self), whole=True)
        if len(chosen) == 1 and chosen[0] not in self._walked_ids:
            self._walked_ids.add(chosen[0])
            if len(self._walked_ids) == 2:  # A second task on its own is the sign of a loop over them.
                _tell_whole_walk(self.task_ids, self._tier, count)
        return {
            "task_ids": task_ids,
            "actions": self.action_array[:count],
            "simulation_statuses": _statuses(chosen, self._tier, count),
        }


def _tell_whole_walk(task_ids: Collection[str], tier: str, count: int) -> None:
    """Says how long a script will take that asks for every task, one at a time."""
    known = known_counts([load_task(task_id, tier) for task_id in task_ids])
    missing = sum(max(count - each, 0) for each in known)
    if (expected_s := missing * _ACTION_S[tier] / core_count()) > _REPORT_EVERY_S:
        _say(
            f"this script asks task by task. A walk over all {len(task_ids):,} tasks simulates {missing:,} more "
            f"outcomes, which takes about {_in_words(expected_s)} on {core_count()} cores."
        )


def _statuses(task_ids: tuple[str, ...], tier: str, count: int) -> np.ndarray:
    tasks = [load_task(task_id, tier) for task_id in task_ids]
    rows = [row[:count] for row in read_rows(tasks)]
    known = sum(map(len, rows))
    if not (missing := len(tasks) * count - known):
        return np.array(rows, np.int8).reshape(len(tasks), count)
    del rows
    if (expected_s := missing * _ACTION_S[tier] / core_count()) > _REPORT_EVERY_S:
        _say(
            f"{missing:,} outcomes have yet to be simulated, which takes about {_in_words(expected_s)} on "
            f"{core_count()} cores. They are kept in {store_path()}, so Ctrl+C loses nothing. "
            "get_sample(task_ids, num_actions) asks for fewer."
        )
    started_s = reported_s = time.monotonic()

    def report(progress: Progress) -> None:
        nonlocal reported_s
        now_s, done = time.monotonic(), progress.done - known
        # Ever more rarely, so that a day's work does not flood a log.
        if now_s - reported_s >= max(_REPORT_EVERY_S, (now_s - started_s) / 20):
            reported_s, left_s = now_s, (now_s - started_s) * (missing - done) / done
            _say(f"{done:,} of {missing:,} simulated, about {_in_words(left_s)} left.")

    return finish(outcome_table(tasks, count), report)


def _in_words(duration_s: float) -> str:
    if duration_s >= 5400:
        return f"{duration_s / 3600:.0f} hours"
    if duration_s >= 90:
        return f"{duration_s / 60:.0f} minutes"
    return f"{duration_s:.0f} seconds"


def _say(text: str) -> None:
    print(f"PHYRE's cache: {text}", file=sys.stderr, flush=True)
