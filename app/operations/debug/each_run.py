"""Doing one thing to each run of a recording, on all cores if there are many."""

import contextlib
from collections.abc import Callable, Sequence
from typing import TypeVar

from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.jobs import parallel_map
from ....sim.recordings.recording import Recording
from ..opening import load_run

Found = TypeVar("Found")
Record = TypeVar("Record")

_MOST_RUNS_IN_PROCESS = 12  # Up to here, starting workers does not pay.


def chosen_numbers(recording: Recording, only: int | None) -> Sequence[int]:
    """The number of the one run that the user named, or else the numbers of all."""
    return range(len(recording)) if only is None else [only]


def examining(
    recording: Recording,
    numbers: Sequence[int],
    examine: Callable[[Run], Found],
    describe: Callable[[int, Found], Record],
) -> Work[tuple[Record, ...]]:
    """Makes a record of each of some runs, in order. Each record is an early result too.

    Args:
        examine: Does the work on one run, perhaps in a worker.
        describe: Makes the record from the run's number and what `examine` found.
    """
    runs = (load_run(recording, number) for number in numbers)
    workers = 1 if len(numbers) <= _MOST_RUNS_IN_PROCESS else None
    records: list[Record] = []
    with contextlib.closing(parallel_map(examine, runs, workers=workers)) as results:
        for number, found in zip(numbers, results, strict=True):
            records.append(describe(number, found))
            yield Progress(len(records), len(numbers), partial=records[-1])
    return tuple(records)
