"""What happened in an attempt, read quickly from its frames: markers, the kind of failure, histories and tables."""

from typing import NamedTuple

import numpy as np

from ...core.abilities import ObjectHistory
from ...core.columns import Array, Arrays
from ...core.run import Marker, Run, Span
from ..view.drawing import touch_time
from ..world.actions import UNREADABLE_ANSWER
from ..world.attempt import (
    OUTSIDE_RULES,
    PUSH,
    body_track,
    contacts_of,
    frames_of,
    motion_of,
    pick_ids,
    placement_of,
    script_of,
)
from ..world.bodies import SIZE_NAMES, area_and_centroid
from ..world.geometry import gaps
from ..world.physics import BALL_TOUCH_PX, DENSITY_KG_M2, GRAVITY_M_S2, PX_PER_M, RESTITUTION, STEPS_PER_S
from ..world.simulation import MAX_STEPS, TOUCH_STEPS
from ..world.task import Task

_MAX_TOUCH_MARKERS = 12
_INVALID = {
    "out_of_range": "out of range",
    "out_of_scene": "out of scene",
    "balls_too_close": "balls too close",
    "occlusion": "ball overlaps",
}


class Touch(NamedTuple):
    """An unbroken stretch of frames in which the goal bodies touch."""

    first: int
    last: int

    @property
    def steps(self) -> int:
        """How many frames it lasts."""
        return self.last - self.first + 1


class Hit(NamedTuple):
    """The frame at which a player's ball first meets a dynamic body, with the indices of both."""

    frame: int
    ball: int
    body: int


def touches(frames: Arrays) -> list[Touch]:
    """Every stretch of frames in which the goal bodies touch, in order."""
    streaks = frames["touch_steps"]
    ends = np.flatnonzero((streaks > 0) & (np.append(streaks[1:], 0) == 0)).tolist()
    return [Touch(end - int(streaks[end]) + 1, end) for end in ends]


def goal_gaps(task: Task, frames: Arrays) -> Array:
    """The distance between the goal bodies in each frame, in pixels."""
    first, second = (body_track(task, frames, index) for index in task.goal)
    assert first and second
    return np.where(frames["touch_steps"] > 0, 0.0, gaps(*first, *second))


def first_hits(task: Task, frames: Arrays) -> list[Hit]:
    """Each player's ball's first meeting with a dynamic body of the task, for those that have one."""
    hits = []
    lag = 1 if task.engine == "box2d" else 0  # It acts on an overlap in the step after the one that made it.
    for row, index in list(enumerate(pick_ids(task)))[len(task.moving) :]:
        if (track := body_track(task, frames, index)) is None:
            break
        ball, poses = track
        reach_px = np.full(len(poses), BALL_TOUCH_PX)
        if task.engine == "pymunk":
            # Its bounces can be over between two frames, and then show only as a jolt close to the body.
            fall = (0.0, GRAVITY_M_S2 * PX_PER_M / STEPS_PER_S)
            jolts = np.linalg.norm(np.diff(frames["velocities"][:, row, :2], axis=0) + fall, axis=1)
            speeds = np.linalg.norm(frames["velocities"][:-1, :, :2], axis=2).max(axis=1)
            reach_px[1:] += np.where(jolts > 1.5 * fall[1], 2 * RESTITUTION * speeds / STEPS_PER_S, 0.0)
        found = []
        for other_row, other in enumerate(task.moving):
            body, other_poses = task.bodies[other], frames["poses"][:, other_row].astype(float)
            extent = max(body.size, body.diameter) if body.kind != "ball" else body.size
            apart = np.hypot(*(poses[:, :2] - other_poses[:, :2]).T) - ball.size - extent
            near = np.flatnonzero(apart <= reach_px)
            if len(near):
                met = near[gaps(ball, poses[near], body, other_poses[near]) <= reach_px[near]]
                if len(met):
                    found.append(Hit(frame=min(int(met[0]) + lag, len(poses) - 1), ball=index, body=other))
        if found:
            hits.append(min(found))
    return hits


def markers(task: Task, run: Run) -> list[Marker]:
    """An attempt's events for the timeline, in frame order: hits, edits, the goal bodies' touches and the ending."""
    placement, frames = placement_of(task, run), motion_of(task, run)
    if placement and not placement.valid and not run.edits:
        return [Marker(0, "invalid", placement.text, "bad")]
    found = [
        Marker(hit.frame, "hit", f"The {task.name(hit.ball)} meets the {task.name(hit.body)}")
        for hit in first_hits(task, frames)
    ]
    found += [Marker(frame, "edit", f"Ball added, {OUTSIDE_RULES}") for frame, _ in script_of(task, run).added]
    found += [Marker(edit.frame, "edit", f"Pushed, {OUTSIDE_RULES}") for edit in run.edits if edit.kind == PUSH]
    if run.outcome == "unsolved":
        found.append(Marker(len(frames["poses"]) - 1, "unsolved", "Time ran out", "bad"))
    # A chattering contact would bury the timeline, so keep the first touch and the longest.
    every = touches(frames)
    for touch in {*every[:1], *sorted(every, key=lambda touch: -touch.steps)[:_MAX_TOUCH_MARKERS]}:
        found.append(Span(touch.first, "contact made", "The goal bodies touch", "good", last_frame=touch.last))
        if touch.steps >= TOUCH_STEPS:
            found.append(Marker(touch.last, "goal reached", "Solved: three seconds of contact", "good"))
        elif touch.last < len(frames["poses"]) - 1:
            found.append(Marker(touch.last + 1, "contact lost", f"Parted after {touch_time(touch.steps)} s", "bad"))
    return sorted(found, key=lambda marker: marker.frame)


def failure_frame(task: Task, run: Run) -> int:
    """The frame that best shows a failure: where the goal bodies' longest touch ended, or else they came closest."""
    if run.outcome != "unsolved":
        return 0
    frames = motion_of(task, run)
    if every := touches(frames):
        return min(max(every, key=lambda touch: touch.steps).last + 1, run.last_frame)
    return int(goal_gaps(task, frames).argmin())


def failure(task: Task, run: Run) -> str:
    """The kind of an attempt's failure, such as "ball missed", or "" if it did not fail."""
    placement = placement_of(task, run)
    if placement and placement.reason and not run.edits:
        return UNREADABLE_ANSWER if UNREADABLE_ANSWER in run.labels else _INVALID[placement.reason]
    if run.outcome in ("solved", "unfinished"):
        return ""
    frames = motion_of(task, run)
    every = touches(frames)
    if every and every[-1].steps >= TOUCH_STEPS:
        return ""
    if not frames["ball_radii"].any():
        return "no ball"
    if not first_hits(task, frames):
        return "ball missed"
    if not every:
        return "never touched"
    return "touched too late" if every[-1].last == MAX_STEPS else "parted early"


def history(task: Task, run: Run, index: int) -> ObjectHistory | None:
    """The facts and series of the body with this index through an attempt, or None if there is no such body."""
    frames = motion_of(task, run)
    if (track := body_track(task, frames, index)) is None:
        return None
    body, poses = track
    facts = {"role": _role_of(task, index), "kind": body.kind, "motion": "dynamic" if body.dynamic else "static"}
    facts[SIZE_NAMES.get(body.kind, "diameter")] = f"{body.size:.4g} px"
    series = {"x (px)": poses[:, 0], "y (px)": poses[:, 1], "angle (deg)": np.degrees(poses[:, 2])}
    if body.dynamic:
        area_px2 = sum(area_and_centroid(shape)[0] for shape in body.shapes)
        facts["mass"] = f"{area_px2 * DENSITY_KG_M2 / PX_PER_M**2:.3g} kg"
        rates = np.where(np.isnan(poses), np.nan, frames["velocities"][:, pick_ids(task).index(index)])
        series |= {"speed (px/s)": np.hypot(rates[:, 0], rates[:, 1]), "spin (deg/s)": np.degrees(rates[:, 2])}
    if index in task.goal:
        series["gap to goal (px)"] = goal_gaps(task, frames)
        series["touching for (s)"] = frames["touch_steps"] / STEPS_PER_S
    return ObjectHistory(task.name(index), facts, series)


def _role_of(task: Task, index: int) -> str:
    """What a body is in its task: a player's ball, a goal body or an obstacle."""
    if index >= len(task.bodies):
        return "player's ball"
    return "goal body" if index in task.goal else "obstacle"


def pose_table(task: Task, run: Run) -> Arrays:
    """The export's table of poses and velocities, with a row for each dynamic body in each frame."""
    frames = motion_of(task, run)
    present = np.column_stack([np.ones((len(frames["poses"]), len(task.moving)), bool), frames["ball_radii"] > 0])
    at, rows = np.nonzero(present)
    bodies = np.array(pick_ids(task))[rows]
    values = np.column_stack([frames["poses"][present], frames["velocities"][present]])
    columns = ("x_px", "y_px", "angle_rad", "vx_px_s", "vy_px_s", "spin_rad_s")
    return {"frame": at, "body": bodies, "name": _names(task)[bodies], **dict(zip(columns, values.T, strict=True))}


def contact_table(task: Task, run: Run) -> Arrays:
    """The export's table of contacts: a row when two bodies begin to touch, and one when they are apart again."""
    last_frame = len(frames_of(task, run)["poses"]) - 1
    points: dict[tuple[int, int, int], tuple[float, float]] = {}
    for frame, a, b, x, y in contacts_of(task, run).tolist():
        points.setdefault((int(frame), int(a), int(b)), (x, y))
    rows = []
    for (frame, a, b), point in points.items():
        if (frame - 1, a, b) not in points:
            rows.append((frame, a, b, 1, *point))
        if (frame + 1, a, b) not in points and frame < last_frame:
            rows.append((frame + 1, a, b, 0, *point))
    table = np.array(sorted(rows)).reshape(-1, 6)
    at, first, second, begins = table[:, :4].astype(int).T
    return {
        "frame": at,
        "event": np.array(["end", "begin"])[begins],
        "body_a": first,
        "body_b": second,
        "name_a": _names(task)[first],
        "name_b": _names(task)[second],
        "x_px": table[:, 4].astype(np.float32),
        "y_px": table[:, 5].astype(np.float32),
    }


def _names(task: Task) -> Array:
    """The name of every body and ball, by index, for an export."""
    return np.array([*task.kind_names, *map(task.name, range(len(task.bodies), pick_ids(task)[-1] + 1))])
