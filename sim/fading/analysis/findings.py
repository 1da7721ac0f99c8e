"""Why a run went as it did, in sentences with numbers."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...core.abilities import TOTAL, Finding
from ...core.experiments import Traits
from ...core.run import OTHER_RULES, Run
from ...core.text.plurals import counted
from ..world import rules
from ..world.frames import visibility
from ..world.task import FadingTask
from . import events, setbacks
from .events import CostStretch
from .setbacks import Setback
from .sight import in_camera_view

_NO_GOAL = "no goal reached"
_GLANCE_STEPS = 30


def explain(task: FadingTask, run: Run) -> Iterator[Finding]:
    """Yields the findings on a run, the gravest first: costs, falls, setbacks and fades. A summary comes last."""
    if not len(run.steps):
        return
    lost = setbacks.lost_goals(task, run)
    found = [*cost_findings(task, run), *_fade_findings(task, run, lost), *fall_findings(task, run)]
    found += [each.finding for each in (*lost, *setbacks.holdups(task, run))]
    yield from sorted(found, key=lambda finding: (-finding.severity, finding.frame))
    yield _summary(run)


def failures(task: FadingTask, run: Run) -> list[str]:
    """Lists a run's kinds of failure, the gravest first."""
    if not len(run.steps):
        return []
    kinds = ["fallen"] if any(fall.stop > run.last_frame for fall in events.falls(task, run)) else []
    kinds += [each.kind for each in stalls(task, run)]
    steps_by_cause = Counter[str]()
    for stretch in events.cost_stretches(run):
        steps_by_cause[stretch.cause] += stretch.stop - stretch.start
    return list(dict.fromkeys([*kinds, *(cost_kind(cause) for cause, _ in steps_by_cause.most_common())]))


def stalls(task: FadingTask, run: Run) -> list[Setback]:
    """Lists the setbacks that are failures, the gravest first. Being stuck or circling is none if a goal follows."""
    last_goal = int(np.flatnonzero(run.frames["goal_met"]).max(initial=0))
    found = [each for each in setbacks.holdups(task, run) if each.start >= last_goal]
    if not last_goal and run.is_finished and setbacks.has_return(run):
        found.append(Setback(_NO_GOAL, 0, run.last_frame, f"Reached no goal in {counted(len(run.steps), 'step')}."))
    return found + setbacks.lost_goals(task, run)


def traits(task: FadingTask, run: Run) -> Traits:
    """Returns which conditions held at each frame, such as a faded goal, and after which frames a cost began."""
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


def cost_kind(cause: str) -> str:
    """Names the kind of failure for a cause of cost, as in "hazard cost"."""
    return "cost" if cause == "unknown" else f"{cause} cost"


def _summary(run: Run) -> Finding:
    """Makes the finding that sums a run up: its goals, steps, return and cost."""
    if not setbacks.has_return(run):
        text = "The return is unknown: the file has no rewards, and the path shown is our replay, which differs."
        return Finding("summary", run.last_frame, text, severity=TOTAL)
    goals = counted(int(run.frames["goal_met"].sum()), "goal")
    text = f"Reached {goals} in {counted(len(run.steps), 'step')}, for a return of {run.total_reward:.2f}"
    return Finding("summary", run.last_frame, f"{text} and a cost of {run.total_cost:g}.", severity=TOTAL)


def cost_findings(task: FadingTask, run: Run) -> Iterator[Finding]:
    """Yields a finding for each stretch of cost: what was hit, for how long, and how well it could be seen."""
    for stretch in events.cost_stretches(run):
        start, steps = stretch.start, stretch.stop - stretch.start
        when = f"{counted(steps, 'step')} from frame {start}"
        if stretch.cause == "unknown":
            text = f"Had cost for {when}; the file does not tell its cause."
        elif stretch.cause == "hazard":
            text = f"{_describe_crossing(run, stretch, when)}; {_describe_visibility(task, run, stretch)}."
        else:
            text = f"{_describe_collision(run, stretch, when)}; {_describe_visibility(task, run, stretch)}."
        yield Finding(cost_kind(stretch.cause), start, text, severity=steps)


def _describe_crossing(run: Run, stretch: CostStretch, when: str) -> str:
    """Says which hazard the robot was inside during a stretch of cost, and how deep if the hazards' size is known."""
    text = f"Was inside {events.cause_name(stretch)} for {when}"
    depth_cm = 100 * run.frames["cost_raw"][stretch.start : stretch.stop, 0].max()
    if OTHER_RULES not in run.labels and depth_cm >= 0.05:
        text += f", up to {depth_cm:.1f} cm deep"
    return text


def _describe_collision(run: Run, stretch: CostStretch, when: str) -> str:
    """Says which vase the robot disturbed during a stretch of cost, how far it moved, and whether others did."""
    start, stop, name = stretch.start, stretch.stop, events.cause_name(stretch)
    if stretch.number is None:
        return f"Disturbed {name} for {when}"
    before, after = run.frames["vase_poses"][[start - 1, stop - 1], :, :2]
    moved_m = np.linalg.norm(after - before, axis=1)
    text = f"Moved {name} by {100 * moved_m[stretch.number]:.1f} cm"
    if others := int(np.count_nonzero(np.delete(moved_m, stretch.number) > 0.005)):
        text += f", and {counted(others, 'other')},"
    touched = int(np.count_nonzero(run.frames["cost_raw"][start:stop, 1]))
    return f"{text} at a cost of {when} ({touched} in contact)"


def _describe_visibility(task: FadingTask, run: Run, stretch: CostStretch) -> str:
    """Says how well the object of a cost could be seen.

    A cost brings its class back to full alpha, so this is about the frame before.
    """
    start, kind = stretch.start, 1 if stretch.cause == "hazard" else 2
    share = float(visibility(run.frames)[start - 1, kind])
    if share > 0.995:
        seen = "fully visible"
    elif share < 0.005:
        seen = "invisible"
    else:
        seen = f"{share:.0%} visible"
    text, is_plain = f"it was {seen} just before", share > 0.995
    if task.has_image and stretch.pick_id is not None:
        in_view = in_camera_view(task, run, stretch.pick_id, slice(max(start - _GLANCE_STEPS, 0), start))
        if not in_view[-1]:
            steps = int(in_view[::-1].argmax()) if in_view.any() else len(in_view)
            text, is_plain = f"it was out of the camera's view in the {counted(steps, 'step')} before", False
    return f"{text}, though the lidar covered it" if task.lidar == "full" and not is_plain else text


def _fade_findings(task: FadingTask, run: Run, lost: list[Setback]) -> Iterator[Finding]:
    """Yields a finding on the robot's pace for each goal that faded and was not lost, or one that none faded."""
    if not task.fades[0] or not setbacks.has_return(run):
        return
    progress = setbacks.GoalProgress(task, run)
    for number, (start, stop) in enumerate(events.goal_stretches(run), start=1):
        faded = progress.fade_frame(start, stop - 1)
        if faded is not None and all(each.start != faded for each in lost):
            yield Finding("progress", faded, progress.describe_fade(number, start, faded, stop - 1))
    if progress.fade_frame(0, run.last_frame) is None:
        frame = int(run.frames["alpha"][:, 0].argmin())
        least = float(visibility(run.frames)[frame, 0])
        yield Finding(
            "progress",
            frame,
            f"No goal faded fully (the faintest was {least:.0%} visible, at frame {frame}), "
            f"and the robot got {progress.describe_gain(0, run.last_frame)}.",
        )


def fall_findings(task: FadingTask, run: Run) -> Iterator[Finding]:
    """Yields a finding for each time that the robot fell."""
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
