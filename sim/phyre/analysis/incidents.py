"""A failed attempt, and the changes worth trying on it: pushes, other balls, and tasks with a body removed or moved."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, PlaceboTest, Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.telling import Evidence, Telling
from ...core.trials import ActionOverride, Proposal, Proposals, Proposing, Result, Trial, scan_back
from ..specs import task_of, with_task
from ..tasks.archive import published_solutions
from ..world.actions import Ball, from_pixels, place, playable_balls, to_action, valid
from ..world.attempt import PUSH, Script, contacts_of, motion_of, pick_ids, placement_of, push_of, script_of
from ..world.bodies import WALLS
from ..world.judge import solves
from ..world.search import nearer_solutions
from ..world.simulation import MAX_STEPS, TOUCH_STEPS
from ..world.task import Task
from . import telling
from .findings import MOVES, closest_call, placement_words, start_pixels

PUSH_PX_S = 20.0  # What a third of a second of falling gives.
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_STILL_PX_S = 0.5
_STILL_STRIDE = 200  # Frames between pushes on a body that lies still, where others get one every 30.
_NUDGE_PX = 4.0
_SHIFTS_PX = (5, 10, 20)
# For a ball's x, y and radius, made less and made more: what was wrong if that helps, and the change in words.
_SHIFT_WORDS = (
    (("too far right", "to the left"), ("too far left", "to the right")),
    (("too high", "lower"), ("too low", "higher")),
    (("too large", "smaller in radius"), ("too small", "larger in radius")),
)
_JITTER_PX = 2
_PLACEBO_TRIES = 16
_NARROW_PX = 3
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
        balls = playable_balls(played, run.actions[0] if trial.first_action is None else trial.first_action)
        pushes = [push_of(task, dataclasses.replace(each, frame=trial.frame), task.balls) for each in edits]
        results.append(_RESULTS[solves(played, balls, pushes) if balls else None])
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
    placebo = f"moving the ball by up to {_JITTER_PX} px"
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
        velocities = motion_of(self._task, self._run)["velocities"]
        tried_at: dict[tuple[int, str], int] = {}

        def is_worth_trying(body: int, way: str, frame: int) -> bool:
            """Returns whether a push may do what the others tried so far have not."""
            x_px_s, y_px_s, _ = np.abs(velocities[min(frame, len(velocities) - 1), pick_ids(self._task).index(body)])
            if len(pushes) == 1 or frame == 1 or y_px_s > _STILL_PX_S:
                return True
            if _WAYS[way][1]:  # On a level support, a body hops and lands where it would have been.
                return False
            return x_px_s > _STILL_PX_S or tried_at.get((body, way), np.inf) - frame >= _STILL_STRIDE

        def at(frame: int) -> Proposing[bool]:
            """Proposes each push at one frame, and returns whether any solved the task."""
            for body, way in pushes:
                if not is_worth_trying(body, way, frame):
                    continue
                tried_at[body, way] = frame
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
        return int(np.flatnonzero(speeds > _STILL_PX_S).max(initial=0)) + 1

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Proposes placements ever nearer to the attempt's, and last the best one with its room to stray."""
        task, start = self._task, start_pixels(self._run)
        nearer, best, tried = nearer_solutions(task, start, published_solutions(task)), None, None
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
            parting = f" {self._parting(balls)}" if self._balls else ""
            yield best._replace(text=f"Put {placement_words(task, balls, start)}. {room}{parting}")
        return elsewhere

    def _room(self, pixels: Array) -> Proposing[str]:
        """Proposes moving each number of a solution by itself, and returns a sentence on the least stray that fails."""
        for stray_px in range(1, _MAX_ROOM_PX + 1):
            for (ball, axis), is_more in itertools.product(np.ndindex(pixels.shape), (False, True)):
                moved = pixels.copy()
                moved[ball, axis] += stray_px if is_more else -stray_px
                if not valid(self._task, from_pixels(moved[None]))[0]:
                    continue  # No player could put it there.
                if not (yield Proposal(Trial(0, (ActionOverride(to_action(moved)[None]),)), np.inf)):
                    which = "" if len(pixels) == 1 else f"with the {('first', 'second')[ball]} ball "
                    opening = "It is a narrow solution:" if stray_px <= _NARROW_PX else "It has some room, but"
                    return f"{opening} {which}{stray_px} px {MOVES[axis][is_more]}, it fails."
        return f"It has room: up to {_MAX_ROOM_PX} px off in any one way that is allowed, it still solves."

    def placebos(self, policy: str | None) -> tuple[Trial, ...]:
        """Lists attempts that each put the balls a pixel or two from where this one did."""
        return self._placebos

    @functools.cached_property
    def _jittered_px(self) -> Array:
        """The balls of different valid attempts within a few pixels of this one, as (attempts, balls, 3)."""
        offsets = np.random.default_rng(0).integers(
            -_JITTER_PX, _JITTER_PX + 1, (8 * _PLACEBO_TRIES, len(self._balls), 3)
        )
        offsets[..., 2] = 0
        _, firsts = np.unique(offsets, axis=0, return_index=True)
        pixels = np.array(self._balls, float) + np.array([each for each in offsets[np.sort(firsts)] if each.any()])
        return pixels[valid(self._task, from_pixels(pixels))][:_PLACEBO_TRIES]

    @functools.cached_property
    def _placebos(self) -> tuple[Trial, ...]:
        """The attempts near this one, or none if it is invalid."""
        return _attempts(self._jittered_px) if self._balls else ()

    def suspects(self, policy: str | None) -> Iterator[Suspect]:
        """The possible causes to test: one number of the action changed, and each touched body moved or removed.

        A fixed body is never removed. It is what the puzzle is about, so a solution without it says nothing.
        """
        if not self._placebos:
            return
        yield from self._shifted_balls()
        task, touched = self._task, dict.fromkeys(self._contacts[:, 1:].ravel().tolist())
        for index in [each for each in touched if each in range(len(WALLS), len(task.bodies))][:_MAX_BODIES]:
            name = f"the {task.name(index)}"
            if index in task.moving and index not in task.goal:
                yield self._changed_task("remove", index, f"without {name}", without_body(task, index), weight=1.0)
            for way, (x, y) in _WAYS.items():
                moved = with_body_moved(task, index, _NUDGE_PX * x, _NUDGE_PX * y)
                yield self._changed_task(
                    "nudge", index, f"with {name} moved {way} by {_NUDGE_PX:g} px", moved, weight=0.8
                )

    def _shifted_balls(self) -> Iterator[Suspect]:
        """Yields suspects that change one number of one ball, each way and by ever more, where the ball still fits."""
        start = np.array(self._balls, float)
        for (ball, axis), is_more, amount_px in itertools.product(np.ndindex(start.shape), (False, True), _SHIFTS_PX):
            shift = np.zeros(start.shape)
            shift[ball, axis] = amount_px if is_more else -amount_px
            own, *with_change = _attempts(np.concatenate([start[None], self._jittered_px]) + shift)
            if playable_balls(self._task, own.first_action) is None:
                continue
            name, (fault, change) = f"the {self._task.name(len(self._task.bodies) + ball)}", _SHIFT_WORDS[axis][is_more]
            yield Suspect(
                kind=fault,
                subject=name,
                text=f"{name.capitalize()} is {fault}: {amount_px} px {change}, it solves",
                trial=own,
                placebo_test=PlaceboTest(tuple(with_change), self._placebos),
                pick_id=len(self._task.bodies) + ball,
                is_about_policy=True,
                unless=(fault,),
            )

    def _changed_task(self, kind: str, body: int, words: str, task: Task, *, weight: float) -> Suspect:
        """Makes the suspect that holds if this attempt, and those near it, solve a task with one body changed.

        It does not hold if the changed task solves itself, since the ball then has no part in that.
        """
        spec, solves_itself = with_task(self._run.spec, task), functools.cache(lambda: solves(task))
        with_change = tuple(Trial(0, trial.changes, spec=spec) for trial in self._placebos)
        return Suspect(
            kind=kind,
            subject=f"the {self._task.name(body)}",
            text=f"The same ball solves it {words}",
            trial=Trial(0, spec=spec),
            placebo_test=PlaceboTest(with_change, self._placebos),
            pick_id=body,
            weight=weight,
            holds=lambda trial, result: self.is_avoided(trial, result) and not solves_itself(),
            unless=(kind,),
        )

    def describe_no_suspects(self, policy: str | None) -> str:
        """Says why no cause was tested."""
        return super().describe_no_suspects(policy) if self._balls else "None was tried: the ball does not fit there."

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the attempt into the few words of a story."""
        return telling.tell(self._task, self._run, evidence)

    def _parting(self, solution: tuple[Ball, ...]) -> str:
        """Says in a sentence where the order in which bodies first meet in a solution parts from this attempt's."""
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
            return "With the change, the same bodies meet in the same order, at other times or speeds."
        return f"With the change, {words(theirs, shared)}. Without it, {words(ours, shared)}."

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


def _attempts(pixels: Array) -> tuple[Trial, ...]:
    """Makes a trial of each attempt of (attempts, balls, 3) whole pixels."""
    return tuple(Trial(0, (ActionOverride(action[None]),)) for action in from_pixels(pixels))


def _path_of_row(row: int, scene: Scene, transition: Transition) -> Array:
    """Returns the place, at every fifth frame of a step, of the body whose poses are in one row."""
    return transition.frames["poses"][::5, row, :2]


def _first_meetings(contacts: Array) -> list[tuple[int, int, int]]:
    """The frame and the two bodies of each pair's first touch, in order, without pairs that touch from the start."""
    firsts: dict[tuple[int, int], int] = {}
    for frame, first, second in contacts.tolist():
        firsts.setdefault((first, second), frame)
    return [(frame, *pair) for pair, frame in firsts.items() if frame > 5]
