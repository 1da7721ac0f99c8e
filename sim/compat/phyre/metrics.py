"""Folds, and the `Evaluator` that scores a log of attempts."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...core.errors import InputError, unknown
from ...core.learning.puzzles import MAX_ATTEMPTS
from ...phyre.tasks.archive import task_ids
from ...phyre.tasks.folds import SETUPS, split_by_seed
from ..lacking import NamesWhatItLacks, lack_error
from .simulator import SimulationStatus, check_tier

MAX_TEST_ATTEMPTS = MAX_ATTEMPTS
AUCCESS_METRIC = "independent_solved_by_aucs"
MAIN_EVAL_SETUPS = (*sorted(SETUPS), "ball_phyre_to_tools")
_OTHER_SETUPS = (
    *("ball_single_instance", "ball_single_instance_tiny", "ball_single_template", "two_balls_single_template"),
    *("ramp_cross_template", "ramp_single_template", "ramp_within_template"),
)
_LOG_LENGTHS = (100, 1000, 100_000)
_LOGGER = logging.getLogger("phyre.metrics")

Log = Iterable[tuple[str, int | str]]  # A task's id and a status for each attempt.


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


def get_task_ids_in_tier(tier_name: str) -> list[str]:
    """In order. The name may be in capitals."""
    check_tier(tier_name.lower())
    return list(task_ids(tier_name.lower()))


def compute_metrics(raw_simulation_log: Log) -> dict[str, Any]:
    """Counts of solved tasks, by the attempts spent on each and in all. Invalid attempts are left out."""
    attempts = Counter[str]()
    first_solutions: dict[str, tuple[int, int]] = {}  # The attempt at that task, and in the whole log.
    log = ((task_id, _status(status)) for task_id, status in raw_simulation_log)
    for count, (task_id, status) in enumerate((each for each in log if not each[1].is_invalid()), 1):
        attempts[task_id] += 1
        if status.is_solved():
            first_solutions.setdefault(task_id, (attempts[task_id], count))
    if max(attempts.values(), default=0) > MAX_TEST_ATTEMPTS:
        _LOGGER.warning("A task had over %d attempts. A later solution adds nothing to AUCCESS.", MAX_TEST_ATTEMPTS)
    at_task, in_log = np.array(list(first_solutions.values()), int).reshape(-1, 2).T
    solved_by = np.bincount(at_task, minlength=MAX_TEST_ATTEMPTS + 1).cumsum()[: MAX_TEST_ATTEMPTS + 1]
    weights = np.diff(np.log(np.arange(1, MAX_TEST_ATTEMPTS + 2)))
    return {
        "independent_solved_by": solved_by.tolist(),
        AUCCESS_METRIC: [0.0, *((weights * solved_by[1:]).cumsum() / weights.cumsum()).tolist()],
        "global_solved_by": {length: int((in_log <= length).sum()) for length in _LOG_LENGTHS},
        "total_attempts": attempts.total(),
        "total_solved": len(first_solutions),
    }


def normalize_metrics(metrics: dict[str, Any], num_tasks: int) -> dict[str, Any]:
    """Each count as a share of the tasks."""
    if num_tasks < 1:
        raise InputError("There are no tasks to score. Give at least one task id.")

    def share(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: share(each) for key, each in value.items()}
        return [share(each) for each in value] if isinstance(value, list | tuple) else value / num_tasks

    return share(metrics)


def compute_metrics_normalized(simulation_log: Log, num_tasks: int) -> dict[str, Any]:
    metrics = normalize_metrics(compute_metrics(simulation_log), num_tasks)
    if metrics["total_attempts"] < MAX_TEST_ATTEMPTS:
        warning = "A task had %.1f attempts on average, of the %d allowed. Did the evaluation stop early?"
        _LOGGER.warning(warning, metrics["total_attempts"], MAX_TEST_ATTEMPTS)
    return metrics


def _status(status: Any) -> SimulationStatus:
    """A status may be its number as text, as it is read back from a log, or an array of one number."""
    return SimulationStatus(int(status) if isinstance(status, str) else np.asarray(status).item())


class Evaluator(NamesWhatItLacks):
    """An id that is listed twice is one task in the score, and has its full number of attempts at each place."""

    def __init__(self, task_ids: Sequence[str]) -> None:
        self.task_ids = task_ids
        self.attempts_per_task_index = [0] * len(task_ids)
        self._log: list[tuple[str, SimulationStatus]] = []

    def __len__(self) -> int:
        return len(self._log)

    def maybe_log_attempt(self, task_index: int, status: int | str) -> bool:
        """An invalid attempt is not logged, and gives False."""
        status = _status(status)
        if status.is_invalid():
            return False
        task_id = self.task_ids[task_index]
        if self.attempts_per_task_index[task_index] >= MAX_TEST_ATTEMPTS:
            raise AssertionError(f"The task {task_id} has had its {MAX_TEST_ATTEMPTS} attempts. Go on to the next.")
        self.attempts_per_task_index[task_index] += 1
        self._log.append((task_id, status))
        return True

    def get_attempts_for_task(self, task_index: int) -> int:
        return self.attempts_per_task_index[task_index]

    def compute_all_metrics(self) -> dict[str, Any]:
        return compute_metrics_normalized(self._log, len(self.task_ids))

    def get_auccess(self, attempts: int = MAX_TEST_ATTEMPTS) -> float:
        return self.compute_all_metrics()[AUCCESS_METRIC][attempts]

    get_aucess = get_auccess
