"""Why an attempt went as it did, in sentences with numbers."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.abilities import TOTAL, Finding
from ...core.columns import Array, Arrays
from ...core.experiments import Traits
from ...core.run import Run
from ...core.scene import Scene
from ...debug.rollout import Rollouts
from ..tasks.archive import published_solutions
from ..view.drawing import touch_time
from ..world.actions import Ball, place, playable_balls, to_action, to_pixels
from ..world.attempt import OUTSIDE_RULES, contacts_of, motion_of, placement_of, script_of
from ..world.judge import nudged_verdicts, solves
from ..world.physics import STEPS_PER_S
from ..world.search import nearer_solutions
from ..world.simulation import MAX_STEPS, TOUCH_STEPS
from ..world.task import Task
from .events import first_hits, goal_gaps, touches

# For a ball's x, y and radius, made less and made more.
MOVES = (("further left", "further right"), ("lower", "higher"), ("smaller", "larger"))


def explain(scene: Scene, task: Task, run: Run, known_actions: Sequence[ArrayLike] | None = None) -> Iterator[Finding]:
    """Findings on why an attempt went as it did: the quick ones first, then the nearest solution or its stability.

    With `known_actions`, there is no search: the solution is the nearest of those and of the task's own.
    """
    placement, script = placement_of(task, run), script_of(task, run)
    if placement and not placement.valid and not run.edits:
        yield Finding(
            "invalid", 0, f"The action is invalid: {placement.text[0].lower()}{placement.text[1:]}", severity=2.0
        )
        yield from _solution_findings(scene, task, run, known_actions)
        return
    frames = motion_of(task, run)
    last = len(frames["poses"]) - 1
    if not last:
        return
    for frame, (x, y, radius) in script.added:
        text = f"A ball of radius {radius:g} px was added at ({x:g}, {y:g}) in frame {frame}, {OUTSIDE_RULES}."
        yield Finding("outside_rules", frame, text)
    yield dataclasses.replace(closest_call(task, frames), severity=2.0)
    if run.outcome == "unsolved":
        yield Finding("unsolved", last, f"Time ran out after {last / STEPS_PER_S:.1f} s.", severity=TOTAL)
    yield from _first_hit_findings(task, run, ball_count=len(script.balls) + len(script.added), last=last)
    if not script.balls or run.edits or not run.is_finished:
        return
    if frames["touch_steps"][-1] < TOUCH_STEPS:
        yield from _solution_findings(scene, task, run, known_actions)
        return
    if solves(task):
        yield Finding("self_solving", 0, f"The task also solves itself with no ball, on {task.engine}.")
    yield _stability_finding(task, script.balls, last)


def closest_call(task: Task, frames: Arrays) -> Finding:
    """The finding on the goal bodies: how near they came, or how long their longest touch was."""
    pair = "The {} and the {}".format(*map(task.name, task.goal))
    every, last = touches(frames), len(frames["poses"]) - 1
    if not every:
        apart = goal_gaps(task, frames)
        frame = int(np.argmax(apart <= apart.min() + 0.01))
        text = f"{pair} never touched; their closest approach was {apart[frame]:.1f} px, at frame {frame}."
        return Finding("closest_approach", frame, text)
    touch = max(every, key=lambda touch: touch.steps)
    if touch.steps >= TOUCH_STEPS:
        text = f"{pair} touched from frame {touch.first}, which solved the task at {last / STEPS_PER_S:.1f} s."
        return Finding("solved", touch.first, text)
    lead = f"{pair} touched for {touch_time(touch.steps)} of 3 s"
    among = f", the longest of {len(every)} touches" if len(every) > 1 else ""
    if touch.last == last:
        ending = "time ran out" if last == MAX_STEPS else "the run stops"
        return Finding("too_late", touch.first, f"{lead}, from frame {touch.first} until {ending}{among}.")
    return Finding("parted", touch.last + 1, f"{lead}, parted at frame {touch.last + 1}{among}.")


def _first_hit_findings(task: Task, run: Run, ball_count: int, last: int) -> Iterator[Finding]:
    """A finding for each of the player's balls: the first moving body that it met, or that it met none."""
    contacts, first_ball = contacts_of(task, run)[:, :3].astype(int), len(task.bodies)
    for index in range(first_ball, first_ball + ball_count):
        own = contacts[(contacts[:, 1:] == index).any(axis=1)]
        others = own[:, 1:].sum(axis=1) - index
        moving = np.flatnonzero(np.isin(others, task.moving) | (others >= first_ball))
        if len(moving):
            frame, other = int(own[moving[0], 0]), int(others[moving[0]])
            text = (
                f"The first moving body that the {task.name(index)} met was the {task.name(other)}, at frame {frame}."
            )
            yield Finding("first_hit", frame, text)
        else:
            text = f"The {task.name(index)} never touched anything that moves in {last} frames."
            yield Finding("ball_missed", int(own[0, 0]) if len(own) else 0, text)


def _stability_finding(task: Task, balls: tuple[Ball, ...], last: int) -> Finding:
    """The finding on whether a solution still solves when its balls are shifted by half a pixel."""
    results = nudged_verdicts(task, balls)
    if all(results):
        return Finding(
            "stable", last, f"The solution is stable: all {len(results)} half-pixel shifts that fit solve too."
        )
    text = f"The solution is unstable: {results.count(False)} of {len(results)} half-pixel shifts fail."
    return Finding("unstable", last, text)


def _solution_findings(
    scene: Scene, task: Task, run: Run, known_actions: Sequence[ArrayLike] | None
) -> Iterator[Finding]:
    """The finding on the nearest solution: of a search, or else of the known actions if any of them solves."""
    if known_actions is None:
        yield _nearest_solution_finding(scene, task, run)
        return
    start = start_pixels(run)
    actions = [*known_actions, *map(to_action, published_solutions(task))]
    if task.solution is not None:
        actions.append(task.solution)
    known = [balls for action in actions if (balls := playable_balls(task, action))]
    # Two balls mostly solve a task in either order, and one order is nearer.
    candidates = {*known, *(balls[::-1] for balls in known)}
    for balls in sorted(candidates, key=lambda balls: (np.linalg.norm(np.array(balls) - start), balls)):
        if solves(task, balls):
            text = f"A known solution puts {placement_words(task, balls, start)}. There may be nearer ones."
            yield Finding("known_solution", 0, text, better_action=tuple(to_action(balls).tolist()), severity=1.0)
            return


def _nearest_solution_finding(scene: Scene, task: Task, run: Run) -> Finding:
    """Searches for the solving action nearest to an attempt's, and gives the finding that offers it, or says none."""
    start = start_pixels(run)
    nearer = nearer_solutions(task, start, published_solutions(task))
    search = Rollouts(scene, run).smallest(nearer, lambda _, end: end.outcome == "solved")
    found, tried = search.proposal, search.tries
    if found is None:
        return Finding("no_solution_found", 0, f"No solving action was found at this resolution, in {tried} tries.")
    balls = place(task, found.trial.first_action).balls
    text = f"The nearest solving action found in {tried} tries puts {placement_words(task, balls, start)}."
    return Finding("nearest_solution", 0, text, better_action=tuple(to_action(balls).tolist()), severity=1.0)


def start_pixels(run: Run) -> Array:
    """The x, y and radius in pixels of each ball of a run's action, a row each, clipped if they are out of range."""
    return to_pixels(np.clip(np.nan_to_num(run.actions[:1], nan=0.5), 0.0, 1.0))[0]


def placement_words(task: Task, balls: tuple[Ball, ...], start: Array) -> str:
    """Where some balls lie and how that differs from `start`, as part of a sentence."""
    parts = []
    for number, (ball, old) in enumerate(zip(balls, start, strict=True)):
        changes = [
            f"{abs(change_px):g} px {more if change_px > 0 else less}"
            for change_px, (less, more) in zip(ball - old, MOVES, strict=True)
            if change_px
        ]
        subject = "the ball" if task.balls == 1 else ("the first ball", "the second")[number]
        listed = " and ".join(filter(None, (", ".join(changes[:-1]), *changes[-1:]))) or "as it was"
        parts.append(f"{subject} {listed}: at ({ball.x}, {ball.y}), with radius {ball.radius}")
    return "; and ".join(parts)


def traits(task: Task, run: Run) -> Traits:
    """Yes-or-no facts about an attempt, such as a small ball, by which failed attempts are compared with all."""
    balls, hits = start_pixels(run), first_hits(task, motion_of(task, run))
    conditions = {
        "no ball met anything that moves": not hits,
        "a ball met a goal body first": any(hit.body in task.goal for hit in hits),
        "a ball met another body first": any(hit.body not in task.goal for hit in hits),
        "a ball was small (radius under 10 px)": (balls[:, 2] < 10).any(),
        "a ball was large (radius over 24 px)": (balls[:, 2] > 24).any(),
        "a ball began lower than the green body": (balls[:, 1] < task.bodies[task.goal[0]].y).any(),
    }
    flags = {text: np.array([holds]) for text, holds in conditions.items()}
    return Traits("failed attempts", "of attempts", np.array([run.outcome != "solved"]), flags)
