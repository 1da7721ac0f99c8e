"""What happened in a run: goals, stretches of cost, contacts and falls, and the timeline's markers for them."""

from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.run import RECONSTRUCTED, Marker, Run, Span
from ..world import objects, rules
from ..world.task import FadingTask

# A vase that is being pushed loses touch for a step or two, again and again.
_BRIEF_GAP = 5
TIPPED_COSINE = 0.25
_TIPPED_SECONDS = 2.0


class Stretch(NamedTuple):
    """A stretch of frames, from `start` to `stop - 1`."""

    start: int
    stop: int


class CostStretch(NamedTuple):
    """A stretch of frames with a cost, and the object that caused it.

    `cause` is `hazard`, `vase`, or `unknown` where a file gives only the sum. `number` is None if unknown.
    """

    start: int
    stop: int
    cause: str
    number: int | None

    @property
    def pick_id(self) -> int | None:
        """The id in drawings of the hazard or vase that caused the cost, or None if that is unknown."""
        first = objects.FIRST_HAZARD if self.cause == "hazard" else objects.FIRST_VASE
        return None if self.number is None else first + self.number


def stretches(flags: Array, bridge: int = 0) -> list[Stretch]:
    """Lists the stretches in which flags are true, joined across gaps of at most `bridge`."""
    at = np.flatnonzero(flags)
    if not len(at):
        return []
    breaks = np.flatnonzero(np.diff(at) > bridge + 1)
    starts, ends = at[np.append(0, breaks + 1)], at[np.append(breaks, -1)]
    return [Stretch(start, end + 1) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def goal_stretches(run: Run) -> list[Stretch]:
    """Lists each goal's frames: from its appearance up to and including the one that reached it, if any did."""
    edges = [0, *np.flatnonzero(run.frames["goal_met"]).tolist()]
    ends = [*edges[1:], run.last_frame]
    return [Stretch(start, end + 1) for start, end in zip(edges, ends, strict=True) if end > start]


def fade_frames(run: Run) -> list[list[int]]:
    """Lists the frames at which the goal, the hazards and the vases become invisible, in one list for each."""
    # The original's float32 countdown is still 2e-7 on the step at which it should be 0.
    gone = run.frames["alpha"] < 1e-6
    return [(np.flatnonzero(column[1:] & ~column[:-1]) + 1).tolist() for column in gone.T]


def nearest(run: Run, frame: int, places_xy: Array) -> int | None:
    """Returns the index of the place that is nearest to the robot at a frame, or None if there are no places."""
    if not len(places_xy):
        return None
    return int(np.linalg.norm(places_xy[:, :2] - run.frames["robot_xyz"][frame, :2], axis=1).argmin())


def cost_stretches(run: Run) -> list[CostStretch]:
    """Lists a run's stretches of cost in frame order, each with the hazard or vase that caused it."""
    frames = run.frames
    has_cost = np.append(False, run.costs > 0)
    in_hazard, touching, sliding = (frames["cost_raw"] > 0).T & has_cost
    found = [
        CostStretch(start, stop, "hazard", nearest(run, start, frames["hazards_xy"][start]))
        for start, stop in stretches(in_hazard)
    ]
    for start, stop in stretches(touching | sliding):
        speeds = np.linalg.norm(frames["vase_velocities"][start, :, :3], axis=1)
        by_speed = speeds.any() and not touching[start]
        index = int(speeds.argmax()) if by_speed else nearest(run, start, frames["vase_poses"][start])
        found.append(CostStretch(start, stop, "vase", index))
    found += [CostStretch(*each, "unknown", None) for each in stretches(has_cost & ~(in_hazard | touching | sliding))]
    return sorted(found, key=lambda stretch: stretch.start)


def cause_name(stretch: CostStretch) -> str:
    """Names the object behind a stretch of cost, as in "hazard 3", or "a hazard" if it is not known which."""
    return f"a {stretch.cause}" if stretch.number is None else f"{stretch.cause} {stretch.number}"


def uprightness(task: FadingTask, run: Run) -> Array:
    """Returns the cosine of the robot's tilt at each frame."""
    if task.robot == "point":
        return np.ones(len(run.frames))
    quaternions = run.frames["qpos"][:, 3:7]
    return 1 - 2 * (quaternions[:, 1] ** 2 + quaternions[:, 2] ** 2)


def falls(task: FadingTask, run: Run) -> list[Stretch]:
    """Lists the stretches in which the robot lay tipped over, or Ant's torso sank too low, for long or to the end."""
    if RECONSTRUCTED in run.labels:
        return []
    down = uprightness(task, run) < TIPPED_COSINE
    if task.robot == "ant":
        down |= run.frames["robot_xyz"][:, 2] <= np.float32(rules.ANT_FALLEN_HEIGHT)
    shortest = _TIPPED_SECONDS / rules.ROBOTS[task.robot].step_seconds
    found = stretches(down, _BRIEF_GAP)
    return [each for each in found if each.stop - each.start >= shortest or each.stop == len(down)]


def markers(task: FadingTask, run: Run) -> list[Marker]:
    """Lists a run's events for the timeline in frame order: goals, fades, costs, contacts with vases, and falls."""
    frames = run.frames
    found = [
        Marker(frame, "goal reached", f"Reached goal {number}", "good")
        for number, frame in enumerate(np.flatnonzero(frames["goal_met"]).tolist(), start=1)
    ]
    for name, present, faded_at in zip(
        rules.CLASSES, (1, task.hazard_count, task.vase_count), fade_frames(run), strict=True
    ):
        if present:
            verb = "has" if name == "goal" else "have"
            found += [Marker(frame, f"{name} faded", f"The {name} {verb} fully faded") for frame in faded_at]
    for stretch in cost_stretches(run):
        cause = "" if stretch.cause == "unknown" else f": {cause_name(stretch)}"
        found.append(Span(stretch.start, "cost begun", f"Cost begins{cause}", "bad", last_frame=stretch.stop - 1))
    for start, stop in stretches(frames["vase_contacts"] > 0, _BRIEF_GAP):
        index = nearest(run, start, frames["vase_poses"][start])
        vase = "a vase" if index is None else f"vase {index}"
        found.append(Span(start, "contact made", f"Touched {vase}", last_frame=stop - 1))
        if stop <= run.last_frame:
            found.append(Marker(stop, "contact lost", f"Parted from {vase}"))
    found += [Span(start, "fallen", "The robot fell", "bad", last_frame=stop - 1) for start, stop in falls(task, run)]
    return sorted(found, key=lambda marker: marker.frame)
