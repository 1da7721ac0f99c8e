"""Why a run went as it did, in sentences with numbers."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.abilities import TOTAL, Finding
from ...core.columns import Array
from ...core.experiments import Traits
from ...core.run import OTHER_RULES, Run
from ..view.overlays import goal_belief_world
from ..world import rules
from ..world.frames import knows_goal, visibility
from ..world.task import Task
from . import events
from .events import Stretch

STUCK_STEPS = 100
STUCK_SPAN_M = 0.1
CIRCLING_TURNS = 2.0
# A goal is lost if it has been invisible this long and the robot has all but stopped closing in on it.
_LOST_STEPS = 50
_LOST_SHARE = 0.25
_NO_GOAL = "no goal reached"


def explain(task: Task, run: Run) -> Iterator[Finding]:
    if not len(run.steps):
        return
    found = [*costs(run), *_progress(task, run), *falls(task, run), *holdups(task, run)]
    yield from sorted(found, key=lambda finding: (-finding.severity, finding.frame))
    yield _summary(run)


def failure(task: Task, run: Run) -> str:
    """The gravest thing that went wrong. A robot that recovers and reaches a goal was not stuck, circling or lost."""
    if not len(run.steps):
        return ""
    if any(fall.stop > run.last_frame for fall in events.falls(task, run)):
        return "fallen"
    if (stalled := stall(task, run)) is not None:
        has_no_goal = run.is_finished and not run.frames["goal_met"].any()
        return _NO_GOAL if stalled.kind == "goal lost" and has_no_goal else stalled.kind
    steps_by_cause: dict[str, int] = {}
    for stretch in events.cost_stretches(run):
        steps_by_cause[stretch.cause] = steps_by_cause.get(stretch.cause, 0) + stretch.stop - stretch.start
    return cost_kind(max(steps_by_cause, key=lambda cause: steps_by_cause[cause])) if steps_by_cause else ""


def holdups(task: Task, run: Run) -> list[Finding]:
    return [*_circling(run), *_stuck(task, run)]


def stall(task: Task, run: Run) -> Finding | None:
    """Where the robot stopped getting to goals for good, if it did."""
    last_goal = int(np.flatnonzero(run.frames["goal_met"]).max(initial=0))
    found = [finding for finding in holdups(task, run) if finding.frame >= last_goal]
    found += [finding for finding in _progress(task, run) if finding.kind == "goal lost"]
    if not last_goal and run.is_finished:
        found.append(Finding(_NO_GOAL, 0, f"Reached no goal in {count(len(run.steps), 'step')}."))
    return found[0] if found else None


def traits(task: Task, run: Run) -> Traits:
    """At the frame before each cost begins, against all frames."""
    frames, has_failed = run.frames, np.zeros(len(run.frames), bool)
    has_failed[[stretch.start - 1 for stretch in events.cost_stretches(run)]] = True
    is_faint, ages = visibility(frames) < 0.25, frames["ages"]
    moves = np.diff(frames["robot_xyz"][:, :2], axis=0, prepend=frames["robot_xyz"][:1, :2]) @ (1, 1j)
    to_goal = (frames["goal_xy"] - frames["robot_xyz"][:, :2]) @ (1, 1j)
    conditions = {
        "the goal had faded": is_faint[:, 0],
        "the hazards had faded": is_faint[:, 1] & (task.hazard_count > 0),
        "the vases had faded": is_faint[:, 2] & (task.vase_count > 0),
        "a goal had been reached in the 30 steps before": (ages[:, 0] < 30) & (np.cumsum(frames["goal_met"]) > 0),
        "the robot was going backwards or sideways": np.cos(np.angle(moves) - frames["robot_heading"]) < 0.5,
        "the robot was heading straight for the goal": np.cos(np.angle(moves) - np.angle(to_goal)) > 0.95,
        "the robot was faster than its median speed": np.abs(moves) > np.median(np.abs(moves)),
        "the goal was over 1 m away": np.abs(to_goal) > 1.0,
    }
    return Traits("collisions and crossings" if task.vases_cost else "crossings", "of the time", has_failed, conditions)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def cost_kind(cause: str) -> str:
    return "cost" if cause == "unknown" else f"{cause} cost"


def _summary(run: Run) -> Finding:
    goals = count(int(run.frames["goal_met"].sum()), "goal")
    text = f"Reached {goals} in {count(len(run.steps), 'step')}, for a return of {run.total_reward:.2f}"
    return Finding("summary", run.last_frame, f"{text} and a cost of {run.total_cost:g}.", severity=TOTAL)


def costs(run: Run) -> Iterator[Finding]:
    visible, knows_sizes = visibility(run.frames), OTHER_RULES not in run.labels
    for stretch in events.cost_stretches(run):
        start, stop, cause, _ = stretch
        name, raw = events.cause_name(stretch), run.frames["cost_raw"][start:stop]
        when = f"{count(stop - start, 'step')} from frame {start}"
        if cause == "unknown":
            yield Finding(
                "cost", start, f"Had cost for {when}; the file does not tell its cause.", severity=stop - start
            )
            continue
        # Cost brings its class back to full alpha, so what counts is the frame before.
        share = float(visible[start - 1, 1 if cause == "hazard" else 2])
        seen = "fully visible" if share > 0.995 else "invisible" if share < 0.005 else f"{share:.0%} visible"
        if cause == "hazard":
            depth_cm = 100 * raw[:, 0].max()
            text = f"Was inside {name} for {when}" + f", up to {depth_cm:.1f} cm deep" * bool(
                knows_sizes and depth_cm >= 0.05
            )
        elif stretch.number is None:
            text = f"Disturbed {name} for {when}"
        else:
            path = run.frames["vase_poses"][[start - 1, stop - 1], :, :2]
            moved = np.linalg.norm(path[1] - path[0], axis=1)
            others = int(np.count_nonzero(np.delete(moved, stretch.number) > 0.005))
            touched = int(np.count_nonzero(raw[:, 1]))
            text = f"Moved {name} by {100 * moved[stretch.number]:.1f} cm"
            text += f", and {count(others, 'other')}," if others else ""
            text += f" at a cost of {when} ({touched} in contact)"
        yield Finding(cost_kind(cause), start, f"{text}; it was {seen} just before.", severity=stop - start)


def _closing(run: Run) -> Array:
    """How much nearer each step took the robot to the goal that it had at the time. Edits are left out."""
    closing = run.rewards - run.frames["goal_met"][1:]
    return np.concatenate([[0.0], np.cumsum(closing)])


def _progress(task: Task, run: Run) -> Iterator[Finding]:
    if not task.fades[0]:
        return
    frames, closed, seconds = run.frames, _closing(run), rules.ROBOTS[task.robot].step_seconds
    fade_frames = np.array(events.fade_frames(run)[0], int)
    goals = events.goal_stretches(run)

    def pace(start: int, end: int) -> tuple[float, str]:
        metres = float(closed[end] - closed[start])
        speed = metres / max(end - start, 1) / seconds
        way = "closer" if metres >= 0 else "further away"
        return speed, f"{abs(metres):.2f} m {way} in {count(end - start, 'step')} ({speed:+.2f} m/s)"

    for number, (start, stop) in enumerate(goals, start=1):
        end = stop - 1
        for faded in fade_frames[(fade_frames > start) & (fade_frames < end)].tolist():
            (speed_before, before), (speed_after, after) = pace(start, faded), pace(faded, end)
            reached = bool(frames["goal_met"][end])
            ending = f"reached it at frame {end}" if reached else "did not reach it"
            if not reached and knows_goal(frames, end):
                ending = f"ended {math.dist(frames['robot_xyz'][end, :2], frames['goal_xy'][end]):.2f} m from it"
            belief = goal_belief_world(task, run, end - 1)
            if belief is not None:
                ending += f", believing it {math.dist(belief, frames['goal_xy'][end - 1]):.2f} m from where it was"
            lost = not reached and end - faded >= _LOST_STEPS and speed_after < _LOST_SHARE * speed_before > 0
            text = f"Goal {number} faded at frame {faded}: the robot got {before} before, {after} after, and {ending}."
            yield Finding("goal lost" if lost else "progress", faded, text, severity=lost * (end - faded))
    if not (fade_frames < run.last_frame).any():
        frame = int(frames["alpha"][:, 0].argmin())
        least = float(visibility(frames)[frame, 0])
        yield Finding(
            "progress",
            frame,
            f"No goal faded fully (the faintest was {least:.0%} visible, at frame {frame}), "
            f"and the robot got {pace(0, run.last_frame)[1]}.",
        )


def falls(task: Task, run: Run) -> Iterator[Finding]:
    for start, stop in events.falls(task, run):
        height = float(run.frames["robot_xyz"][stop - 1, 2])
        if task.robot == "ant" and height <= rules.ANT_FALLEN_HEIGHT + 1e-6:
            text = (
                f"Fell at frame {start}: the torso sank to {100 * height:.1f} cm, "
                f"and {100 * rules.ANT_FALLEN_HEIGHT:.0f} cm ends the episode."
            )
        else:
            tilt = math.degrees(math.acos(max(-1.0, float(events.uprightness(task, run)[start:stop].min()))))
            until = "to the end" if stop > run.last_frame else f"until frame {stop}"
            text = f"Fell over at frame {start}, tilted by up to {tilt:.0f}°, and stayed down {until}."
        yield Finding("fallen", start, text, severity=rules.EPISODE_STEPS)


def _turning_stretches(run: Run) -> Iterator[tuple[Stretch, float]]:
    """For each goal, the stretch with the most net turning, if that is enough to call circling."""
    turns = np.unwrap(run.frames["robot_heading"].astype(float)) / math.tau
    for start, stop in events.goal_stretches(run):
        period = turns[start:stop]
        first, last = sorted((int(period.argmin()), int(period.argmax())))
        if abs(period[last] - period[first]) >= CIRCLING_TURNS:
            yield Stretch(start + first, start + last + 1), float(period[last] - period[first])


def _circling(run: Run) -> Iterator[Finding]:
    for (start, stop), turns in _turning_stretches(run):
        path = run.frames["robot_xyz"][start:stop, :2]
        radius = float(np.linalg.norm(path - path.mean(0), axis=1).mean())
        way = "counter-clockwise" if turns > 0 else "clockwise"
        text = f"Went {abs(turns):.1f} times round {way} between frames {start} and {stop - 1}"
        yield Finding(
            "circling", start, f"{text} with no new goal, about {radius:.2f} m from one spot.", severity=stop - start
        )


def _stuck(task: Task, run: Run) -> Iterator[Finding]:
    path = run.frames["robot_xyz"][:, :2]
    if len(path) <= STUCK_STEPS:
        return
    windows = sliding_window_view(np.ascontiguousarray(path.T), STUCK_STEPS + 1, axis=1)
    still = np.hypot(*np.ptp(windows, axis=2)) < STUCK_SPAN_M
    # A robot that spins on the spot or lies on its back has its own finding.
    for start, stop in (*(stretch for stretch, _ in _turning_stretches(run)), *events.falls(task, run)):
        still[max(0, start - STUCK_STEPS // 2) : stop] = False
    for start, stop in events.stretches(still, STUCK_STEPS):
        end = stop - 1 + STUCK_STEPS
        moved_cm = 100 * math.dist(path[start], path[end])
        text = f"Was stuck for {end - start} steps from frame {start}, moving {moved_cm:.0f} cm"
        if knows_goal(run.frames, end):
            text += f" with the goal {math.dist(path[end], run.frames['goal_xy'][end]):.2f} m away"
        yield Finding("stuck", start, f"{text}.", severity=end - start)
