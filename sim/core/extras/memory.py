"""An agent's recurrent state as runs keep it, and what a probe has read from it. Each scene says what it hides."""

import abc
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..columns import Array
from ..run import Run

MEMORY = "memory"  # The extra that holds the state, once the step's observation is in it.
PROBE_PREFIX = "probe/"  # Starts the name of an extra that a probe added, and not the agent.
PROBED = PROBE_PREFIX + "place"  # What the probe reads, in the frame of `HiddenTarget.places_m`.
PROBE_ERROR = PROBE_PREFIX + "error_m"
HELD_OUT_ERROR = PROBE_PREFIX + "held_out_error_m"  # Its median over episodes that it was not fitted on.


class HiddenTarget(NamedTuple):
    """What an agent must remember, with a row for each step of a run.

    Attributes:
        name: As a sentence has it: "the goal".
        places_m: Where it was when the step began, as the agent would see it. NaN is for unknown.
        hidden_steps: For how many steps the observation had shown nothing of it, or 0 if it was in sight.
        is_new: Whether it had just been put there, so that the earlier place no longer counts.
    """

    name: str
    places_m: Array
    hidden_steps: Array
    is_new: Array


@runtime_checkable
class HasTarget(Protocol):
    """A scene with something whose place a probe can look for in an agent's memory."""

    @abc.abstractmethod
    def target(self, run: Run) -> HiddenTarget:
        """Returns where it was at each step, and when it could not be seen."""
        ...


def kept_memory(run: Run) -> tuple[Array, Array]:
    """The steps at which a run's own agent reported its memory, and that memory with a row for each.

    Another agent's, from before a take-over, is left out: its numbers mean other things.
    """
    rows = {step: extras[MEMORY] for step, extras in run.extras.items() if is_memory(MEMORY, extras.get(MEMORY))}
    actors = run.actors if rows else []
    steps = sorted(step for step in rows if step < len(actors) and actors[step] == run.agent)
    steps = [step for step in steps if rows[step].size == rows[steps[-1]].size]
    if not steps:
        return np.empty(0, int), np.empty((0, 0))
    return np.array(steps), np.array([rows[step].ravel() for step in steps], np.float64)


def held_out_error_m(run: Run, step: int) -> float | None:
    """The held-out error of the probe that read a step, or None if none has."""
    error_m = run.extras.get(step, {}).get(HELD_OUT_ERROR)
    if error_m is None or error_m.shape != () or error_m.dtype.kind != "f":
        return None
    return float(error_m)


def is_memory(name: str, value: Array | None) -> bool:
    """Whether an extra is a recurrent state. A single number of that name is something else."""
    return name == MEMORY and value is not None and value.size > 1 and value.dtype.kind in "biuf"
