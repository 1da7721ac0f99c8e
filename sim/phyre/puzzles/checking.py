"""The editor's "Check": is a task sound, how hard is it, and how is it solved?"""

from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import InputError
from ...core.progress import Progress, Work
from ..world.actions import random_actions, to_pixels
from ..world.judge import solves, verdicts
from ..world.overlaps import Overlap, overlaps
from ..world.simulation import SOLVED
from ..world.task import Task, Tier
from .solutions import Solution, centred, find_solution

BATCH = 50  # Tries between reports: a fraction of a second, so that cancelling is prompt.
_ENOUGH_SOLVES = 20
_FEWEST_TRIES = 500


@dataclass(frozen=True)
class CheckReport:
    """What a check has found so far: `solved` of `tries` random valid actions solve the task."""

    balls: int
    overlaps: tuple[Overlap, ...]
    solves_itself: bool
    tries: int = 0
    solved: int = 0
    solution: Solution | None = None
    has_room: bool = True
    is_searching: bool = False

    @property
    def solve_rate(self) -> float | None:
        return self.solved / self.tries if self.tries else None

    @property
    def lines(self) -> list[tuple[bool | None, str]]:
        """The findings as sentences, each with whether it is good news, or None while the search may change that."""
        lines: list[tuple[bool | None, str]] = [(False, overlap.text) for overlap in self.overlaps]
        if not self.overlaps:
            lines.append((True, "Nothing overlaps."))
        itself = "It solves itself, with no ball." if self.solves_itself else "It does not solve itself."
        lines.append((not self.solves_itself, itself))
        subject = "A random ball" if self.balls == 1 else "A random pair of balls"
        if not self.has_room:
            lines.append((False, "There is no room for a ball. Remove or shrink some bodies."))
        elif self.solved:
            share = f"{100 * self.solved / self.tries:.3g}%"
            lines.append((True, f"{subject} solves it {share} of the time: {self.solved:,} of {self.tries:,} tries."))
        elif self.tries and self.is_searching:
            lines.append((None, f"Random solutions: none yet, after {self.tries:,} tries."))
        elif self.tries:
            lines.append((self.solution is not None, f"Random solutions: none found in {self.tries:,} tries."))
        if self.solution is not None and self.solution.stable:
            lines.append((True, "It has a stable solution."))
        elif self.solution is not None:
            is_good = None if self.is_searching else False
            lines.append((is_good, "The best solution so far fails if it is moved by half a pixel."))
        return lines


def with_tier(task: Task, tier: Tier | None) -> Task:
    """The task for another number of balls, to which its solution does not apply."""
    return task if tier in (None, task.tier) else replace(task, tier=tier, solution=None)


def random_solves(task: Task, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Those of some random valid actions that solve, as (n, balls, 3) pixels."""
    actions = random_actions(task, tries, rng)
    return to_pixels(actions[verdicts(task, actions) == SOLVED])


def stored_solution(task: Task) -> np.ndarray | None:
    """The task's own solution as (1, balls, 3) pixels, if it still works: an edit may have spoilt it."""
    if task.solution is None or verdicts(task, [task.solution])[0] != SOLVED:
        return None
    return to_pixels(np.array([task.solution]))


def check(task: Task, tier: Tier | None = None, *, tries: int = 5000, seed: int = 0) -> Work[CheckReport]:
    """Checks a task, with its own number of balls or that of `tier`. Each `Progress.partial` is the report so far.

    It stops short of `tries` once it has seen enough solves for a rate that is good to about a quarter. If no
    random try solves, a guided search gets as many tries again.
    """
    if tries < 1:
        raise InputError(f"Cannot check a puzzle with {tries} tries. Give 1 or more.")
    task, rng = with_tier(task, tier), np.random.default_rng(seed)
    report = CheckReport(task.balls, tuple(overlaps(task)), solves(task), is_searching=True)
    yield Progress(0, tries, "Trying random balls", report)
    if (stored := stored_solution(task)) is not None:
        report = replace(report, solution=centred(task, stored, rng))
    while report.tries < tries and (report.solved < _ENOUGH_SOLVES or report.tries < _FEWEST_TRIES):
        count = min(BATCH, tries - report.tries)
        try:
            found = random_solves(task, count, rng)
        except InputError:
            return replace(report, has_room=False, is_searching=False)
        report = replace(report, tries=report.tries + count, solved=report.solved + len(found))
        if len(found) and not (report.solution and report.solution.stable):
            report = replace(report, solution=centred(task, found[:1], rng))
        yield Progress(report.tries, tries, "Trying random balls", report)
    if report.solution is None:
        report = replace(report, solution=(yield from _with_partial(find_solution(task, tries, rng), report)))
    return replace(report, is_searching=False)


def _with_partial(work: Work[Solution | None], report: CheckReport) -> Work[Solution | None]:
    while True:
        try:
            progress = next(work)
        except StopIteration as stop:
            return stop.value
        yield replace(progress, partial=report)
