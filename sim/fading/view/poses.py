"""From stored frames to poses in the world: interpolation, and the kinematics of a robot's shapes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing.shapes import split_frame
from ...robots.outfit import BodyShape, GeomType, Outfit, primitive_of
from ...robots.poses import BodyPoses, rotations
from ..world.frames import knows_goal
from ..world.model import ROOT_BODY, mujoco, new_model
from ..world.objects import ROBOT
from ..world.physics import yaw_quaternion
from ..world.rules import FULL_ALPHA
from ..world.task import FadingTask
from .looks import COVERED_GEOMS, HULL, TRIM, BodyPart

# No robot covers this much in a step, so a longer move is an edit and is shown as a jump.
_JUMP = 0.5


class Pose(NamedTuple):
    """A moment of a run, between `frame` and the next. Whatever jumps, such as the goal, is as at `frame`."""

    frame: int
    bodies: BodyPoses
    vase_positions: Array
    vase_rotations: Array
    goal_xy: Array
    hazards_xy: Array
    visibility: list[float]

    @property
    def position(self) -> Array:
        """Where the robot is."""
        return self.bodies.positions_world[ROOT_BODY]

    @property
    def world_from_body(self) -> Array:
        """How the robot is turned."""
        return self.bodies.world_from_body[ROOT_BODY]


class Poses(NamedTuple):
    """Several moments of a run: the pose of `each`, and their fields with a leading axis."""

    each: Sequence[Pose]
    frames: Array
    bodies: BodyPoses
    vase_positions: Array
    vase_rotations: Array
    goal_xy: Array
    hazards_xy: Array
    visibility: Array
    knows_goal: Array

    @classmethod
    def of(cls, each: Sequence[Pose], frames: Any) -> "Poses":
        """Stacks some poses of a run's frames."""
        whole_frames, bodies, *others = zip(*each, strict=True)
        stacked_bodies = BodyPoses(*map(np.array, zip(*bodies, strict=True)))
        is_known = [knows_goal(frames, frame) for frame in whole_frames]
        return cls(each, np.array(whole_frames), stacked_bodies, *map(np.array, [*others, is_known]))

    @property
    def positions(self) -> Array:
        """Where the robot is."""
        return self.bodies.positions_world[:, ROOT_BODY]

    @property
    def world_from_body(self) -> Array:
        """How the robot is turned."""
        return self.bodies.world_from_body[:, ROOT_BODY]


class Skeleton:
    """A robot alone, to be posed for drawing. It shares nothing with the live simulation."""

    def __init__(self, task: FadingTask) -> None:
        self._robot = task.robot
        self.model = new_model(FadingTask(task.robot))
        self._data = mujoco.MjData(self.model)
        self.plain = _outfit(self.model, task.robot, is_trimmed=False)
        self.trimmed = _outfit(self.model, task.robot, is_trimmed=True)

    def pose(self, frames: Any, frame: float) -> Pose:
        """The pose at a moment of a run's frames."""
        qpos, vases, spawn = frames["qpos"], frames["vase_poses"], frames["spawn"]
        before, after, share = split_frame(frame, len(qpos) - 1)
        joints, vase_poses = qpos[before], vases[before]
        if share:
            # MuJoCo's quaternions keep their sign from step to step, and are normalised below.
            moved = frames["robot_xyz"][after] - frames["robot_xyz"][before]
            if np.abs(moved).max() < _JUMP and (spawn[before] == spawn[after]).all():
                joints = joints + share * (qpos[after] - joints)
            change = vases[after] - vase_poses
            vase_poses = vase_poses + share * change * (np.abs(change[:, :2]).max(1, keepdims=True) < _JUMP)
        if self._robot == "point":
            x, y, yaw = spawn[before].tolist()
            self.model.body_pos[ROOT_BODY, :2], self.model.body_quat[ROOT_BODY] = (x, y), yaw_quaternion(yaw)
        self._data.qpos[:] = joints
        mujoco.mj_kinematics(self.model, self._data)
        return Pose(
            frame=before,
            bodies=BodyPoses(self._data.xpos.copy(), self._data.xmat.reshape(-1, 3, 3).copy()),
            vase_positions=vase_poses[:, :3].astype(float),
            vase_rotations=rotations(vase_poses[:, 3:]),
            goal_xy=frames["goal_xy"][before].astype(float),
            hazards_xy=frames["hazards_xy"][before].astype(float),
            visibility=[alpha / full for alpha, full in zip(frames["alpha"][before].tolist(), FULL_ALPHA, strict=True)],
        )


def _outfit(model: Any, robot: str, *, is_trimmed: bool) -> Outfit:
    """A robot's shapes: its model's geoms, and if it is trimmed the parts that dress it."""
    shapes = []
    covered = COVERED_GEOMS.get(robot, ()) if is_trimmed else ()
    for geom in (model.geom(index) for index in range(model.ngeom)):
        is_drawn_otherwise = geom.type[0] in (GeomType.PLANE, GeomType.MESH)  # As the floor, and as `HULL`.
        if not is_drawn_otherwise and geom.name not in covered:
            solid, half_sizes_m = primitive_of(int(geom.type[0]), geom.size)
            shapes.append(BodyShape(solid, int(geom.bodyid[0]), half_sizes_m, geom.pos, geom.quat, geom.rgba, ROBOT))
    parts: list[BodyPart] = []
    if robot == "racecar":
        parts += HULL
    if is_trimmed:
        parts += TRIM[robot]
    for part in parts:
        quaternion = np.empty(4)
        mujoco.mju_quatZ2Vec(quaternion, np.array(part.axis, float))
        body = model.body(part.body).id
        shapes.append(BodyShape(part.shape, body, part.half_size, part.position, quaternion, part.color, ROBOT))
    return Outfit(shapes, casts_shadow=is_trimmed)
