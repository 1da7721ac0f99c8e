"""Doing one thing to each run of a recording, on all cores if that pays."""

import contextlib
from collections.abc import Callable, Sequence
from typing import TypeVar

from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.jobs import frugal_map
from ....sim.recordings.recording import Recording
from ..opening import load_run

Found = TypeVar("Found")
Record = TypeVar("Record")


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
    records: list[Record] = []
    with contextlib.closing(frugal_map(examine, runs, len(numbers))) as results:
        for number, found in zip(numbers, results, strict=True):
            records.append(describe(number, found))
            yield Progress(len(records), len(numbers), partial=records[-1])
    return tuple(records)
