"""Outcomes of PHYRE's default actions: whole tables to train on, and single attempts to score."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.progress import Progress, Work
from ...jobs.cluster import open_mapper
from ..world.actions import default_actions
from ..world.judge import verdict, verdicts
from ..world.simulation import INVALID, SOLVED
from ..world.task import Task
from .store import read_rows, write_rows

_CHUNK = 1000
_WRITE_EVERY_S = 2.0


class Attempts(NamedTuple):
    """Valid actions to try in order. `known` has the status of each, or 0 where it must be simulated."""

    task: Task
    actions: np.ndarray
    known: np.ndarray
    stops_at_solution: bool = True


def judge_attempts(attempts: Attempts) -> np.ndarray:
    """The statuses of the attempts that were made."""
    statuses = attempts.known.copy()
    seen: dict[bytes, int] = {}
    for index, action in enumerate(attempts.actions):
        if statuses[index] == INVALID:
            if (key := action.tobytes()) not in seen:
                seen[key] = verdict(attempts.task, action)
            statuses[index] = seen[key]
        if attempts.stops_at_solution and statuses[index] == SOLVED:
            return statuses[: index + 1]
    return statuses


def _judge_chunk(chunk: tuple[Task, np.ndarray]) -> np.ndarray:
    return verdicts(*chunk)


def outcome_table(tasks: Sequence[Task], count: int, scheduler: str | None = None) -> Work[np.ndarray]:
    """int8 (tasks, count): PHYRE's status of the first `count` default actions, on tasks of one tier.

    Only what the cache lacks is simulated, and results reach the cache every few seconds.
    """
    actions = default_actions(tasks[0].tier, count)
    rows = read_rows(tasks)
    chunks = [(index, start) for index, row in enumerate(rows) for start in range(len(row), count, _CHUNK)]
    done = sum(min(len(row), count) for row in rows)
    unwritten: set[int] = set()
    written_s = time.monotonic()

    def write() -> None:
        if unwritten:
            write_rows([(tasks[index], rows[index]) for index in unwritten])
        unwritten.clear()

    with open_mapper(scheduler) as mapper:
        results = mapper(_judge_chunk, ((tasks[index], actions[start : start + _CHUNK]) for index, start in chunks))
        try:
            for (index, _), statuses in zip(chunks, results, strict=True):
                rows[index] = np.concatenate([rows[index], statuses])
                unwritten.add(index)
                done += len(statuses)
                if time.monotonic() - written_s >= _WRITE_EVERY_S:
                    write()
                    written_s = time.monotonic()
                yield Progress(done, len(tasks) * count, f"Outcome table, task {index + 1} of {len(tasks)}")
        finally:
            results.close()
            write()
    return np.array([row[:count] for row in rows])
