"""A failed attempt, and the changes worth trying on it: pushes, other balls, and tasks with a body removed or moved."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.trials import ActionOverride, Proposal, Proposals, Proposing, Result, Trial, scan_back
from ..specs import task_of, with_task
from ..world.actions import Ball, place, to_action
from ..world.attempt import PUSH, Script, contacts_of, motion_of, pick_ids, placement_of, push_of, script_of
from ..world.bodies import WALLS
from ..world.judge import solves
from ..world.search import nearer_solutions
from ..world.simulation import MAX_STEPS, TOUCH_STEPS
from ..world.task import Task
from .findings import closest_call, placement_words, start_pixels

PUSH_PX_S = 20.0  # What a third of a second of falling gives.
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_NUDGE_PX = 4.0
_MAX_ROOM_PX = 10
_MAX_BODIES = 24
_MAX_PUSHED = 4
_FUTURES = 10
_RESULTS = {True: Result("solved", 1.0), False: Result("unsolved", 0.0), None: Result("invalid", 0.0)}


def verdicts_of(task: Task, run: Run, trials: Sequence[Trial]) -> list[Result] | None:
    """The results of trials, judged without making their frames, or None if any of them needs a full rollout.

    A verdict is often certain long before the last frame.
    """
    results = []
    for trial in trials:
        edits = [each for each in trial.changes if isinstance(each, Edit) and each.kind == PUSH]
        if trial.first_action is None and (len(edits) < len(trial.changes) or not len(run.steps)):
            return None
        if trial.policy or (trial.frame and (run.edits or not edits)):
            return None
        played = task if trial.spec is None else task_of(trial.spec)
        placement = place(played, run.actions[0] if trial.first_action is None else trial.first_action)
        pushes = [push_of(task, dataclasses.replace(each, frame=trial.frame), task.balls) for each in edits]
        results.append(_RESULTS[solves(played, placement.balls, pushes) if placement.valid else None])
    return results


def incidents(task: Task, run: Run) -> list[Incident]:
    """A run's failures for `whatif`: one if the attempt is unsolved or invalid, and else none."""
    return [_FailedAttempt(task, run)] if run.outcome in ("unsolved", "invalid") and len(run.steps) else []


def without_body(task: Task, index: int) -> Task:
    """A copy of a task with one body taken out, which must not be a goal body."""
    first, second = (each - 1 if each > index else each for each in task.goal)
    return dataclasses.replace(task, bodies=task.bodies[:index] + task.bodies[index + 1 :], goal=(first, second))


def with_body_moved(task: Task, index: int, x_px: float, y_px: float) -> Task:
    """A copy of a task with one body shifted by so many pixels."""
    body = task.bodies[index]
    moved = dataclasses.replace(body, x=body.x + x_px, y=body.y + y_px)
    return dataclasses.replace(task, bodies=(*task.bodies[:index], moved, *task.bodies[index + 1 :]))


class _FailedAttempt(Incident):
    """A failed attempt as an incident. It fails when time runs out, or at once if it is invalid."""

    noise = f"one body gets a random push of about {PUSH_PX_S:g} px/s at that frame"
    case = CaseTerms(0, "solved")

    def __init__(self, task: Task, run: Run) -> None:
        self._task, self._run, self._balls = task, run, script_of(task, run).balls
        self.frame, self.span, self.kind = run.last_frame, range(run.frame_count), run.outcome or ""
        placement = placement_of(task, run)
        self.text = (
            placement.text if placement and not placement.valid else closest_call(task, motion_of(task, run)).text
        )
        self._contacts = contacts_of(task, run)[:, :3].astype(int)
        ranked = (*task.goal, *range(len(task.bodies), len(task.bodies) + len(self._balls)), *task.moving)
        movable = [each for each in dict.fromkeys(ranked) if each in pick_ids(task)]
        self._pushed = movable[:_MAX_PUSHED] if self._balls else []

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Whether a trial solved the task."""
        return result.outcome == "solved"

    def rescues(self, policy: str | None) -> Proposals:
        """Proposes small pushes at earlier and earlier frames, to find the last one at which a push solves the task.

        Once a push has worked, only that one is tried at the frames just after.
        """
        pushes = list(itertools.product(self._pushed, _WAYS))

        def at(frame: int) -> Proposing[bool]:
            """Proposes each push at one frame, and returns whether any solved the task."""
            for body, way in pushes:
                edit = Edit(PUSH, (body, *(PUSH_PX_S * part for part in _WAYS[way])))
                text = f"At frame {frame}, pushing the {self._task.name(body)} {way} by {PUSH_PX_S:g} px/s solves it."
                if (yield Proposal(Trial(frame, (edit,)), -frame, text)):
                    pushes[:] = [(body, way)]
                    return True
            return False

        # While all lies still, a push does the same at any frame, and only the time that is left differs.
        last, still = MAX_STEPS - TOUCH_STEPS, self._still_from()
        if not (yield from scan_back(last, min(still, last), (200, 40, 8, 1), at)):
            yield from scan_back(min(still, last) - 1, 1, (30, 6, 1), at)

    def _still_from(self) -> int:
        """The frame from which no body moves any more."""
        speeds = np.abs(motion_of(self._task, self._run)["velocities"]).max(axis=(1, 2))
        return int(np.flatnonzero(speeds > 0.5).max(initial=0)) + 1

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Proposes placements ever nearer to the attempt's, and last the best one with its room to stray."""
        task, start = self._task, start_pixels(self._run)
        nearer, best, tried = nearer_solutions(task, start), None, None
        try:
            while True:
                proposal = nearer.send(tried)  # pyright: ignore[reportArgumentType]
                if (tried := (yield proposal)) and (best is None or proposal.size < best.size):
                    best = proposal
        except StopIteration as stop:
            elsewhere = stop.value
        if best is not None:
            balls = place(task, best.trial.first_action).balls
            room = yield from self._room(np.array(balls))
            yield best._replace(text=f"Put {placement_words(task, balls, start)}. {room}")
        return elsewhere

    def _room(self, pixels: Array) -> Proposing[str]:
        """Proposes moving each number of a solution by itself, and returns a sentence on how far each can stray."""
        spans = []
        for ball, axis in np.ndindex(pixels.shape):
            ends = []
            for sign in (-1, 1):
                moved = pixels.copy()
                for _ in range(_MAX_ROOM_PX):
                    moved[ball, axis] += sign
                    if not (yield Proposal(Trial(0, (ActionOverride(to_action(moved)[None]),)), np.inf)):
                        moved[ball, axis] -= sign
                        break
                ends.append(moved[ball, axis])
            name = ("x", "y", "radius")[axis] + (f" {ball + 1}" if len(pixels) > 1 else "")
            spans.append(f"{name} {ends[0]:g}" + (f" to {ends[1]:g}" if ends[1] > ends[0] else " only"))
        return f"Its room, one number at a time and up to {_MAX_ROOM_PX} px: {', '.join(spans)}."

    def suspects(self, policy: str | None, fix: Trial | None) -> Iterator[Suspect]:
        """The possible causes to test: each touched body removed or moved, and a chain of contacts unlike the fix's."""
        task, placement = self._task, placement_of(self._task, self._run)
        # Only a body that something touches can matter.
        if self._balls:
            touched = self._contacts[:, 1:].ravel().tolist()
        elif placement:
            touched = [placement.blocker]
        else:
            return
        bodies = [each for each in dict.fromkeys(touched) if each in range(len(WALLS), len(task.bodies))]
        for index in (each for each in bodies[:_MAX_BODIES] if each is not None):
            name = f"the {task.name(index)}"
            if index not in task.goal:
                trial = Trial(0, spec=with_task(self._run.spec, without_body(task, index)))
                yield Suspect("remove", name, f"The same ball solves it without {name}", trials=[trial], pick_id=index)
            moved = (with_body_moved(task, index, _NUDGE_PX * x, _NUDGE_PX * y) for x, y in _WAYS.values())
            trials = [Trial(0, spec=with_task(self._run.spec, each)) for each in moved]
            text = f"The same ball solves it with {name} moved by {_NUDGE_PX:g} px"
            yield Suspect("nudge", name, text, trials, pick_id=index, needs=2, weight=0.8, unless="remove")
        if fix is not None and self._balls:
            text = self._parting(place(task, fix.first_action).balls)
            yield Suspect("contacts", "the chain of contacts", text, trials=[fix], pick_id=len(task.bodies), weight=0.3)

    def _parting(self, solution: tuple[Ball, ...]) -> str:
        """Words on where the order in which bodies first meet parts from that of a solution."""
        solved = Script(solution).play(self._task, contacts=True).contacts[:, :3].astype(int)
        ours, theirs = _first_meetings(self._contacts), _first_meetings(solved)
        shared = 0
        while shared < min(len(ours), len(theirs)) and ours[shared][1:] == theirs[shared][1:]:
            shared += 1

        def words(chain: list[tuple[int, int, int]], at: int) -> str:
            """One meeting of a chain in words, or that the chain has ended."""
            if at >= len(chain):
                return "nothing new meets"
            frame, first, second = chain[at]
            return f"the {self._task.name(second)} meets the {self._task.name(first)} at frame {frame}"

        if shared == len(ours) == len(theirs):
            return "The same bodies meet in the same order as in the nearest solution, at other times or speeds"
        lead = f"As in the nearest solution, {words(ours, shared - 1)}. Then" if shared else "First"
        return f"{lead} {words(ours, shared)}, where in the solution {words(theirs, shared)}"

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        """For each of about ten frames, trials that give one body a random push there."""
        if not self._pushed:
            return
        rng, row = np.random.default_rng(0), pick_ids(self._task).index(self._task.goal[0])

        frames = np.linspace(1, min(self._still_from() + 30, MAX_STEPS - TOUCH_STEPS), 10).astype(int).tolist()
        for frame in dict.fromkeys(frames):
            pushes = ((int(rng.choice(self._pushed)), *rng.normal(0, PUSH_PX_S, 2).tolist()) for _ in range(_FUTURES))
            yield [Trial(frame, (Edit(PUSH, push),), watch=functools.partial(_path_of_row, row)) for push in pushes]

    def rescue_by(self, future: Trial) -> str:
        """The sentence that says which random push solved the task."""
        match future.changes:
            case (Edit(values=(body, x_px_s, y_px_s)),):
                push = f"pushing the {self._task.name(int(body))} by ({x_px_s:.1f}, {y_px_s:.1f}) px/s"
                return f"At frame {future.frame}, {push} solves it."
        return ""


def _path_of_row(row: int, scene: Scene, transition: Transition) -> Array:
    """Returns the place, at every fifth frame of a step, of the body whose poses are in one row."""
    return transition.frames["poses"][::5, row, :2]


def _first_meetings(contacts: Array) -> list[tuple[int, int, int]]:
    """The frame and the two bodies of each pair's first touch, in order, without pairs that touch from the start."""
    firsts: dict[tuple[int, int], int] = {}
    for frame, first, second in contacts.tolist():
        firsts.setdefault((first, second), frame)
    return [(frame, *pair) for pair, frame in firsts.items() if frame > 5]
