"""Tasks to hunt among: a template's variants, and those with a body shifted. A known solution still solves each."""

import dataclasses
from collections.abc import Iterator, Mapping

import numpy as np

from ... import registry
from ...core.address import SceneSpec, join_options, split_options
from ...core.experiments import Variant, Variants
from ...core.run import Run
from ..specs import NAME, task_of, with_task
from ..world.actions import Ball, place, to_action
from ..world.attempt import script_of
from ..world.bodies import WALLS
from ..world.judge import solves
from ..world.overlaps import overlaps
from ..world.search import any_solution, promise
from ..world.task import Task
from .incidents import with_body_moved, without_body

_SHIFT_PX = 6.0
_SHIFTS = 8


class TaskVariants(Variants):
    """The PHYRE tasks that a hunt tries: the variants of a task's template, and those with a body shifted."""

    is_steered = True
    sample_name = "variants and seeds"

    def __init__(self, spec: SceneSpec) -> None:
        super().__init__(spec)
        name, options = split_options(spec.address)
        template = name.rpartition(":")[0] + ":"
        siblings = [each.address for each in registry.simulator(NAME).catalogue() if each.address.startswith(template)]
        self._addresses = [join_options(each, options) for each in siblings] if name in siblings else []

    def sample(self, seed: int) -> Variant:
        """A variant of the template, chosen by the seed, or the task itself if it has no template."""
        if not self._addresses:
            return Variant(self.spec, seed)
        address = self._addresses[np.random.default_rng(seed).integers(len(self._addresses))]
        return Variant(registry.resolve(address), seed)

    def badness(self, run: Run) -> float:
        """How far an attempt is from solving its task. Higher is worse, and one with no valid ball is worst."""
        task = task_of(run.spec)
        balls = script_of(task, run).balls
        return -promise(task, balls) if balls else 2.0

    def vary(self, run: Run, rng: np.random.Generator, progress: float) -> Variant:
        """A run's task with one body shifted sideways, if a shift leaves it fair, or else the usual variation."""
        task = task_of(run.spec)
        solution = any_solution(task)[0]
        if solution:
            for index in rng.integers(len(WALLS), len(task.bodies), _SHIFTS).tolist():
                shifted = with_body_moved(task, index, x_px=round(rng.normal(0, _SHIFT_PX), 1), y_px=0.0)
                if len(overlaps(shifted)) <= len(overlaps(task)) and (variant := _if_fair(run, shifted, solution)):
                    return variant
        return super().vary(run, rng, progress)

    def shrinks(self, run: Run, kind: str) -> Iterator[Variant]:
        """A run's task with one body taken out, for each body whose removal leaves it fair."""
        task = task_of(run.spec)
        solution = any_solution(task)[0]
        for index in range(len(WALLS), len(task.bodies)):
            if solution and index not in task.goal and (variant := _if_fair(run, without_body(task, index), solution)):
                yield variant

    def size(self, run: Run) -> Mapping[str, int]:
        """How many objects a run's task has, without its walls."""
        return {"object": len(task_of(run.spec).bodies) - len(WALLS)}


def _if_fair(run: Run, task: Task, solution: tuple[Ball, ...]) -> Variant | None:
    """A changed task as a variant of a run, or None if the solution fails on it or it solves itself."""
    action = to_action(solution)
    spec = with_task(run.spec, dataclasses.replace(task, solution=tuple(action.tolist())))
    task = task_of(spec)
    is_fair = place(task, action).valid and solves(task, solution) and not solves(task)
    return Variant(spec, run.seed or 0, label="changed task") if is_fair else None
