"""Folds, and the `Evaluator` that scores a log of attempts."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.errors import InputError, unknown
from ...core.learning import MAX_ATTEMPTS
from ...phyre.tasks.archive import task_ids
from ...phyre.tasks.folds import SETUPS, split_by_seed
from ..lacking import NamesWhatItLacks, lack_error
from .simulator import SimulationStatus

MAX_TEST_ATTEMPTS = MAX_ATTEMPTS
AUCCESS_METRIC = "independent_solved_by_aucs"
MAIN_EVAL_SETUPS = (*sorted(SETUPS), "ball_phyre_to_tools")
_OTHER_SETUPS = (
    *("ball_single_instance", "ball_single_instance_tiny", "ball_single_template", "two_balls_single_template"),
    *("ramp_cross_template", "ramp_single_template", "ramp_within_template"),
)
_LOG_LENGTHS = (100, 1000, 100_000)


def list_eval_setups() -> tuple[str, ...]:
    """All of the original's. `get_fold` has the benchmark's four."""
    return tuple(sorted((*MAIN_EVAL_SETUPS, *_OTHER_SETUPS)))


def eval_setup_to_action_tier(eval_setup_name: str) -> str:
    for tier in ("ball", "two_balls", "ramp"):
        if eval_setup_name.startswith(tier):
            return tier
    raise unknown("evaluation setup", eval_setup_name, SETUPS)


def get_fold(eval_setup: str, seed: int) -> tuple[tuple[str, ...], ...]:
    """The ids to train on, to tune on, and to test on."""
    if eval_setup in SETUPS:
        return tuple(split_by_seed(eval_setup, seed, task_ids(SETUPS[eval_setup])))
    if eval_setup in list_eval_setups():
        raise lack_error(f"the evaluation setup {eval_setup!r}, only {', '.join(SETUPS)}")
    raise unknown("evaluation setup", eval_setup, SETUPS)


class Evaluator(NamesWhatItLacks):
    def __init__(self, task_ids: Sequence[str]) -> None:
        self.task_ids = task_ids
        self.attempts_per_task_index = [0] * len(task_ids)
        self._count = 0
        self._first_solutions: dict[str, tuple[int, int]] = {}  # The attempt at that task, and in the whole log.

    def __len__(self) -> int:
        return self._count

    def maybe_log_attempt(self, task_index: int, status: int) -> bool:
        """An invalid attempt is not logged, and gives False."""
        status = SimulationStatus(status)
        if status.is_invalid():
            return False
        task_id, attempt = self.task_ids[task_index], self.attempts_per_task_index[task_index] + 1
        if attempt > MAX_TEST_ATTEMPTS:
            raise AssertionError(f"The task {task_id} has had its {MAX_TEST_ATTEMPTS} attempts. Go on to the next.")
        self.attempts_per_task_index[task_index] = attempt
        self._count += 1
        if status.is_solved():
            self._first_solutions.setdefault(task_id, (attempt, self._count))
        return True

    def get_attempts_for_task(self, task_index: int) -> int:
        return self.attempts_per_task_index[task_index]

    def compute_all_metrics(self) -> dict[str, Any]:
        tasks = len(self.task_ids)
        if not tasks:
            raise InputError("The Evaluator has no tasks to score. Give it at least one task id.")
        if self._count < tasks * MAX_TEST_ATTEMPTS:
            warning = "A task had %.1f attempts on average, of the %d allowed. Did the evaluation stop early?"
            logging.getLogger("phyre.metrics").warning(warning, self._count / tasks, MAX_TEST_ATTEMPTS)
        at_task, in_log = np.array(list(self._first_solutions.values()), int).reshape(-1, 2).T
        solved_by = np.bincount(at_task, minlength=MAX_TEST_ATTEMPTS + 1).cumsum() / tasks
        weights = np.diff(np.log(np.arange(1, MAX_TEST_ATTEMPTS + 2)))
        return {
            "independent_solved_by": solved_by.tolist(),
            AUCCESS_METRIC: [0.0, *((weights * solved_by[1:]).cumsum() / weights.cumsum()).tolist()],
            "global_solved_by": {length: int((in_log <= length).sum()) / tasks for length in _LOG_LENGTHS},
            "total_attempts": self._count / tasks,
            "total_solved": len(at_task) / tasks,
        }

    def get_auccess(self, attempts: int = MAX_TEST_ATTEMPTS) -> float:
        return self.compute_all_metrics()[AUCCESS_METRIC][attempts]

    get_aucess = get_auccess
