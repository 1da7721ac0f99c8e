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
GOAL_FADING = "the goal fading"
_LOST_SHARE = 0.25  # Of its earlier pace. A robot that closes in more slowly has all but stopped.
_LOST_STEPS = 50  # For one that was closing in on this very goal until it faded.
_ADRIFT_STEPS = 250  # For any other. Turning round and a detour take less.
_NEARER_M = 0.05  # A smaller gain on the closest approach so far is none.


class Setback(NamedTuple):
    """A stretch of frames, `start` to `last`, in which the robot got no nearer to one goal, with a sentence on it.

    `trigger` is as a `Span` has it.
    """

    kind: str
    start: int
    last: int
    text: str
    trigger: str = ""

    @property
    def finding(self) -> Finding:
        """The setback as a finding. The longer it lasted, the more severe it is."""
        return Finding(self.kind, self.start, self.text, severity=self.last - self.start)

    @property
    def marker(self) -> Span:
        """The setback as a span on the timeline."""
        words = {STUCK: "Stuck", CIRCLING: "Going round in circles", GOAL_LOST: "Lost the goal"}
        text = f"{words.get(self.kind, 'No nearer to the goal')} for {counted(self.last - self.start, 'step')}"
        return Span(self.start, self.kind, text, "bad", last_frame=self.last, trigger=self.trigger)


def holdups(task: FadingTask, run: Run) -> list[Setback]:
    """Lists the stretches in which the robot went round in circles or was stuck."""
    return [*_circling(run), *_stuck(task, run)]


def lost_goals(task: FadingTask, run: Run) -> list[Setback]:
    """Lists a setback for each goal that the robot stopped closing in on, after its fade or else from its start."""
    if not has_return(run):
        return []
    progress, found = GoalProgress(task, run), []
    for number, (start, stop) in enumerate(events.goal_stretches(run), start=1):
        end, faded = stop - 1, progress.fade_frame(start, stop - 1)
        if faded is not None and progress.is_lost(start, faded, end):
            text = progress.describe_fade(number, start, faded, end) + progress.describe_drift(faded, end)
            is_from_fade = task.has_image or task.lidar != "full"  # A full lidar goes on showing a faded goal.
            found.append(Setback(GOAL_LOST, faded, end, text, trigger=GOAL_FADING if is_from_fade else ""))
        elif faded is None and not run.frames["goal_met"][end] and progress.is_lost(start, start, end):
            text = f"Goal {number} appeared at frame {start}: the robot got {progress.describe_gain(start, end)}"
            text += f", and {progress.describe_ending(end)}.{progress.describe_drift(start, end)}"
            found.append(Setback(NO_PROGRESS, start, end, text))
    return found


def has_return(run: Run) -> bool:
    """Returns whether a run's rewards are known, and with them its goals and progress.

    They are not for a log with no rewards whose replay differs.
    """
    return not math.isnan(run.total_reward)


def markers(task: FadingTask, run: Run) -> list[Span]:
    """Lists a span on the timeline for each of a run's setbacks."""
    return [each.marker for each in (*holdups(task, run), *lost_goals(task, run))] if len(run.steps) else []


class GoalProgress:
    """Measures and describes how much nearer the steps took the robot to its goal of the time. Edits are left out."""

    def __init__(self, task: FadingTask, run: Run) -> None:
        """Sums up, from the run's rewards, the metres gained by each frame."""
        self._task, self._run = task, run
        self._closed_m = np.concatenate([[0.0], np.cumsum(run.rewards - run.frames["goal_met"][1:])])
        self._fade_frames = events.fade_frames(run)[0] if task.fades[0] else []

    def fade_frame(self, start: int, end: int) -> int | None:
        """Returns the frame between two others at which the goal became invisible, or None if it did not."""
        return next((frame for frame in self._fade_frames if start < frame < end), None)

    def gain_m(self, start: int, end: int) -> float:
        """Returns how much nearer the robot got to its goal between two frames."""
        return float(self._closed_m[end] - self._closed_m[start])

    def speed_m_s(self, start: int, end: int) -> float:
        """Returns the mean speed at which the robot closed in on its goal between two frames."""
        seconds = max(end - start, 1) * rules.ROBOTS[self._task.robot].step_seconds
        return self.gain_m(start, end) / seconds

    def is_lost(self, start: int, faded: int, end: int) -> bool:
        """Returns whether the robot all but stopped closing in on a goal, between the frames `faded` and `end`.

        A robot often coasts away as a goal appears at `start`, so its pace towards earlier goals counts too.
        """
        before, after = self.speed_m_s(start, faded), self.speed_m_s(faded, end)
        is_reached = bool(self._run.frames["goal_met"][end])
        if not is_reached and end - faded >= _LOST_STEPS and before > 0 and after < _LOST_SHARE * before:
            return True
        if end - faded < _ADRIFT_STEPS:
            return False
        # A late recovery would hide this in any mean pace.
        if len(self._longest_drift(faded, end)) >= _ADRIFT_STEPS:
            return True
        usual = max(before, self.speed_m_s(0, start), 0.0)
        # It may have got most of the way before it began to wander.
        lately = after if is_reached else self.speed_m_s(end - max((end - faded) // 2, _ADRIFT_STEPS), end)
        return min(after, lately) <= _LOST_SHARE * usual

    def _longest_drift(self, start: int, end: int) -> range:
        """Returns the longest stretch of steps, between two frames, that brought no new closest approach."""
        closest_m = np.maximum.accumulate(self._closed_m[start : end + 1])
        lasts = np.searchsorted(closest_m, closest_m + _NEARER_M) - 1
        first = int((lasts - np.arange(len(lasts))).argmax())
        return range(start + first, start + int(lasts[first]))

    def describe_drift(self, start: int, end: int) -> str:
        """Gives a sentence on a long stretch with no gain that was only a part of these frames. Else it returns ""."""
        steps = self._longest_drift(start, end)
        if not _ADRIFT_STEPS <= len(steps) < end - start:
            return ""
        gain = f"gained under {100 * _NEARER_M:.0f} cm on its closest approach"
        return f" From frame {steps.start} to {steps.stop} it {gain}."

    def describe_gain(self, start: int, end: int) -> str:
        """Says how much nearer the robot got between two frames, as in "0.50 m closer in 40 steps (+0.62 m/s)"."""
        metres = self.gain_m(start, end)
        way = "closer" if metres >= 0 else "further away"
        return f"{abs(metres):.2f} m {way} in {counted(end - start, 'step')} ({self.speed_m_s(start, end):+.2f} m/s)"

    def describe_fade(self, number: int, start: int, faded: int, end: int) -> str:
        """Says in a sentence how the robot closed in on a goal before and after it faded, and how that ended."""
        paces = f"{self.describe_gain(start, faded)} before, {self.describe_gain(faded, end)} after"
        return f"Goal {number} faded at frame {faded}: the robot got {paces}, and {self.describe_ending(end)}."

    def describe_ending(self, end: int) -> str:
        """Says whether the robot reached its goal at a frame or how far off it was, and where it believed that lay."""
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
    """Yields each goal's stretch with the most net turning, with its signed turns, if that is enough for circling."""
    turns = np.unwrap(run.frames["robot_heading"].astype(float)) / math.tau
    for start, stop in events.goal_stretches(run):
        period = turns[start:stop]
        first, last = sorted((int(period.argmin()), int(period.argmax())))
        if abs(period[last] - period[first]) >= CIRCLING_TURNS:
            yield Stretch(start + first, start + last + 1), float(period[last] - period[first])


def _circling(run: Run) -> Iterator[Setback]:
    """Yields a setback for each stretch in which the robot went round and round without reaching a goal."""
    for (start, stop), turns in _turning_stretches(run):
        path = run.frames["robot_xyz"][start:stop, :2]
        radius = float(np.linalg.norm(path - path.mean(0), axis=1).mean())
        way = "counter-clockwise" if turns > 0 else "clockwise"
        text = f"Went {abs(turns):.1f} times round {way} between frames {start} and {stop - 1}"
        yield Setback(CIRCLING, start, stop - 1, f"{text} with no new goal, about {radius:.2f} m from one spot.")


def _stuck(task: FadingTask, run: Run) -> Iterator[Setback]:
    """Yields a setback for each long stretch in which the robot hardly moved."""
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
