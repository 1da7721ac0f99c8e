"""DQN's practice: in rounds, it tries the actions that it believes in on each task, and learns from those.

Most of a table is misses that teach nothing, and a hard task has hardly a solution in it. Practice spends the
simulations where the network is wrong, or nearly right.

A round tries 12 to 48 actions on every task, most where the fewest solutions are known. Candidates are random actions,
the solutions of the template's other tasks, and variations of the best. With a table, the first round learns from that
alone, and later up to a quarter of each batch is the network's own misses. With none, a few actions that it rates low
count as misses without being simulated. The file keeps up to 2,000 solutions of each template.
"""

import collections
import contextlib
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.columns import Array, Arrays
from ...core.progress import Progress, Work
from ...jobs.cluster import open_mapper
from ..agents.learners import Outcomes
from ..agents.network import Batch, forward
from ..agents.proposals import refined
from ..agents.sight import Sight
from ..world.actions import random_actions, valid
from ..world.judge import verdict
from ..world.raster import observe
from ..world.simulation import NOT_SOLVED, SOLVED
from ..world.task import Task

_RANDOM_CANDIDATES = 100
_BORROWED_CANDIDATES = 200  # Solutions of the same template's tasks.
_GENERATIONS = 3
_ENOUGH_SOLUTIONS = 8  # Of one task in one round.
_WELL_KNOWN_SOLUTIONS = 16
_ATTEMPTS_IF_UNSOLVED, _ATTEMPTS_IF_SOLVED, _ATTEMPTS_IF_WELL_KNOWN = 48, 32, 12
_ASSUMED_MISSES = 12
_TABLE_MISSES = 128  # Of each task, in each round.
_PROMISING_SHARE = 0.06
_TABLE_SOLUTIONS_LENT = 4  # Of each task, so that easy tasks do not crowd out the rest.


class Experience(NamedTuple):
    """A row for each action of every round so far."""

    tasks: Array  # Indices into the training tasks.
    actions: Array
    statuses: Array

    @classmethod
    def none(cls, balls: int) -> "Experience":
        return cls(np.empty(0, np.int32), np.empty((0, 3 * balls)), np.empty(0, np.int8))

    def outcomes(self, task_count: int) -> list[Outcomes]:
        order = np.argsort(self.tasks, kind="stable")
        rows = np.split(order, np.searchsorted(self.tasks[order], np.arange(1, task_count)))
        return [Outcomes(self.actions[each], self.statuses[each]) for each in rows]

    def before(self, table: Sequence[Outcomes], rng: np.random.Generator) -> list[Outcomes]:
        """Each task's own attempts, and then the solutions and some of the misses in its row of the table."""
        table = [_thinned(row, rng) for row in table]
        return [
            Outcomes(
                np.concatenate([own.actions, row.actions]),
                np.concatenate([own.statuses, row.statuses]),
                int((own.statuses == NOT_SOLVED).sum()),
            )
            for own, row in zip(self.outcomes(len(table)), table, strict=True)
        ]

    def solutions(self, tasks: Sequence[Task], table: Sequence[Outcomes]) -> dict[str, Array]:
        """For each template, the actions that have solved its tasks, from the earliest to the latest."""
        found = collections.defaultdict(list)
        for task, row in zip(tasks, table, strict=False):
            found[task.template].append(row.actions[row.statuses == SOLVED][:_TABLE_SOLUTIONS_LENT])
        templates, is_solution = np.array([task.template for task in tasks]), self.statuses == SOLVED
        solved_templates, actions = templates[self.tasks[is_solution]], self.actions[is_solution]
        return {
            name: np.concatenate([*found[name], actions[solved_templates == name]])
            for name in sorted(set(templates.tolist()))
        }


def _thinned(row: Outcomes, rng: np.random.Generator) -> Outcomes:
    misses = rng.permutation(np.flatnonzero(row.statuses == NOT_SOLVED))[:_TABLE_MISSES]
    kept = np.concatenate([np.flatnonzero(row.statuses == SOLVED), misses])
    return Outcomes(row.actions[kept], row.statuses[kept])


def practise(
    tasks: Sequence[Task],
    weights: Arrays,
    past: Experience,
    table: Sequence[Outcomes],
    seed: Sequence[int],
    scheduler: str | None,
) -> Work[Experience]:
    """One round. `table` is empty, or has a row for each task. Returns `past` with what it has added."""
    solutions = past.solutions(tasks, table)
    rng, parts, solved = np.random.default_rng(seed), [past], 0
    known_solutions = np.bincount(past.tasks[past.statuses == SOLVED], minlength=len(tasks))
    jobs = (
        (
            task,
            rng.permutation(solutions[task.template])[:_BORROWED_CANDIDATES],
            _attempts(count),
            int(rng.integers(2**63)),
        )
        for task, count in zip(tasks, known_solutions, strict=True)
    )
    with (
        open_mapper(scheduler) as mapper,
        contextlib.closing(mapper(functools.partial(_try, weights, 0 if table else _ASSUMED_MISSES), jobs)) as results,
    ):
        for index, (actions, statuses, _) in enumerate(results):
            parts.append(Experience(np.full(len(actions), index, np.int32), actions, statuses))
            solved += SOLVED in statuses
            yield Progress(index + 1, len(tasks), f"Practising: {solved} of {index + 1} tasks solved")
    return Experience(*map(np.concatenate, zip(*parts, strict=True)))


def _attempts(known_solutions: int) -> int:
    """How many actions to try on a task. Those that have few solutions have the most to teach."""
    if known_solutions >= _WELL_KNOWN_SOLUTIONS:
        return _ATTEMPTS_IF_WELL_KNOWN
    return _ATTEMPTS_IF_SOLVED if known_solutions else _ATTEMPTS_IF_UNSOLVED


def _try(weights: Arrays, assumed_misses: int, job: tuple[Task, Array, int, int]) -> Outcomes:
    task, borrowed, most_attempts, seed = job
    rng, sight = np.random.default_rng(seed), Sight(observe(task))
    scene = sight.scene()[None]

    def logits_of(actions: Array) -> Array:
        balls, is_mirrored = sight.balls(actions)
        return forward(weights, Batch(scene, balls[None], is_mirrored[None])).logits[0]

    actions = np.concatenate([random_actions(task, _RANDOM_CANDIDATES, rng), borrowed[valid(task, borrowed)]])
    actions, logits = refined(task, actions, logits_of, rng, _GENERATIONS)
    # Without a table, it must also see actions that it would never try. Nearly all miss, so none is simulated.
    unpromising = np.argsort(-logits[:_RANDOM_CANDIDATES])[round(_PROMISING_SHARE * _RANDOM_CANDIDATES) :]
    misses = actions[rng.choice(unpromising, assumed_misses, replace=False)]

    # With Gumbel noise, sorting draws from the softmax without replacement.
    chosen = actions[np.argsort(-logits - rng.gumbel(size=len(logits)))[:most_attempts]]
    statuses: list[int] = []
    while len(statuses) < len(chosen) and statuses.count(SOLVED) < _ENOUGH_SOLUTIONS:
        statuses.append(verdict(task, chosen[len(statuses)]))
    tried = chosen[: len(statuses)]
    return Outcomes(np.concatenate([tried, misses]), np.array(statuses + [NOT_SOLVED] * len(misses), np.int8))
