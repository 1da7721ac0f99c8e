"""Stretches in which the robot got no nearer to a goal: stuck, circling, or having lost it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.abilities import Finding
from ...core.run import Run, Span
from ...core.text.plurals import counted
from ..view.overlays import goal_belief_world
from ..world import rules
from ..world.frames import knows_goal
from ..world.task import FadingTask
from . import events
from .events import Stretch

STUCK_STEPS = 100
STUCK_SPAN_M = 0.1
CIRCLING_TURNS = 2.0
STUCK, CIRCLING, GOAL_LOST, NO_PROGRESS = "stuck", "circling", "goal lost", "no progress"
_LOST_SHARE = 0.25  # Of its earlier pace. A robot that closes in more slowly has all but stopped.
_LOST_STEPS = 50  # For one that was closing in on this very goal until it faded.
_ADRIFT_STEPS = 250  # For any other. Turning round and a detour take less.
_NEARER_M = 0.05  # A smaller gain on the closest approach so far is none.


class Setback(NamedTuple):
    """Frames `start` to `last`, all with one goal."""

    kind: str
    start: int
    last: int
    text: str

    @property
    def finding(self) -> Finding:
        return Finding(self.kind, self.start, self.text, severity=self.last - self.start)

    @property
    def marker(self) -> Span:
        words = {STUCK: "Stuck", CIRCLING: "Going round in circles", GOAL_LOST: "Lost the goal"}
        text = f"{words.get(self.kind, 'No nearer to the goal')} for {counted(self.last - self.start, 'step')}"
        return Span(self.start, self.kind, text, "bad", last_frame=self.last)


def holdups(task: FadingTask, run: Run) -> list[Setback]:
    return [*_circling(run), *_stuck(task, run)]


def lost_goals(task: FadingTask, run: Run) -> list[Setback]:
    """The goals that the robot stopped closing in on, once they had faded or, if they never did, from the start."""
    if not has_return(run):
        return []
    progress, found = GoalProgress(task, run), []
    for number, (start, stop) in enumerate(events.goal_stretches(run), start=1):
        end, faded = stop - 1, progress.fade_frame(start, stop - 1)
        if faded is not None and progress.is_lost(start, faded, end):
            text = progress.fade_text(number, start, faded, end) + progress.adrift_text(faded, end)
            found.append(Setback(GOAL_LOST, faded, end, text))
        elif faded is None and not run.frames["goal_met"][end] and progress.is_lost(start, start, end):
            text = f"Goal {number} appeared at frame {start}: the robot got {progress.words(start, end)}"
            text += f", and {progress.ending(end)}.{progress.adrift_text(start, end)}"
            found.append(Setback(NO_PROGRESS, start, end, text))
    return found


def has_return(run: Run) -> bool:
    """False for a log with no rewards whose replay differs. Its goals and its progress are then unknown too."""
    return not math.isnan(run.total_reward)


def markers(task: FadingTask, run: Run) -> list[Span]:
    return [each.marker for each in (*holdups(task, run), *lost_goals(task, run))] if len(run.steps) else []


class GoalProgress:
    """How much nearer the steps took the robot to the goal that it had at the time. Edits are left out."""

    def __init__(self, task: FadingTask, run: Run) -> None:
        self._task, self._run = task, run
        self._closed_m = np.concatenate([[0.0], np.cumsum(run.rewards - run.frames["goal_met"][1:])])
        self._fade_frames = events.fade_frames(run)[0] if task.fades[0] else []

    def fade_frame(self, start: int, end: int) -> int | None:
        return next((frame for frame in self._fade_frames if start < frame < end), None)

    def speed_m_s(self, start: int, end: int) -> float:
        seconds = max(end - start, 1) * rules.ROBOTS[self._task.robot].step_seconds
        return float(self._closed_m[end] - self._closed_m[start]) / seconds

    def is_lost(self, start: int, faded: int, end: int) -> bool:
        """A robot often coasts away as a goal appears, so its pace towards the goals before that counts too."""
        before, after = self.speed_m_s(start, faded), self.speed_m_s(faded, end)
        is_reached = bool(self._run.frames["goal_met"][end])
        if not is_reached and end - faded >= _LOST_STEPS and before > 0 and after < _LOST_SHARE * before:
            return True
        if end - faded < _ADRIFT_STEPS:
            return False
        if len(self._adrift(faded, end)) >= _ADRIFT_STEPS:  # A late recovery would hide this in any mean pace.
            return True
        usual = max(before, self.speed_m_s(0, start), 0.0)
        # It may have got most of the way before it began to wander.
        lately = after if is_reached else self.speed_m_s(end - max((end - faded) // 2, _ADRIFT_STEPS), end)
        return min(after, lately) <= _LOST_SHARE * usual

    def _adrift(self, start: int, end: int) -> range:
        """The longest stretch of steps that brought no new closest approach."""
        closest_m = np.maximum.accumulate(self._closed_m[start : end + 1])
        lasts = np.searchsorted(closest_m, closest_m + _NEARER_M) - 1
        first = int((lasts - np.arange(len(lasts))).argmax())
        return range(start + first, start + int(lasts[first]))

    def adrift_text(self, start: int, end: int) -> str:
        """A further sentence, where a long stretch with no gain was only a part of these frames."""
        if not _ADRIFT_STEPS <= len(steps := self._adrift(start, end)) < end - start:
            return ""
        gain = f"gained under {100 * _NEARER_M:.0f} cm on its closest approach"
        return f" From frame {steps.start} to {steps.stop} it {gain}."

    def words(self, start: int, end: int) -> str:
        metres = float(self._closed_m[end] - self._closed_m[start])
        way = "closer" if metres >= 0 else "further away"
        return f"{abs(metres):.2f} m {way} in {counted(end - start, 'step')} ({self.speed_m_s(start, end):+.2f} m/s)"

    def fade_text(self, number: int, start: int, faded: int, end: int) -> str:
        paces = f"{self.words(start, faded)} before, {self.words(faded, end)} after"
        return f"Goal {number} faded at frame {faded}: the robot got {paces}, and {self.ending(end)}."

    def ending(self, end: int) -> str:
        frames = self._run.frames
        if frames["goal_met"][end]:
            text = f"reached it at frame {end}"
        elif knows_goal(frames, end):
            text = f"ended {math.dist(frames['robot_xyz'][end, :2], frames['goal_xy'][end]):.2f} m from it"
        else:
            text = "did not reach it"
        if (belief := goal_belief_world(self._task, self._run, end - 1)) is not None:
            text += f", believing it {math.dist(belief, frames['goal_xy'][end - 1]):.2f} m from where it was"
        return text


def _turning_stretches(run: Run) -> Iterator[tuple[Stretch, float]]:
    """For each goal, the stretch with the most net turning, if that is enough to call circling."""
    turns = np.unwrap(run.frames["robot_heading"].astype(float)) / math.tau
    for start, stop in events.goal_stretches(run):
        period = turns[start:stop]
        first, last = sorted((int(period.argmin()), int(period.argmax())))
        if abs(period[last] - period[first]) >= CIRCLING_TURNS:
            yield Stretch(start + first, start + last + 1), float(period[last] - period[first])


def _circling(run: Run) -> Iterator[Setback]:
    for (start, stop), turns in _turning_stretches(run):
        path = run.frames["robot_xyz"][start:stop, :2]
        radius = float(np.linalg.norm(path - path.mean(0), axis=1).mean())
        way = "counter-clockwise" if turns > 0 else "clockwise"
        text = f"Went {abs(turns):.1f} times round {way} between frames {start} and {stop - 1}"
        yield Setback(CIRCLING, start, stop - 1, f"{text} with no new goal, about {radius:.2f} m from one spot.")


def _stuck(task: FadingTask, run: Run) -> Iterator[Setback]:
    path = run.frames["robot_xyz"][:, :2]
    if len(path) <= STUCK_STEPS:
        return
    windows = sliding_window_view(np.ascontiguousarray(path.T), STUCK_STEPS + 1, axis=1)
    still = np.hypot(*np.ptp(windows, axis=2)) < STUCK_SPAN_M
    # A robot that spins on the spot or lies on its back has its own finding.
    for start, stop in (*(stretch for stretch, _ in _turning_stretches(run)), *events.falls(task, run)):
        still[max(0, start - STUCK_STEPS // 2) : stop] = False
    for appeared, goal_stop in events.goal_stretches(run):
        for first, stop in events.stretches(still[appeared : max(goal_stop - STUCK_STEPS, 0)], STUCK_STEPS):
            start, end = appeared + first, appeared + stop - 1 + STUCK_STEPS
            moved_cm = 100 * math.dist(path[start], path[end])
            text = f"Was stuck for {end - start} steps from frame {start}, moving {moved_cm:.0f} cm"
            if knows_goal(run.frames, start):
                text += f" with the goal {math.dist(path[end], run.frames['goal_xy'][end - 1]):.2f} m away"
            yield Setback(STUCK, start, end, f"{text}.")
