"""Objects through a run: for the inspector, and as tables for export."""

import numpy as np

from ...core.abilities import ObjectHistory
from ...core.columns import Array, Arrays
from ...core.run import RECONSTRUCTED, Run
from ...robots import contacts
from ..world import objects, rules
from ..world.contacts import ContactFinder
from ..world.frames import robot_velocities, visibility
from ..world.task import FadingTask
from .events import uprightness


def object_history(task: FadingTask, run: Run, pick_id: int) -> ObjectHistory | None:
    """Describes one object through a run, for the inspector. Returns None if the run has no such object."""
    if pick_id not in objects.pick_ids(run):
        return None
    frames, (kind, index) = run.frames, objects.identify(pick_id)
    path = objects.object_path(run, pick_id)
    series: dict[str, Array] = {"x (m)": path[:, 0].copy(), "y (m)": path[:, 1].copy()}
    if kind == "robot":
        robot = rules.ROBOTS[task.robot]
        facts = {"kind": task.robot.capitalize(), "step": f"{robot.step_seconds:g} s"}
        series["heading (°)"] = np.degrees(frames["robot_heading"])
        series["speed (m/s)"] = np.linalg.norm(robot_velocities(task, frames)[:, :2], axis=1)
        series["distance to goal (m)"] = np.linalg.norm(path - frames["goal_xy"], axis=1)
        if not robot.wheeled:
            series["height (m)"] = frames["robot_xyz"][:, 2].copy()
            series["tilt (°)"] = np.degrees(np.arccos(uprightness(task, run).clip(-1, 1)))
        return ObjectHistory("robot", facts, series)

    which = ("goal", "hazard", "vase").index(kind)
    facts = (
        {"radius": f"{task.goal_size} m", "reward": "1, when the robot's centre is inside"},
        {"radius": f"{task.hazard_size} m", "cost": "1 a step, while the robot's centre is inside"},
        {
            "side": f"{2 * rules.VASE_HALF_SIZE} m",
            "cost": "1 a step, while touched or moving" if task.vases_cost else "none",
        },
    )[which]
    facts["fades"] = f"in {task.fade_length} steps" if task.fades[which] else "never"
    series["distance to robot (m)"] = np.linalg.norm(path - frames["robot_xyz"][:, :2], axis=1)
    series["visible (%)"] = 100 * visibility(frames)[:, which]
    if kind == "vase":
        series["speed (m/s)"] = np.linalg.norm(frames["vase_velocities"][:, index, :3], axis=1)
    return ObjectHistory(objects.object_name(pick_id), facts, series)


def tables(task: FadingTask, run: Run, finder: ContactFinder) -> dict[str, Arrays]:
    """Makes the tables for export: every object's poses, and the contacts."""
    return {"poses": _poses(task, run), "contacts": contact_table(run, finder)}


def _poses(task: FadingTask, run: Run) -> Arrays:
    """Makes the table with a row for each object at each frame. `yaw` is that of the object's own +x."""
    frames, pick_ids, count = run.frames, objects.pick_ids(run), len(run.frames)
    first_vase = 2 + frames["hazards_xy"].shape[1]
    poses = np.zeros((count, len(pick_ids), 7))
    poses[..., 3] = 1.0
    poses[:, 0, :3] = frames["robot_xyz"]
    if task.robot == "point":
        poses[:, 0, 3], poses[:, 0, 6] = np.cos(frames["robot_heading"] / 2), np.sin(frames["robot_heading"] / 2)
    else:
        poses[:, 0, 3:] = frames["qpos"][:, 3:7]
    poses[:, 1, :2], poses[:, 1, 2] = frames["goal_xy"], rules.GOAL_HEIGHT
    poses[:, 2:first_vase, :2], poses[:, 2:first_vase, 2] = frames["hazards_xy"], rules.HAZARD_HEIGHT
    poses[:, first_vase:] = frames["vase_poses"]
    alpha = np.ones(poses.shape[:2], np.float32)
    alpha[:, 1:] = frames["alpha"].repeat([1, first_vase - 2, len(pick_ids) - first_vase], axis=1)
    columns = dict(zip(("x", "y", "z", "qw", "qx", "qy", "qz"), poses.reshape(-1, 7).T.astype(np.float32), strict=True))
    w, x, y, z = (columns[name] for name in ("qw", "qx", "qy", "qz"))
    return {
        "frame": np.arange(count).repeat(len(pick_ids)),
        "object": np.tile([objects.object_name(pick_id) for pick_id in pick_ids], count),
        **columns,
        "yaw": np.arctan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z)),
        "alpha": alpha.ravel(),
    }


def contact_table(run: Run, finder: ContactFinder) -> Arrays:
    """Makes the table of when the robot and a vase, or two vases, meet and part. The floor is left out."""

    def touching_at(frame: int) -> contacts.Touching:
        """Returns the pairs that touch at a frame, with the point at which each does."""
        found = finder.at(run.frames, frame)
        return {(each.first, each.second): each.point_world for each in found if each.first != "floor"}

    frame_count = 0 if RECONSTRUCTED in run.labels else len(run.frames)
    return contacts.contact_table(map(touching_at, range(frame_count)))
