"""Verdicts for many actions, on all cores."""

from collections.abc import Generator, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ...core.address import check_number
from ...jobs import core_count, parallel_map, threaded_map
from . import judge
from .actions import as_actions, valid
from .engines import physics_of
from .simulation import INVALID
from .task import Task

# The fewest and the most actions at a time. The most take under a fifth of a second.
_CHUNK_FOR_PROCESSES, _CHUNK_FOR_THREADS = (4, 32), (32, 256)


def _judge_chunk(task: Task, stability: bool, chunk: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    places, actions = chunk
    return places, judge.verdicts(task, actions, stability=stability)


def _split(places: np.ndarray, workers: int, least: int, most: int) -> Iterator[np.ndarray]:
    """Chunks that shrink towards the end, so that the workers finish together. A small job stays in one piece."""
    size = len(places)
    is_small = size <= _CHUNK_FOR_PROCESSES[1]
    while len(places):
        if not is_small:
            size = most if workers == 1 else min(max(len(places) // (3 * workers), least), most)
        yield places[:size]
        places = places[size:]


def sweep(
    task: Task, actions: np.ndarray, *, stability: bool = False, workers: int | None = None
) -> Generator[tuple[np.ndarray, np.ndarray], None, None]:
    """Yields places in `actions` with their statuses, as they become known; the invalid ones come first."""
    if workers is not None:
        workers = check_number("workers", workers, 1, 4096, whole=True)
    is_valid = valid(task, actions)
    invalid, playable = np.flatnonzero(~is_valid), np.flatnonzero(is_valid)
    yield invalid, np.full(len(invalid), INVALID, np.int8)
    judge_chunk, workers = partial(_judge_chunk, task, stability), workers or core_count()
    if physics_of(task).releases_interpreter:
        chunks = ((part, actions[part]) for part in _split(playable, workers, *_CHUNK_FOR_THREADS))
        yield from threaded_map(judge_chunk, chunks, workers=workers)
    else:
        chunks = ((part, actions[part]) for part in _split(playable, workers, *_CHUNK_FOR_PROCESSES))
        yield from parallel_map(judge_chunk, chunks, workers=workers, ordered=False)


def verdicts(task: Task, actions: ArrayLike, *, stability: bool = False, workers: int | None = None) -> np.ndarray:
    """PHYRE's status for each action, as int8: -1 not solved, 0 invalid, 1 solved.

    With `stability`, a solution is 2 (unstable) or 3 (stable) instead. All cores are used unless `workers` says less.
    """
    array = as_actions(actions, task.balls)
    statuses = np.empty(len(array), np.int8)
    for places, found in sweep(task, array, stability=stability, workers=workers):
        statuses[places] = found
    return statuses
