"""Keeping the run in which an agent failed."""

from collections.abc import Callable
from typing import TypeVar

from ...sim.core.progress import Progress, Work
from ...sim.core.run import Run
from ...sim.policies.contract import AgentError

T = TypeVar("T")


def keeping_broken_run(work: Work[T], keep: Callable[[Run], object]) -> Work[T]:
    """Runs work in which an agent plays. If the agent fails, its run up to then is kept before the error is raised.

    Args:
        keep: Stores that run, which is marked where it broke. What it returns is yielded as an early result.
    """
    try:
        return (yield from work)
    except AgentError as error:
        run = error.marked_run()
        if run is not None:
            yield Progress(partial=keep(run))
        raise
